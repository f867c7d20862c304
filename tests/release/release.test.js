// Code that was written against release 0.1.0 must keep running and compiling.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageBin } from '../../tools/dependencies.js';
import { distDir, root } from '../../tools/paths.js';
import { runNode } from '../support/child.js';

const folder = join(root, 'tests/release');

test.each([
  ['program.js', 'e40bf7f2c2b94ccb9b1aa42de6cf823f0be629c4e892405acf5430f4c6198191'],
  ['uses.ts', '420abf7a069c399e2e9bb7d6ec97047564334c5ea5ae15fc0407a6339c1f7aa8'],
])('%s is as it was at the release', (name, recorded) => {
  const found = createHash('sha256')
    .update(readFileSync(join(folder, name)))
    .digest('hex');
  if (found !== recorded) {
    throw new Error(
      `The SHA-256 of tests/release/${name} has changed. The file stands for users' code, and ` +
        'must never be edited: restore it, and change the library until it passes.',
    );
  }
});

test('the program gives the results that it gave at the release', async () => {
  expect(await runNode(join(folder, 'program.js'))).toBe('passed\n');
});

test('the uses of the types compile against the built declarations', () => {
  const args = ['--project', folder, '--listFiles'];
  const { stdout, status } = spawnSync(packageBin('tsc'), args, { encoding: 'utf8' });
  expect(stdout).not.toMatch(/error TS/);
  expect(stdout).toContain(join(distDir, 'types/index.d.ts'));
  expect(status).toBe(0);
});
