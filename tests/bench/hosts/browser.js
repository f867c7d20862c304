// Runs the benchmark in a browser: bundles the harness, serves it, and calls page.js.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { callInPage } from '../../support/engines.js';
import { sharedPath } from '../../support/shared-path.js';
import { MODELS } from '../workloads/exports.js';

const FOLDER = fileURLToPath(new URL('..', import.meta.url));
const HARDWARE_FLAGS = ['--enable-unsafe-webgpu', '--enable-gpu', '--enable-features=Vulkan'];
/** Each worker has a much shorter limit of its own, so this one only ends a page that has died. */
const TIMEOUT_MS = 3_600_000;

/** Without `hasPackages`, npm packages stay out of the bundle, and so need not be installed. */
async function bundledRoutes(hasPackages) {
  const { outputFiles } = await build({
    absWorkingDir: FOLDER,
    entryPoints: ['hosts/page.js', 'harness/worker.js'],
    outdir: FOLDER,
    bundle: true,
    splitting: true,
    format: 'esm',
    write: false,
    allowOverwrite: true,
    logLevel: 'error',
    packages: hasPackages ? 'bundle' : 'external',
    external: ['node:*', 'onnxruntime-web', 'fs', 'path', 'os', 'worker_threads', 'perf_hooks'],
  });
  const urlOf = (path) => `/bench/${relative(FOLDER, path).replaceAll('\\', '/')}`;
  return Object.fromEntries(outputFiles.map(({ path, text }) => [urlOf(path), text]));
}

/** Serves the files of `folder`, which may lie outside the checkout, under `prefix`. */
function folderRoutes(prefix, folder) {
  if (!folder || !existsSync(folder)) return {};
  const routes = readdirSync(folder, { recursive: true }).map((file) => [
    `${prefix}/${file.replaceAll('\\', '/')}`,
    (_, response) => response.end(readFileSync(join(folder, file))),
  ]);
  return Object.fromEntries(routes);
}

export async function runInBrowser(engine, options, progress) {
  const { dist, baseline, fusedWasm } = options;
  const routes = {
    ...(await bundledRoutes(options.needsPackages)),
    ...folderRoutes(`/${MODELS}`, sharedPath(MODELS)),
    ...folderRoutes('/dist', dist),
    ...folderRoutes('/baseline', baseline),
    ...(fusedWasm && { '/fused.wasm': readFileSync(fusedWasm) }),
  };
  const urls = { dist: '/dist/', baseline: '/baseline/', fused: '/fused.wasm' };
  const launches = options.webgpu ? [{ args: HARDWARE_FLAGS }, { webgpu: true }] : [{}];
  for (const chromium of launches) {
    const { result, host } = await callInPage(engine, {
      module: '/bench/hosts/page.js',
      name: 'run',
      args: [{ ...options, urls }],
      routes,
      chromium,
      onProgress: progress,
      timeoutMs: TIMEOUT_MS,
    });
    if (result) return { host, ...result };
  }
  throw new Error('Chromium offers no WebGPU adapter, not even a software one');
}
