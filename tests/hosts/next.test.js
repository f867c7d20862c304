import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../tools/paths.js';
import { startProcess } from '../support/processes.js';
import { expected, useProject } from './support/project.js';
import { allHosts, MINUTES } from './support/slow.js';

const NEXT = 'next/node_modules/next/dist/bin/next';
const env = { NODE_ENV: 'production', NEXT_TELEMETRY_DISABLED: '1' };

// It installs and builds an app of its own, which CI has no time for.
(allHosts ? describe : describe.skip)('Next.js', () => {
  const fixture = useProject();

  beforeAll(async () => {
    const { project } = fixture;
    cpSync(join(root, 'tests/hosts/next'), project.path('next'), { recursive: true });
    const args = ['ci', '--prefix', 'next', '--prefer-offline', '--no-audit', '--no-fund'];
    await project.run('npm', args, { timeout: 5 * MINUTES });
  }, 6 * MINUTES);

  describe.each(['turbopack', 'webpack'])('built by %s', (bundler) => {
    let server;
    beforeAll(async () => {
      const { project } = fixture;
      const args = [NEXT, 'build', 'next', `--${bundler}`];
      await project.run(process.execPath, args, { env, timeout: 5 * MINUTES });
      server = startProcess(
        process.execPath,
        [NEXT, 'start', 'next', '-H', '127.0.0.1', '-p', '0'],
        {
          cwd: project.folder,
          env: { ...process.env, ...env },
          pattern: /(http:\/\/127\.0\.0\.1:\d+).*Ready/s,
        },
      );
      await server.ready;
    }, 6 * MINUTES);
    afterAll(() => server?.stop());

    test.each(['node', 'edge'])('a route handler runs in the %s runtime', async (route) => {
      const response = await fetch(`${(await server.ready)[1]}/${route}`, { method: 'POST' });
      expect(await response.json()).toEqual(expected());
    });
  });
});
