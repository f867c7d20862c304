// The harness's own promises. Nothing here asserts a time.
import { Worker } from 'node:worker_threads';
import { runNode } from '../support/child.js';
import { peerEntry, Unsupported } from './contenders/unsupported.js';
import { mismatch } from './harness/check.js';
import { runSuite } from './harness/suite.js';
import { Trial } from './harness/trial.js';

describe('the JS loop', () => {
  test('has a worker for each row, which loads nothing else', async () => {
    const workers = [];
    function spawn(onMessage) {
      const worker = new Worker(new URL('./harness/worker.js', import.meta.url));
      const seen = { libraries: [], rows: new Set() };
      workers.push(seen);
      return {
        postMessage(message) {
          const [first] = message.args;
          if (message.method === 'load') seen.libraries.push(first);
          else if (first?.name) seen.rows.add(first.name);
          worker.once('message', onMessage).postMessage(message);
        },
        terminate: () => worker.terminate(),
      };
    }
    const options = {
      only: ['strew', 'loop'],
      threads: 1,
      filter: '^core: scatterNd',
      scale: true,
    };
    const { rows } = await runSuite(options, { spawn, progress() {}, factor: 0.001 });
    const timed = rows.flatMap((row) => [row, row.larger]);
    expect(timed.map(({ results }) => results.loop.status)).toEqual(Array(4).fill('ok'));
    expect(workers.filter(({ libraries }) => libraries.includes('loop'))).toEqual(
      timed.map(({ name }) => ({ libraries: ['loop'], rows: new Set([name]) })),
    );
  });

  test.each([
    ['loop', false],
    ['strew', true],
  ])('escapes the slowdown of a grown heap: V8 reports it for %s: %s', async (only, isSlowed) => {
    const args = ['--only', only, '--filter', '^core: gatherGrad'];
    const flags = ['--trace-protector-invalidation'];
    const output = await runNode(new URL('./run.js', import.meta.url), args, { flags });
    expect(output.includes('ArrayBufferDetaching')).toBe(isSlowed);
  });
});

test('a peer is absent from an op that it has no entry for', () => {
  expect(peerEntry({ add: 1 }, 'add')).toBe(1);
  expect(() => peerEntry({ add: 1 }, 'sort')).toThrow(Unsupported);
});

describe('a row with several arrays', () => {
  /** Runs `call` once for its result and twice for time, in a library that counts its tensors. */
  async function trialOf(row, call) {
    const live = new Set();
    const make = (values) => {
      const tensor = { values };
      live.add(tensor);
      return tensor;
    };
    const library = {
      upload: ({ data }) => make(data.slice()),
      download: ({ values }) => values.slice(),
      free: (tensor) => expect(live.delete(tensor)).toBe(true),
    };
    const job = { ...row, data: { x: { data: Int32Array.of(1, 2) } }, indices: {} };
    const trial = new Trial(library, job, { call: ({ x }) => call(x.values, make) });
    await trial.open();
    const result = await trial.result();
    await trial.time(2);
    await trial.close();
    return { result, leaked: live.size };
  }

  test('reads and frees each output', async () => {
    const call = (x, make) => ({ head: make(x.slice(0, 1)), tail: make(x.slice(1)) });
    expect(await trialOf({ outputs: ['head', 'tail'] }, call)).toEqual({
      result: { head: Int32Array.of(1), tail: Int32Array.of(2) },
      leaked: 0,
    });
  });

  test('reads what it updates', async () => {
    expect(await trialOf({ updates: ['x'] }, (x) => void x.reverse())).toEqual({
      result: { x: Int32Array.of(2, 1) },
      leaked: 0,
    });
  });

  test('is wrong if any is, and integers get no tolerance', () => {
    const result = (value, index) => ({
      values: Float32Array.of(value),
      indices: Int32Array.of(index),
    });
    expect(mismatch(result(4e6 + 1, 4e6), result(4e6, 4e6))).toBeUndefined();
    expect(mismatch(result(4e6, 4e6 + 1), result(4e6, 4e6))).toMatch(/^indices: element 0/);
    expect(mismatch(result(1, 0), result(2, 0))).toMatch(/^values: element 0/);
  });
});
