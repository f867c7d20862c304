import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import * as esbuild from 'esbuild';
import { distDir, root } from '../paths.js';
import { entries } from './entries.js';
import { minified } from './minify.js';
import { licenceNotices } from './notices.js';
import { wasmDir } from './wasm.js';

/** @typedef {'web' | 'node' | 'workerd' | 'edge-light'} HostName */

/**
 * How each edge runtime imports a compiled module, by its export condition. They differ in nothing else.
 * @type {Partial<Record<HostName, string>>}
 */
const EDGE_WASM_IMPORTS = { workerd: '../strew.wasm', 'edge-light': '../strew.wasm?module' };

/**
 * For the web, `import 'strew'` gives core.js, which imports webgpu.js on first use. A service worker
 * may not import anything after it has started, so index.js has both from the start.
 */
const WITH_WEBGPU = "import './webgpu.js';\nexport * from './core.js';\n";

/**
 * Supplies the modules of web/load/generated.d.ts, and the entry points.
 * @param {HostName} host
 * @param {boolean} threads Whether the threaded build exists.
 * @returns {esbuild.Plugin}
 */
function generatedModules(host, threads) {
  const edgeImport = EDGE_WASM_IMPORTS[host];
  /** @type {Record<string, esbuild.OnResolveResult>} */
  const files = {
    '#host': { path: join(root, `web/load/hosts/${edgeImport ? 'edge' : host}.ts`) },
    '#glue': { path: join(wasmDir, 'strew.cjs') },
    '#threaded-glue': { path: join(wasmDir, threads ? 'strew-threads.cjs' : 'strew.cjs') },
    '#webgpu': { path: 'entry:webgpu-bundle', namespace: 'entry' },
    '#embedded-wasm': { path: `${host === 'web' ? '.' : '..'}/strew-embedded.js`, external: true },
    '#compiled-wasm': { path: edgeImport, external: true },
  };
  return {
    name: 'generated-modules',
    setup(build) {
      build.onResolve({ filter: /^#/ }, ({ path }) => files[path]);
      // Importing the core from every entry puts all of it in one shared chunk.
      build.onResolve({ filter: /^entry:/ }, ({ path }) => ({ path, namespace: 'entry' }));
      build.onLoad({ filter: /^entry:/, namespace: 'entry' }, ({ path }) => ({
        contents: `import './index.js'; export * from './${path.slice('entry:'.length)}.js';`,
        resolveDir: join(root, 'web'),
      }));
    },
  };
}

/**
 * @param {HostName} host
 * @param {boolean} threads
 * @returns {esbuild.BuildOptions}
 */
const commonOptions = (host, threads) => ({
  absWorkingDir: root,
  bundle: true,
  target: 'es2022',
  external: ['node:*'],
  // Hides the glue's AMD export from users' bundlers.
  define: { define: 'undefined' },
  inject: host === 'node' ? ['web/load/hosts/node-text.ts'] : [],
  plugins: [generatedModules(host, threads)],
  logLevel: 'warning',
});

/**
 * Bundles the entry points as ES modules that share the core, without writing them.
 * @param {HostName} host
 * @param {boolean} threads
 * @param {string} outdir
 */
function bundleEntries(host, threads, outdir) {
  return esbuild.build({
    ...commonOptions(host, threads),
    entryPoints: entries.map(({ name, path }) => ({
      in: `entry:${path}`,
      out: host === 'web' && name === 'index' ? 'core' : name,
    })),
    outdir,
    format: 'esm',
    splitting: true,
    // Terser removes the white space. esbuild would also remove the comments that bundlers read.
    minifyIdentifiers: host === 'web',
    minifySyntax: host === 'web',
    sourcemap: host === 'web',
    write: false,
    metafile: true,
  });
}

/**
 * @param {string} path
 * @param {string} text
 */
function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** @param {boolean} threads */
async function bundleWeb(threads) {
  const { outputFiles, metafile } = await bundleEntries('web', threads, distDir);
  for (const { path, text } of await minified(outputFiles)) write(path, text);
  await esbuild.build({
    ...commonOptions('web', threads),
    entryPoints: ['web/load/workers/web.ts'],
    outfile: join(distDir, 'strew-worker.js'),
    format: 'esm',
    minify: true,
  });
  write(join(distDir, 'index.js'), WITH_WEBGPU);
  const embedded = gzipSync(readFileSync(join(distDir, 'strew.wasm')), { level: 9 });
  write(join(distDir, 'strew-embedded.js'), `export default "${embedded.toString('base64')}";\n`);
  write(join(distDir, 'THIRD-PARTY-LICENSES.txt'), licenceNotices(Object.keys(metafile.inputs)));
  write(join(wasmDir, 'bundle.json'), JSON.stringify(metafile));
}

/** @param {HostName} host */
async function bundleEdge(host) {
  const { outputFiles } = await bundleEntries(host, false, join(distDir, host));
  for (const { path, text } of outputFiles) write(path, text);
}

/**
 * CommonJS, with ES modules that re-export it, so that a process has one heap however it imports.
 * @param {boolean} threads
 */
async function bundleNode(threads) {
  const outdir = join(distDir, 'node');
  const { outputFiles, metafile } = await bundleEntries('node', threads, outdir);
  // esbuild splits only ES modules, so each chunk is converted afterwards.
  for (const { path, text } of outputFiles) {
    const { code } = await esbuild.transform(text, {
      format: 'cjs',
      define: { plainRequire: 'require' },
      supported: { 'dynamic-import': false },
    });
    write(path, code);
  }
  for (const { name } of entries) {
    const output = Object.entries(metafile.outputs).find(
      ([path]) => basename(path) === `${name}.js`,
    );
    const names = output?.[1].exports.join(', ');
    const wrapper = `import entry from './${name}.js';\nexport const { ${names} } = entry;\n`;
    write(join(outdir, `${name}.mjs`), wrapper);
  }
  write(join(outdir, 'package.json'), '{ "type": "commonjs" }\n');
  await esbuild.build({
    ...commonOptions('node', threads),
    entryPoints: ['web/load/workers/node.ts'],
    inject: [],
    outfile: join(outdir, 'strew-worker.js'),
    format: 'cjs',
  });
}

/**
 * Writes the package's JavaScript and wasm to dist/, once for each kind of host.
 * @param {boolean} threads Whether the threaded build exists.
 */
export async function bundle(threads) {
  mkdirSync(distDir, { recursive: true });
  copyFileSync(join(wasmDir, 'strew.wasm'), join(distDir, 'strew.wasm'));
  if (threads) {
    copyFileSync(join(wasmDir, 'strew-threads.wasm'), join(distDir, 'strew-threads.wasm'));
  }
  await Promise.all([
    bundleWeb(threads),
    bundleNode(threads),
    bundleEdge('workerd'),
    bundleEdge('edge-light'),
  ]);
}
