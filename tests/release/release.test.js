// Code that was written against release 0.1.0 must keep running and compiling.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageBin } from '../../tools/dependencies.js';
import { distDir, root } from '../../tools/paths.js';
import { runNode } from '../support/child.js';
import { describeIf } from '../support/describe-if.js';
import { gpu, NO_ADAPTER } from '../support/webgpu.js';

const folder = join(root, 'tests/release');

test.each([
  ['checks.js', '87398779fa5c736c9e21636f7ae413ee8e7d413b290da8b5e56d82360cbadbc1'],
  ['program.js', '3a25d20764bb04eedd1f5df16a8f482d06f06291d6ce5be8d270aeb3281a3e1d'],
  ['program-gpu.js', 'a48e8e9944a232adc4899a319370fce04e6cdbd3429c7ca5d1d4c485b78a0460'],
  ['program-rest.js', '672bf0783c74692ab12985761df770b313b3b0c9591cf6a35afb1bb84307655b'],
  ['uses.ts', '420abf7a069c399e2e9bb7d6ec97047564334c5ea5ae15fc0407a6339c1f7aa8'],
  ['uses-rest.ts', '93312b7df4c2a0a8ff847202a17e6af0e7d145226ac301d2e180c23937f50789'],
])('%s has not been edited', (name, recorded) => {
  const found = createHash('sha256')
    .update(readFileSync(join(folder, name)))
    .digest('hex');
  if (found !== recorded) {
    throw new Error(
      `The SHA-256 of tests/release/${name} has changed. The file stands for users' code: ` +
        'restore it, and change the library until it passes. Only for a break that CHANGELOG.md ' +
        `lists may a line change; then record the new hash, ${found}.`,
    );
  }
});

async function expectToPass(name) {
  expect(await runNode(join(folder, name))).toBe('passed\n');
}

test.each(['program.js', 'program-rest.js'])('%s gives the released results', expectToPass);

describeIf(gpu, NO_ADAPTER)('on WebGPU', () => {
  test('program-gpu.js gives the released results', () => expectToPass('program-gpu.js'));
});

test('the uses of the types compile against the built declarations', () => {
  const args = ['--project', folder, '--listFiles'];
  const { stdout, status } = spawnSync(packageBin('tsc'), args, { encoding: 'utf8' });
  expect(stdout).not.toMatch(/error TS/);
  expect(stdout).toContain(join(distDir, 'types/index.d.ts'));
  expect(status).toBe(0);
});
