// A call is run under a `maxMemoryBytes` of 0, and then again with just enough for the allocation
// that failed. So each allocation that takes the call to a new peak fails in turn.

import * as strew from 'strew';
import { readNpy, readNpz, readSafetensors, writeNpy, writeSafetensors } from 'strew/io';
import { npy, zip } from '../io/files.js';
import { isFloat } from '../reference/dtypes.js';
import { outputsIn } from '../reference/plain.js';
import { DIFFERENTIABLE_OPS, OPS } from '../support/calls.js';
import { assertIdentical, explaining } from '../support/compare.js';
import { mapTensors } from '../support/device.js';
import { expectError, expectNoLeak, toPlain } from '../support/expect.js';
import { validCall } from './valid-calls.js';

const LIMIT = 2 ** 21;

const limitTo = (maxMemoryBytes) => strew.init({ maxMemoryBytes });

beforeEach(() => limitTo(LIMIT));

const bytes = (count) => strew.zeros([count], { dtype: 'uint8' });
const outputsOf = (result) => outputsIn(result).map(toPlain);

/** Runs `run` with more and more room until it succeeds. */
async function sweep(run) {
  const { tensors } = strew.memory();
  for (let limit = 0, failures = 0; ; failures++) {
    await limitTo(limit);
    let result;
    try {
      result = outputsIn(run());
    } catch (error) {
      if (error.code !== 'memory') throw error;
      expect(strew.memory().tensors).toBe(tensors);
      const [, wanted, inUse] = /(\d+) more bytes, with (\d+) in use/.exec(error.message);
      expect(+wanted + +inUse).toBeGreaterThan(limit);
      limit = +wanted + +inUse;
      continue;
    } finally {
      await limitTo(Infinity);
    }
    const outputs = outputsOf(result);
    for (const output of result) output.dispose();
    return { outputs, failures };
  }
}

/** Sweeps seeded calls of `op`, and counts the failures; `runnerOf` gives the function to run. */
async function sweepCalls(op, runnerOf, settings) {
  await limitTo(Infinity);
  const idle = strew.memory();
  let total = 0;
  for (let seed = 1; seed <= 5; seed++) {
    // The last call is large enough for its indices to be grouped and cached.
    const make = () => validCall(strew, op, seed, { ...settings, elements: seed < 5 ? 40 : 5000 });
    const [pressed, free] = [make(), make()];
    await explaining(pressed.call, async () => {
      const expected = strew.scope(() => outputsOf(runnerOf(free)()));
      for (let use = 0; use < 2; use++) {
        const { outputs, failures } = await sweep(runnerOf(pressed));
        for (const [i, one] of outputs.entries()) assertIdentical('output', one, expected[i]);
        total += failures;
      }
      for (const [plain, t] of pressed.tensors) assertIdentical('input', toPlain(t), plain);
    });
    for (const t of [...pressed.tensors.values(), ...free.tensors.values()]) t.dispose();
  }
  expect(strew.memory()).toMatchObject({ tensors: idle.tensors, bytes: idle.bytes });
  return total;
}

test('maxMemoryBytes can be reached, and passing it is an error that names it', () => {
  expectError(() => bytes(LIMIT + 1), 'memory', /^zeros/, /maxMemoryBytes/);
  expectNoLeak(() => bytes(LIMIT - 64));
});

test.each(OPS)('%s survives the failure of each allocation', async (op) => {
  const runnerOf =
    ({ args }) =>
    () => {
      if (op !== 'scatterInPlace') return strew[op](...args);
      // The view shares its storage, which scatterInPlace must copy before it writes.
      const view = strew.reshape(args[0], args[0].shape, { allowZero: true });
      try {
        strew.scatterInPlace(view, ...args.slice(1));
        return view;
      } catch (error) {
        // Unlike `data()` of float16, this needs no room.
        expect(writeNpy(view)).toEqual(writeNpy(args[0]));
        view.dispose();
        throw error;
      }
    };
  const failures = await sweepCalls(op, runnerOf);
  if (op !== 'reshape' && op !== 'expandDims') expect(failures).toBeGreaterThan(0);
});

