import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { root } from '../../tools/paths.js';
import { expected, useProject } from './support/project.js';

const fixture = useProject();
const node = (...args) => fixture.project.result(process.execPath, args);

describe.each(['run.mjs', 'run.cjs'])('%s', (script) => {
  test('runs with no options', async () => {
    expect(await node(script)).toEqual(expected());
  });

  test('runs on three threads, and exits', async () => {
    expect(await node(script, '{"threads":3}')).toEqual(expected(3));
  });
});

test("'auto' takes every core", async () => {
  expect(await node('run.mjs', '{"threads":"auto"}')).toEqual(expected(availableParallelism()));
});

test('runs where eval is forbidden', async () => {
  expect(await node('--disallow-code-generation-from-strings', 'run.mjs')).toEqual(expected());
});

test("starts threads from inside a user's worker thread", async () => {
  fixture.project.write(
    'in-worker.cjs',
    `new (require('node:worker_threads').Worker)('./run.cjs', { argv: ['{"threads":2}'] });`,
  );
  expect(await node('in-worker.cjs')).toEqual(expected(2));
});

test('import and require give one instance, with the same names', async () => {
  const differences = await fixture.project.evaluate(`
    const require = (await import('node:module')).createRequire(process.cwd() + '/');
    const differences = [];
    for (const entry of ['strew', 'strew/io', 'strew/onnx', 'strew/optim', 'strew/search', 'strew/tflite']) {
      const [imported, required] = [await import(entry), require(entry)];
      const names = Object.keys({ ...imported, ...required });
      differences.push(...names.filter((name) => imported[name] !== required[name]));
    }
    return differences;`);
  expect(differences).toEqual([]);
});

test.each([1, 2])('adds no global or process listener on %i thread(s)', async (threads) => {
  const [before, after] = await fixture.project.evaluate(`
    const state = () => ({
      globals: Reflect.ownKeys(globalThis).map(String),
      listeners: process.eventNames().map((name) => [String(name), process.listenerCount(name)]),
    });
    const before = state();
    const { job } = await import('./job.js');
    await import('strew/onnx');
    await import('strew/tflite');
    await job(await import('strew'), await import('strew/io'), { threads: ${threads} });
    return [before, state()];`);
  expect(after).toEqual(before);
});

test('workers go back to sleep after each op that woke them', async () => {
  const quietened = await fixture.project.evaluate(`
    const { init, random } = await import('strew');
    const { setTimeout: sleep } = await import('node:timers/promises');
    await init({ threads: 2 });
    // The engine may still be compiling at first.
    async function goesQuiet() {
      for (let tries = 0; tries < 50; tries++) {
        const before = process.cpuUsage();
        await sleep(200);
        if (process.cpuUsage(before).user < 5000) return true;
      }
      return false;
    }
    const quietened = [await goesQuiet()];
    for (const seed of [1, 2]) {
      random([2 ** 22], { seed }).dispose();
      quietened.push(await goesQuiet());
    }
    return quietened;`);
  expect(quietened).toEqual([true, true, true]);
});

test('the heap starts at 4 MiB or less', async () => {
  const heapBytes = await fixture.project.evaluate(`
    const { init, memory } = await import('strew');
    await init();
    return memory().heapBytes;`);
  expect(heapBytes).toBeLessThanOrEqual(4 * 2 ** 20);
});

test.each([1, 2])("runs on %i thread(s) in a user's unconfigured Jest", async (threads) => {
  const { stderr } = await fixture.project.run(
    process.execPath,
    [join(root, 'node_modules/jest/bin/jest.js'), '--no-colors'],
    { env: { EXPECTED: JSON.stringify(expected(threads)) } },
  );
  expect(stderr).toMatch(/Tests: +1 passed/);
});
