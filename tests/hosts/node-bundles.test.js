// Bundles for Node. With the `module` condition they hold the web build, and without it Node's.
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../tools/paths.js';
import { expected, useProject } from './support/project.js';
import { describeSlow, hostTool, MINUTES } from './support/slow.js';

const fixture = useProject();
const EXTENSIONS = { esm: 'mjs', cjs: 'cjs' };

/** Runs a bundle as it is deployed, with no node_modules. */
async function deployed(bundle, options, nodeFlags = []) {
  const { project } = fixture;
  const [installed, away] = [project.path('node_modules'), project.path('away')];
  renameSync(installed, away);
  try {
    return await project.result(process.execPath, [...nodeFlags, bundle, JSON.stringify(options)]);
  } finally {
    renameSync(away, installed);
  }
}

async function expectToRun(bundle) {
  const beforeNode20_16 = ['--import=data:text/javascript,delete process.getBuiltinModule'];
  for (const nodeFlags of [[], beforeNode20_16]) {
    expect(await deployed(bundle, { threads: 'auto' }, nodeFlags)).toEqual(expected());
  }
}

async function esbuild(entry, format, ...flags) {
  const outfile = `out/server.${EXTENSIONS[format]}`;
  const { stderr } = await fixture.project.run(join(root, 'node_modules/.bin/esbuild'), [
    ...[entry, '--bundle', '--platform=node', '--log-level=warning'],
    ...[`--format=${format}`, `--outfile=${outfile}`, ...flags],
  ]);
  expect(stderr).toBe('');
  return outfile;
}

describe.each(['esm', 'cjs'])('one %s file from esbuild', (format) => {
  test.each([
    ['run.mjs', []],
    ['run.mjs', ['--conditions=production']],
    ['run.mjs', ['--conditions=', '--minify']],
    ['run.mjs', ['--conditions=module,development']],
    ['run.cjs', []],
    ['run.cjs', ['--conditions=production']],
  ])('runs %s with the flags %j', async (entry, flags) => {
    await expectToRun(await esbuild(entry, format, ...flags));
  });

  describe('that holds the Node build', () => {
    const build = () => esbuild('run.mjs', format, '--conditions=production');

    test('reads the file that the wasm option names', async () => {
      const wasm = 'away/strew/dist/strew.wasm';
      expect(await deployed(await build(), { wasm })).toEqual(expected());
    });

    test('says how to get threads', async () => {
      await expect(deployed(await build(), { threads: 2 })).rejects.toThrow(
        /StrewError.*Mark strew as external/,
      );
    });
  });
});

describeSlow('other bundlers', () => {
  const config = (settings) => {
    fixture.project.write('node.config.js', `export default ${JSON.stringify(settings)};`);
    return ['--config', 'node.config.js'];
  };

  describe.each([
    ['its own conditions', undefined],
    ['no module condition', ['node', 'import', 'require', 'production']],
  ])('with %s', (_, conditions) => {
    test(
      'webpack',
      async () => {
        const output = {
          path: fixture.project.path('webpack'),
          filename: '[name].cjs',
          clean: true,
        };
        const settings = { mode: 'production', target: 'node', entry: './run.mjs', output };
        const args = config({ ...settings, resolve: { conditionNames: conditions } });
        const { stdout } = await fixture.project.run(hostTool('.bin/webpack'), args);
        expect(stdout).not.toMatch(/warning/i);
        await expectToRun('webpack/main.cjs');
      },
      2 * MINUTES,
    );

    test.each(['vite', 'vite6'])('%s', async (name) => {
      const args = config({
        build: { ssr: 'run.mjs', outDir: name },
        ssr: { noExternal: true, resolve: { conditions } },
      });
      await fixture.project.run(process.execPath, [
        hostTool(`${name}/bin/vite.js`),
        'build',
        ...args,
      ]);
      await expectToRun(`${name}/run.js`);
    });
  });

  test.each(['esm', 'cjs'])('Bun, in format %s', async (format) => {
    const outfile = `bun/server.${EXTENSIONS[format]}`;
    const args = [
      'build',
      'run.mjs',
      '--target=node',
      `--format=${format}`,
      `--outfile=${outfile}`,
    ];
    await fixture.project.run(hostTool('.bin/bun'), args, { env: { DO_NOT_TRACK: '1' } });
    await expectToRun(outfile);
  });
});
