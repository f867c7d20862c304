import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../tools/paths.js';
import { describeWithChromium } from '../support/browser.js';
import { startProcess } from '../support/processes.js';
import { ISOLATION_HEADERS } from '../support/server.js';
import { query, useChromium } from './support/pages.js';
import { expected, useProject } from './support/project.js';
import { describeSlow, hostTool } from './support/slow.js';

const fixture = useProject();
const esbuild = join(root, 'node_modules/.bin/esbuild');

const scriptPage = (attributes) => ({
  '/index.html': `<!doctype html><script ${attributes}></script>`,
});

/** Runs a bundler, which must have nothing to warn of. */
async function bundle(program, args) {
  const { stdout, stderr } = await fixture.project.run(program, args);
  expect(stdout + stderr).not.toMatch(/warning|externalized/i);
}

/** Checks a build that carried the .wasm files and the worker's script along. */
async function expectWholeBuild(serveAndVisit, server) {
  for (const threads of [1, 2]) {
    const visit = await serveAndVisit({ ...server, isolated: true }, `/${query({ threads })}`);
    expect(visit).toMatchObject({ result: expected(threads), errors: [] });
    expect(visit.requests.filter((path) => path.endsWith('.wasm'))).toHaveLength(1);
  }
}

describeWithChromium('esbuild, for browsers', () => {
  const { serveAndVisit } = useChromium();

  test.each([
    ['iife', 'src="/index.js"'],
    ['esm', 'src="/index.js" type="module"'],
  ])('makes one %s file', async (format, attributes) => {
    await bundle(esbuild, ['src/index.js', '--bundle', `--format=${format}`, `--outdir=${format}`]);
    const server = { folder: fixture.project.path(format), routes: scriptPage(attributes) };
    const resultOn = async (threads) =>
      (await serveAndVisit({ ...server, isolated: true }, `/${query({ threads })}`)).result;
    expect(await resultOn('auto')).toEqual(expected());
    // esbuild leaves the threaded files behind.
    expect(await resultOn(2)).toMatchObject({ code: 'init' });
  });

  test('runs on threads once their files are copied beside the bundle', async () => {
    const { project } = fixture;
    await bundle(esbuild, ['src/index.js', '--bundle', '--format=esm', '--outdir=copied']);
    for (const file of ['strew.wasm', 'strew-threads.wasm', 'strew-worker.js']) {
      cpSync(project.path(`node_modules/strew/dist/${file}`), project.path(`copied/${file}`));
    }
    const routes = scriptPage('src="/index.js" type="module"');
    await expectWholeBuild(serveAndVisit, { folder: project.path('copied'), routes });
  });
});

describeSlow('Vite and webpack', () => {
  const { visit, serveAndVisit } = useChromium();

  // Vite 6 pre-bundles with esbuild, and later releases with Rolldown.
  describe.each([
    ['vite', {}],
    ['vite6', { worker: { format: 'es' } }],
  ])('%s', (name, settingsForWorkers) => {
    const vite = hostTool(`${name}/bin/vite.js`);

    test('builds', async () => {
      await bundle(process.execPath, [vite, 'build', '--outDir', name]);
      await expectWholeBuild(serveAndVisit, { folder: fixture.project.path(name) });
    });

    test(`builds a module worker with the settings ${JSON.stringify(settingsForWorkers)}`, async () => {
      const { project } = fixture;
      project.write(
        'in-worker/vite.config.js',
        `export default ${JSON.stringify(settingsForWorkers)};`,
      );
      await bundle(process.execPath, [vite, 'build', 'in-worker']);
      await expectWholeBuild(serveAndVisit, { folder: project.path('in-worker/dist') });
    });

    test.each([
      [1, []],
      [2, ['--config', 'isolated.config.js']],
    ])('serves %i thread(s) in development', async (threads, flags) => {
      const config = `export default { server: { headers: ${JSON.stringify(ISOLATION_HEADERS)} } };`;
      fixture.project.write('isolated.config.js', config);
      const args = [vite, '--host', '127.0.0.1', '--force', ...flags];
      const server = startProcess(process.execPath, args, {
        cwd: fixture.project.folder,
        env: { ...process.env, NODE_ENV: 'development', NO_COLOR: '1' },
        pattern: /http:\/\/127\.0\.0\.1:\d+\//,
      });
      try {
        const [url] = await server.ready;
        const { result, requests } = await visit(url + query({ threads }));
        expect(result).toEqual(expected(threads));
        expect(requests).toContain('/node_modules/.vite/deps/strew.js');
      } finally {
        await server.stop();
      }
    });
  });

  test('webpack builds', async () => {
    const args = ['--mode=production', '--no-performance', '--output-path=webpack'];
    await bundle(hostTool('.bin/webpack'), args);
    const server = {
      folder: fixture.project.path('webpack'),
      routes: scriptPage('src="/main.js"'),
    };
    await expectWholeBuild(serveAndVisit, server);
  }, 120_000);
});
