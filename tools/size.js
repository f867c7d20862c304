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

const BUDGET_BYTES = 310_000;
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
 * A file of a build, and all that it imports statically.
 * @param {import('esbuild').Metafile} metafile
 * @param {string} entry
 */
function withImports({ outputs }, entry) {
  const files = new Set([entry]);
  for (const file of files) {
    for (const { path, kind } of outputs[file].imports) {
      if (kind === 'import-statement') files.add(path);
    }
  }
  return [...files];
}

/**
 * The gzipped JavaScript that a bundler keeps at start-up for a page that imports these `names`.
 * @param {string} names
 */
async function bundledSize(names) {
  const { outputFiles, metafile } = await bundle({
    stdin: { contents: `export { ${names} } from './dist/core.js';`, resolveDir: root },
    absWorkingDir: root,
    bundle: true,
    minify: true,
    splitting: true,
    format: 'esm',
    outdir: 'out',
    metafile: true,
    write: false,
  });
  const atStart = withImports(metafile, 'out/stdin.js').map((file) => join(root, file));
  const scripts = outputFiles.filter(({ path }) => atStart.includes(path));
  return gzipSync(scripts.map(({ text }) => text).join(''), { level: 9 }).length;
}

await main(async () => {
  await build();
  /** @type {import('esbuild').Metafile} */
  const metafile = JSON.parse(readFileSync(join(wasmDir, 'bundle.json'), 'utf8'));
  const { outputs } = metafile;
  const core = withImports(metafile, 'dist/core.js');
  /** @param {string} prefix */
  const beyondCore = (prefix) =>
    Object.keys(outputs)
      .filter((file) => basename(file).startsWith(prefix) && file.endsWith('.js'))
      .flatMap((file) => withImports(metafile, file))
      .filter((file) => !core.includes(file));

  const wasm = gzipped(['dist/strew.wasm']);
  const total = gzipped(core) + wasm;
  const opsOnly = outputs['dist/core.js'].exports.filter((name) => !GRAPH_NAMES.includes(name));
  const threads = ['dist/strew-threads.wasm', 'dist/strew-worker.js', ...beyondCore('threaded')];
  const rows = {
    'core JavaScript': gzipped(core),
    'strew.wasm': wasm,
    [`core in all (budget ${kilobytes(BUDGET_BYTES)})`]: total,
    'a bundle of every op, with the wasm': (await bundledSize(opsOnly.join())) + wasm,
    ...Object.fromEntries(
      entries
        .slice(1)
        .map(({ name }) => [
          name === 'webgpu' ? 'the first use of WebGPU adds' : `strew/${name} adds`,
          gzipped(beyondCore(name)),
        ]),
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
