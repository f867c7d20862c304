// npm run size: what a page downloads for `import 'strew'` and `init()`. Fails above the budget.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build as bundle } from 'esbuild';
import { entries } from './build/entries.js';
import { build } from './build/index.js';
import { wasmDir } from './build/wasm.js';
import { main, ToolError } from './commands.js';
import { root } from './paths.js';

const BUDGET_BYTES = 250_000;
const GRAPH_NAMES = ['Graph', 'bridges', 'compile', 'registerBridge'];

/** @param {Iterable<string>} files */
const gzipped = (files) =>
  [...files].reduce(
    (sum, file) => sum + gzipSync(readFileSync(join(root, file)), { level: 9 }).length,
    0,
  );

/** @param {number} bytes */
const kilobytes = (bytes) => `${(bytes / 1000).toFixed(1)} KB`;

/**
 * The gzipped JavaScript that a bundler keeps at start-up for a page that imports these `names`.
 * @param {string} names
 */
async function bundledSize(names) {
  const { outputFiles } = await bundle({
    stdin: { contents: `export { ${names} } from './dist/index.js';`, resolveDir: root },
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
    plugins: [
      {
        name: 'later',
        setup: (build) =>
          build.onResolve({ filter: /./ }, ({ kind }) =>
            kind === 'dynamic-import' ? { external: true } : undefined,
          ),
      },
    ],
  });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length;
}

await main(async () => {
  await build();
  /** @type {import('esbuild').Metafile} */
  const { outputs } = JSON.parse(readFileSync(join(wasmDir, 'bundle.json'), 'utf8'));

  /**
   * A file and all that it imports statically.
   * @param {string} entry
   */
  function withImports(entry) {
    const files = new Set([entry]);
    for (const file of files) {
      for (const { path, kind } of outputs[file].imports) {
        if (kind === 'import-statement') files.add(path);
      }
    }
    return [...files];
  }

  const core = withImports('dist/index.js');
  /** @param {string} prefix */
  const beyondCore = (prefix) =>
    Object.keys(outputs)
      .filter((file) => basename(file).startsWith(prefix) && file.endsWith('.js'))
      .flatMap(withImports)
      .filter((file) => !core.includes(file));

  const wasm = gzipped(['dist/strew.wasm']);
  const total = gzipped(core) + wasm;
  const opsOnly = outputs['dist/index.js'].exports.filter((name) => !GRAPH_NAMES.includes(name));
  const threads = ['dist/strew-threads.wasm', 'dist/strew-worker.js', ...beyondCore('threaded')];
  const rows = {
    'core JavaScript': gzipped(core),
    'strew.wasm': wasm,
    [`core in all (budget ${kilobytes(BUDGET_BYTES)})`]: total,
    'a bundle of every op, with the wasm': (await bundledSize(opsOnly.join())) + wasm,
    ...Object.fromEntries(
      entries.slice(1).map(({ name }) => [`strew/${name} adds`, gzipped(beyondCore(name))]),
    ),
    'threads, in place of strew.wasm': gzipped(threads),
  };
  for (const [name, bytes] of Object.entries(rows)) {
    console.log(`${name.padEnd(38)}${kilobytes(bytes).padStart(9)} gzipped`);
  }
  if (total > BUDGET_BYTES) {
    throw new ToolError(`the core is ${kilobytes(total - BUDGET_BYTES)} over its budget`);
  }
});
