// WebGPU's code loads on first use. That it loads in every host is part of app/job.js; these tests
// go on to use a (software) GPU, and make the download fail.
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { filesUnder } from '../../tools/files.js';
import { root } from '../../tools/paths.js';
import { describeWithChromium } from '../support/browser.js';
import { serve } from '../support/server.js';
import { useChromium } from './support/pages.js';
import { useProject } from './support/project.js';
import { describeSlow, hostTool, MINUTES } from './support/slow.js';
import { startWorkerd } from './support/workerd.js';

const DIST = '/node_modules/strew/dist';
const SUCCESS = [6, 2];
const LOAD_FAILURE = {
  code: 'device',
  message: expect.stringMatching(/^to: could not load WebGPU's code.*import 'strew\/webgpu'/s),
};
const STRICT_POLICY = { 'Content-Security-Policy': "default-src 'self' 'wasm-unsafe-eval'" };

const fixture = useProject();

/** Writes gpu-page.js and gpu-worker.js, which run the job with the library at `specifier`. */
function writeEntries(specifier, otherImports = '') {
  const imports = `${otherImports}
    import * as strew from '${specifier}';
    import { gpuJob } from './gpu-job.js';`;
  fixture.project.write(
    'gpu-page.js',
    `${imports} gpuJob(strew).then((result) => { globalThis.result = result; });`,
  );
  fixture.project.write(
    'gpu-worker.js',
    `${imports} addEventListener('message', (event) =>
      event.waitUntil(gpuJob(strew).then((result) => event.source.postMessage(result))));`,
  );
}

const pageWith = (script) => ({
  '/index.html': `<!doctype html><script type="module" src="${script}"></script>`,
  '/started': '',
});

const serviceWorkerPage = (type) => ({
  ...pageWith('/register.js'),
  '/register.js': `const { serviceWorker } = navigator;
    serviceWorker.onmessage = ({ data }) => { globalThis.result = data; };
    await serviceWorker.register('/gpu-worker.js', { type: '${type}' });
    (await serviceWorker.ready).active.postMessage('run');`,
});

/** The path on the server of the one script in `folder` that holds shaders. */
function shaderScriptIn(folder) {
  const scripts = filesUnder(folder).filter(
    (file) => file.endsWith('.js') && readFileSync(file, 'utf8').includes('@compute'),
  );
  expect(scripts).toHaveLength(1);
  return `/${relative(folder, scripts[0])}`;
}

/** The page must ask for the script at `path` only after start-up, and get over two refusals. */
async function expectLateLoadAndRetry(serveAndVisit, folder, path) {
  let requestCount = 0;
  function failTwice(_, response) {
    if (++requestCount <= 2) response.writeHead(503).end();
    else response.end(readFileSync(join(folder, path)));
  }
  const routes = { ...pageWith('/gpu-page.js'), [path]: failTwice };
  const { result, requests } = await serveAndVisit({ folder, routes, headers: STRICT_POLICY }, '/');
  expect(result).toEqual([LOAD_FAILURE, LOAD_FAILURE, SUCCESS]);
  expect(requests.slice(requests.indexOf('/started'))).toEqual(['/started', path, path, path]);
  expect(requestCount).toBe(3);
}

async function runServiceWorker(serveAndVisit, folder, type) {
  const server = { folder, routes: serviceWorkerPage(type), headers: STRICT_POLICY };
  return (await serveAndVisit(server, '/')).result;
}

describeWithChromium('with no bundler, or esbuild', () => {
  const { serveAndVisit } = useChromium({ webgpu: true });

  async function esbuild(entry, outdir, ...flags) {
    const args = [entry, '--bundle', '--minify', `--outdir=${outdir}`, ...flags];
    await fixture.project.run(join(root, 'node_modules/.bin/esbuild'), args);
    const wasm = readFileSync(fixture.project.path(`${DIST}/strew.wasm`));
    fixture.project.write(`${outdir}/strew.wasm`, wasm);
    return fixture.project.path(outdir);
  }

  test('a page that imports core.js loads WebGPU late, and can retry', async () => {
    writeEntries(`${DIST}/core.js`);
    await expectLateLoadAndRetry(serveAndVisit, fixture.project.folder, `${DIST}/webgpu.js`);
  });

  test('so can a page that esbuild has split', async () => {
    writeEntries('strew');
    const folder = await esbuild('gpu-page.js', 'split', '--format=esm', '--splitting');
    await expectLateLoadAndRetry(serveAndVisit, folder, shaderScriptIn(folder));
  });

  test('a service worker that imports index.js has WebGPU', async () => {
    writeEntries(`${DIST}/index.js`);
    const result = await runServiceWorker(serveAndVisit, fixture.project.folder, 'module');
    expect(result).toEqual([SUCCESS]);
  });

  test('so has a service worker that esbuild has made one file of', async () => {
    writeEntries('strew');
    const folder = await esbuild('gpu-worker.js', 'whole', '--format=iife');
    expect(await runServiceWorker(serveAndVisit, folder, 'classic')).toEqual([SUCCESS]);
  });

  test.each([
    ['is told to import strew/webgpu', '', Array(3).fill(LOAD_FAILURE)],
    ['has WebGPU once it does', "import 'strew/webgpu';", [SUCCESS]],
  ])('a service worker that is split into ES modules %s', async (_, imports, outcomes) => {
    writeEntries('strew', imports);
    const folder = await esbuild('gpu-worker.js', 'parts', '--format=esm', '--splitting');
    expect(await runServiceWorker(serveAndVisit, folder, 'module')).toEqual(outcomes);
  });
});

describeSlow('with Vite or webpack', () => {
  const { serveAndVisit } = useChromium({ webgpu: true });

  async function bundle(program, args, config, outdir) {
    writeEntries('strew');
    fixture.project.write('gpu.config.js', `export default ${JSON.stringify(config)};`);
    const allArgs = [hostTool(program), ...args, '--config', 'gpu.config.js'];
    const { stdout, stderr } = await fixture.project.run(process.execPath, allArgs);
    expect(stdout + stderr).not.toMatch(/warning/i);
    return fixture.project.path(outdir);
  }

  function webpack(filename, target) {
    const output = { path: fixture.project.path(target), filename };
    const config = {
      mode: 'production',
      performance: false,
      entry: `./${filename}`,
      target,
      output,
    };
    return bundle('webpack/bin/webpack.js', [], config, target);
  }

  test.each(['vite', 'vite6'])('a page from %s loads WebGPU late, and can retry', async (name) => {
    const rollupOptions = { input: 'gpu-page.js', output: { entryFileNames: '[name].js' } };
    const config = { build: { outDir: name, rollupOptions } };
    const folder = await bundle(`${name}/bin/vite.js`, ['build'], config, name);
    await expectLateLoadAndRetry(serveAndVisit, folder, shaderScriptIn(folder));
  });

  test(
    'a page from webpack loads WebGPU late, and can retry',
    async () => {
      const folder = await webpack('gpu-page.js', 'web');
      await expectLateLoadAndRetry(serveAndVisit, folder, shaderScriptIn(folder));
    },
    2 * MINUTES,
  );

  test(
    'a service worker from webpack has WebGPU',
    async () => {
      const folder = await webpack('gpu-worker.js', 'webworker');
      expect(await runServiceWorker(serveAndVisit, folder, 'classic')).toEqual([SUCCESS]);
    },
    2 * MINUTES,
  );
});

describeSlow('in workerd', () => {
  test("WebGPU's code loads during a request, and serves the next", async () => {
    fixture.project.write(
      'gpu-workerd.js',
      `import { init, tensor } from 'strew';
      export default {
        async fetch() {
          await init({ gpu: { requestAdapter: async () => null } });
          return new Response(await tensor([1]).to('webgpu').catch((error) => error.message));
        },
      };`,
    );
    const files = await serve();
    const workerd = await startWorkerd(fixture.project, 'gpu-workerd.js', files.url);
    try {
      for (let request = 0; request < 2; request++) {
        expect(await (await fetch(workerd.url)).text()).toMatch('the host gave no adapter');
      }
    } finally {
      await Promise.all([workerd.stop(), files.close()]);
    }
  });
});
