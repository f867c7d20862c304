import { join } from 'node:path';
import { root } from '../../tools/paths.js';
import { condaPrefix } from '../../tools/toolchain/conda.js';
import { expected, useProject } from './support/project.js';
import { describeSlow, hostTool, MINUTES } from './support/slow.js';

const CURRENT_NODE = 'nodejs=26';
const OFFLINE = { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };

describeSlow('other runtimes', () => {
  const fixture = useProject();
  const commands = {
    Deno: [hostTool('.bin/deno'), 'run', '--allow-read'],
    Bun: [hostTool('.bin/bun'), '--no-install'],
  };
  beforeAll(async () => {
    commands['current Node'] = [join(await condaPrefix([CURRENT_NODE]), 'bin/node')];
  }, 10 * MINUTES);

  describe.each(['current Node', 'Deno', 'Bun'])('%s', (runtime) => {
    test.each([
      ['run.mjs', 1],
      ['run.cjs', 1],
      ['run.mjs', 2],
    ])('runs %s on %i thread(s), and exits', async (script, threads) => {
      const [program, ...flags] = commands[runtime];
      const args = [...flags, script, JSON.stringify({ threads })];
      const result = await fixture.project.result(program, args, { env: OFFLINE, timeout: 40_000 });
      expect(result).toEqual(expected(threads));
    });
  });

  test("a user's Jest under jsdom", async () => {
    const { stderr } = await fixture.project.run(
      process.execPath,
      [
        join(root, 'node_modules/jest/bin/jest.js'),
        `--env=${hostTool('jest-environment-jsdom/build/index.js')}`,
        '--no-colors',
      ],
      { env: { EXPECTED: JSON.stringify(expected(2)) } },
    );
    expect(stderr).toMatch(/Tests: +1 passed/);
  });
});
