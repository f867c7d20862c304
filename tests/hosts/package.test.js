import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../tools/paths.js';
import { expected, Project, useProject } from './support/project.js';
import { allHosts, describeSlow, hostTool, MINUTES } from './support/slow.js';

const fixture = useProject();
const packed = (file) => readFileSync(fixture.project.path(`node_modules/strew/${file}`), 'latin1');

/** Compiles app/typed.ts with no type packages installed, and checks strew's declarations too. */
async function expectTypesToCheck(tsc, module, moduleResolution) {
  const { project } = fixture;
  const source = readFileSync(project.path('typed.ts'));
  project.write('typed.cts', source);
  const files = module === 'node16' ? ['typed.ts', 'typed.cts'] : ['typed.ts'];
  const compilerOptions = { strict: true, noEmit: true, target: 'es2022', types: [] };
  project.write(
    'tsconfig.json',
    JSON.stringify({ files, compilerOptions: { ...compilerOptions, module, moduleResolution } }),
  );
  expect((await project.run(tsc, [])).stdout).toBe('');
}

test('the tarball holds only the build, and has no dependency', () => {
  const others = fixture.project.packedFiles.filter((file) => !file.startsWith('dist/'));
  expect(
    others.filter(
      (file) => !/^(LICENSE|NOTICE|README\.md|CHANGELOG\.md|package\.json)$/.test(file),
    ),
  ).toEqual([]);
  expect(others).toContain('CHANGELOG.md');
  expect(JSON.parse(packed('package.json')).dependencies).toBeUndefined();
});

// An entry without one of them would load a second copy of the core on that host.
test('every entry point has the same export conditions', () => {
  const { exports } = JSON.parse(packed('package.json'));
  for (const entry of Object.values(exports).filter((target) => typeof target === 'object')) {
    expect(Object.keys(entry)).toEqual(Object.keys(exports['.']));
  }
});

test('no file names the folder that it was built in', () => {
  expect(fixture.project.packedFiles.filter((file) => packed(file).includes(root))).toEqual([]);
});

test('no script makes code from strings', () => {
  const scripts = fixture.project.packedFiles.filter((file) => /\.m?js$/.test(file));
  expect(scripts).toContain('dist/index.js');
  expect(scripts.filter((file) => /\b(eval|Function)\(/.test(packed(file)))).toEqual([]);
});

test('bundled packages keep their licences', () => {
  expect(packed('dist/THIRD-PARTY-LICENSES.txt')).toMatch(/^fflate \d.*^pbf \d/ms);
});

test.each([
  ['node16', 'node16'],
  ['esnext', 'bundler'],
])('the declarations compile with module %s', (module, resolution) =>
  expectTypesToCheck(join(root, 'node_modules/.bin/tsc'), module, resolution),
);

describeSlow('package checkers', () => {
  test('publint has nothing to say', async () => {
    const args = ['run', fixture.project.tarball, '--strict'];
    expect((await fixture.project.run(hostTool('.bin/publint'), args)).stdout).toMatch('All good');
  });

  test('attw finds no problem', async () => {
    const args = [fixture.project.tarball, '--no-definitely-typed'];
    const { stdout } = await fixture.project.run(hostTool('.bin/attw'), args);
    expect(stdout).toMatch('No problems found');
  });

  test.each([
    ['node16', 'node16'],
    ['commonjs', 'node10'],
  ])('the declarations compile under TypeScript 5 with module %s', (module, resolution) =>
    expectTypesToCheck(hostTool('typescript/bin/tsc'), module, resolution),
  );
});

// It compiles the whole library once more, which CI has no time for.
(allHosts ? describe : describe.skip)('an install from a git URL', () => {
  test(
    'builds itself',
    async () => {
      const project = new Project();
      try {
        const args = ['install', '--no-audit', `git+file://${root}`];
        await project.run('npm', args, { timeout: 14 * MINUTES });
        expect(await project.result(process.execPath, ['run.mjs', '{"threads":2}'])).toEqual(
          expected(2),
        );
      } finally {
        project.remove();
      }
    },
    15 * MINUTES,
  );
});