test.each(DIFFERENTIABLE_OPS)('the gradient of %s survives it too', async (op) => {
  const runnerOf = ({ call, tensors }) => {
    const variables = [...tensors.keys()].filter((plain) => isFloat(plain.dtype));
    const gradientsAt = strew.grad((...watched) => {
      const args = mapTensors(call.args, (t) => watched[variables.indexOf(t)] ?? tensors.get(t));
      return strew.sum(outputsIn(strew[op](...args))[0]);
    });
    return () => gradientsAt(...variables.map((plain) => tensors.get(plain)));
  };
  expect(await sweepCalls(op, runnerOf, { dtypes: ['float32'] })).toBeGreaterThan(0);
});

test('plain arguments and files survive it too', async () => {
  const values = Array.from({ length: 40 }, (_, i) => i);
  const fortran = npy('|u1', [5, 8], values, { fortran: true });
  const tensors = writeSafetensors({ a: values, b: values });
  const runs = [
    () => strew.scatter(values, values, values, { reduce: 'sum' }),
    () => strew.concat([values, Int32Array.from(values)]),
    () => readNpy(writeNpy(values)),
    () => Object.values(readNpz(zip({ 'a.npy': fortran, 'b.npy': fortran }))),
    () => Object.values(readSafetensors(tensors)),
  ];
  for (const run of runs) {
    const { outputs, failures } = await sweep(run);
    expect(failures).toBeGreaterThan(0);
    expect(outputs).toEqual(strew.scope(() => outputsOf(run())));
  }
});

describe('an op needs its output and O(indices) more', () => {
  const [ROWS, WIDTH, EDGES] = [256, 256, 4096];
  const ids = Int32Array.from({ length: EDGES }, (_, i) => (i * 31) % ROWS);

  // The gathered rows alone would be twice the limit.
  test.each(['sum', 'mean', 'max', 'replace'])('gatherReduce and embeddingBag, to %s', (reduce) => {
    strew.scope(() => {
      const [table, weights] = [strew.full([ROWS / 4, WIDTH], 1), strew.full([EDGES], 1)];
      const few = strew.tensor(ids.map((id) => id >> 2));
      const bags = (t) => strew.reshape(t, [64, -1]);
      const ops = [
        (x, w) => strew.gatherReduce(x, few, few, ROWS / 4, { weights: w, reduce }),
        (x, w) => strew.embeddingBag(x, bags(few), { weights: bags(w), reduce }),
      ];
      for (const op of ops) {
        const [dx] = strew.grad((x, w) => strew.sum(op(x, w)))(table, weights);
        expect(strew.sum(dx).item()).toBeCloseTo((reduce === 'sum' ? EDGES : 64) * WIDTH, 0);
      }
    });
  });

  test('a float16 table is read as it lies', () => {
    strew.scope(() => {
      const table = strew.full([3000, WIDTH], 1, { dtype: 'float16' });
      expect(
        strew.embeddingBag(table, [[1, 2999]], { weights: strew.full([1, 2], 2) }).data()[0],
      ).toBe(4);
      expect(strew.gatherReduce(table, [1, 2999], [0, 0], 1).data()[0]).toBe(2);
    });
  });

  test('broadcasting does not expand an operand', () => {
    strew.scope(() => {
      const sum = strew.add(strew.zeros([600, 1]), strew.arange(600));
      expect([sum.shape, sum.data().at(-1)]).toEqual([[600, 600], 599]);
    });
  });

  test.each([
    ['replace', 'float32', 1],
    ['sum', 'float16', 2],
    ['mean', 'float32', 1],
    ['max', 'int8', 1],
  ])(
    'scatterInPlace, to %s into %s, needs nothing as large as its table',
    (reduce, dtype, value) => {
      strew.scope(() => {
        const table = strew.zeros([400_000], { dtype });
        bytes(LIMIT - strew.memory().bytes - 20_000);
        strew.scatterInPlace(table, [5, 5], [1, 1], { reduce, includeSelf: false });
        expect(strew.gather(table, 5).item()).toBe(value);
      });
    },
  );
});
