import assert from 'node:assert/strict';
import * as strew from 'strew';
import { outputsIn } from '../reference/plain.js';
import { OPS } from '../support/calls.js';
import { validCall } from './valid-calls.js';

await strew.init();

/** The integers that are drawn for a call may be too large to add up. */
function overflows(call) {
  try {
    strew.scope(() => void call());
    return false;
  } catch (error) {
    if (!/a total does not fit/.test(error.message)) throw error;
    return true;
  }
}

const drawn = OPS.flatMap((op) =>
  [1, 2, 3, 4, 5].map((seed) => {
    const { args } = validCall(strew, op, seed);
    return op === 'scatterInPlace' ? () => void strew[op](...args) : () => strew[op](...args);
  }),
);
const succeeding = drawn.filter((call) => !overflows(call));
const x = strew.tensor([1, 2, 3]);
const gone = strew.tensor(1);
gone.dispose();
succeeding.push(
  () => strew.gather([1, 2, 3], [2, 0]),
  () => strew.grad((y) => strew.sum(strew.gather(y, [0, 0])))(x),
);

const failing = [
  () => strew.gather(x, [0, 3]),
  () => strew.scatterNd([[0], [70]], [1, 7], [64]),
  () => strew.scatterInPlace(x, [0, -1], [5, 5]),
  () => strew.add(x, [1, 2]),
  () => strew.add([1], gone),
  () => strew.div(Int32Array.of(1), 0, { rounding: 'trunc' }),
  () => strew.zeros([65536, 65536]),
  () => strew.tensor([[1], [2, 3]]),
  () => strew.segmentReduce([1], [0], 1, { reduce: 'median' }),
  () => strew.embeddingBag(x, [0, 1], { offsets: [0, 9] }),
  () => strew.grad((y) => strew.gather(strew.mul(y, y), 9))(x),
];

/** No scope here, since it would hide tensors that a call leaves behind. */
function call(times) {
  let failures = 0;
  for (let i = 0; i < times; i++) {
    if (i % 10 === 9) {
      try {
        failing[i % failing.length]();
      } catch (error) {
        if (error instanceof strew.StrewError) failures++;
      }
    } else {
      const result = succeeding[(i - Math.floor(i / 10)) % succeeding.length]();
      for (const t of outputsIn(result ?? [])) t.dispose();
    }
  }
  assert.equal(failures, times / 10);
}

function usage() {
  globalThis.gc();
  return { library: strew.memory(), script: process.memoryUsage().heapUsed };
}

call(20_000);
const before = usage();
call(1_000_000);
const after = usage();

assert.deepEqual(after.library, before.library);
assert.ok(
  after.script - before.script < 4e6,
  `the JS heap grew by ${after.script - before.script}`,
);
assert.deepEqual(x.toArray(), [1, 2, 3]);
console.log('ok');
