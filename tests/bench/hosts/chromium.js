import { existsSync, readdirSync } from 'node:fs';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { launchChromium } from '../../support/browser.js';
import { serve } from '../../support/server.js';
import { readShared, sharedPath } from '../../support/shared-path.js';
import { MODELS } from '../workloads/exports.js';

const FOLDER = fileURLToPath(new URL('..', import.meta.url));
const PAGE_MODULE = '/bench/hosts/page.js';
const HARDWARE_FLAGS = ['--enable-unsafe-webgpu', '--enable-gpu', '--enable-features=Vulkan'];
/** A software adapter gets this share of each count. */
const SOFTWARE_FACTOR = 1 / 32;

/** Workers have no import map, so the bundle names strew's own build by its URL. */
const strewFromDist = {
  name: 'strew-from-dist',
  setup(bundler) {
    bundler.onResolve({ filter: /^strew(\/|$)/ }, ({ path }) => ({
      path: `/dist/${path.split('/')[1] ?? 'index'}.js`,
      external: true,
    }));
  },
};

async function bundledRoutes() {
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
    external: ['node:*', 'onnxruntime-web', 'fs', 'path', 'os', 'worker_threads', 'perf_hooks'],
    plugins: [strewFromDist],
  });
  const urlOf = (path) => `/bench/${relative(FOLDER, path).replaceAll('\\', '/')}`;
  return Object.fromEntries(outputFiles.map(({ path, text }) => [urlOf(path), text]));
}

function modelRoutes() {
  if (!existsSync(sharedPath(MODELS))) return {};
  const routes = readdirSync(sharedPath(MODELS), { recursive: true }).map((file) => [
    `/${MODELS}/${file.replaceAll('\\', '/')}`,
    (_, response) => response.end(readShared(MODELS, file)),
  ]);
  return Object.fromEntries(routes);
}

async function inChromium(launchOptions, url, use) {
  const browser = await launchChromium(launchOptions);
  try {
    const page = await browser.newPage();
    await page.goto(`${url}/blank.html`);
    const call = (name, ...args) =>
      page.evaluate(
        async ([path, name, args]) => (await import(path))[name](...args),
        [PAGE_MODULE, name, args],
      );
    return await use({ page, call, host: `Chromium ${browser.version()}` });
  } finally {
    await browser.close();
  }
}

export async function runInChromium(options, progress) {
  async function measure({ page, call, host }) {
    const adapter = options.webgpu ? await call('describeAdapter') : undefined;
    if (options.webgpu && !adapter) return undefined;
    await page.exposeFunction('reportProgress', progress);
    return {
      host,
      adapter,
      ...(await call('run', options, adapter?.software ? SOFTWARE_FACTOR : 1)),
    };
  }

  // Isolation gives threads, and a finer clock.
  const routes = { ...(await bundledRoutes()), ...modelRoutes() };
  const server = await serve({ isolated: true, routes });
  const launches = options.webgpu
    ? [{ webgpu: false, args: HARDWARE_FLAGS }, { webgpu: true }]
    : [{ webgpu: false }];
  try {
    for (const launch of launches) {
      const measured = await inChromium(launch, server.url, measure);
      if (measured) return measured;
    }
    throw new Error('Chromium offers no WebGPU adapter, not even a software one');
  } finally {
    await server.close();
  }
}
