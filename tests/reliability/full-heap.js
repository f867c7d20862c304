// Fills the heap to its 4 GB limit, at the thread count given as the argument.

import assert from 'node:assert/strict';
import * as strew from 'strew';
import { readNpy, writeNpy } from 'strew/io';
import { outputsIn } from '../reference/plain.js';
import { OPS } from '../support/calls.js';
import { wasmDevice } from '../support/device.js';
import { matchesReference } from '../support/properties.js';
import { validCall } from './valid-calls.js';

await strew.init({ threads: Number(process.argv[2]) });

const GB = 2 ** 30;
const low = strew.tensor([1, 2, 3]);

// One tensor whose own byte offsets pass 2³¹.
const ROWS = 2.25 * 2 ** 20;
const table = strew.zeros([ROWS, 256]);
strew.scope(() => {
  const ends = [0, ROWS - 1];
  strew.scatterInPlace(table, ends, strew.add(strew.zeros([256]), [[1], [2]]));
  const corner = (t) => strew.gather(t, 255, { axis: -1 }).toArray();
  assert.deepEqual(corner(strew.gather(table, ends)), [1, 2]);
  assert.deepEqual(corner(strew.embeddingBag(table, [ends])), [3]);
  assert.deepEqual(corner(strew.slice(table, [-2], [ROWS])), [0, 2]);
  assert.deepEqual(strew.gatherNd(table, [[ROWS - 1, 255]]).toArray(), [2]);
  assert.equal(strew.sum(table).item(), 768);
  assert.match(`${table}`, /2\]\]/);
  assert.throws(() => strew.add(table, 1), { code: 'memory', message: /^add/ });
});
assert.ok(strew.memory().bytes > 2 * GB);

// Plug the holes below the table, so that all that follows has addresses above 2 GB.
const ballast = [];
const bytes = (count) => strew.zeros([count], { dtype: 'uint8' });
for (let i = 0; i < 8192; i++) ballast.push(bytes(i % 2 ? 16 : 2048));

for (const op of OPS) await matchesReference(strew, wasmDevice, op, { runs: 8, elements: 300 });
assert.deepEqual(readNpy(writeNpy([4, 5])).toArray(), [4, 5]);

/** Takes all that is left, down to the last small block. */
function exhaust(largest) {
  for (let size = largest; size >= 1; size /= 4) {
    assert.throws(
      () => {
        for (;;) ballast.push(bytes(size));
      },
      { name: 'StrewError', code: 'memory' },
    );
  }
}

const toPlain = (t) => [t.shape, t.data()];
const high = strew.tensor([4, 5, 6]);
const outputsOf = (op, args) => strew.scope(() => outputsIn(strew[op](...args)).map(toPlain));
const calls = OPS.map((op) => ({
  op,
  args: validCall(strew, op, 1).args,
  expected: outputsOf(op, validCall(strew, op, 1).args),
}));
const scale = strew.compile((x, k) => strew.sum(strew.mul(x, new Float32Array(2 ** 20).fill(k))));
const bytesBeforeCall = strew.memory().bytes;
strew.scope(() => void scale([1], 2));
assert.equal(strew.memory().bytes, bytesBeforeCall, 'a program holds a table');
const crumbs = Array.from({ length: 20_000 }, () => bytes(1));
exhaust(GB);

// Room comes back a crumb at a time, so that even the records that `bytes` does not count run out.
let failures = 0;
for (const { op, args, expected } of calls) {
  const live = () => strew.memory().tensors - crumbs.length;
  const before = live();
  for (;;) {
    try {
      assert.deepEqual(outputsOf(op, args), expected);
      break;
    } catch (error) {
      if (error.code !== 'memory') throw error;
      failures++;
      crumbs.pop().dispose();
    }
  }
  assert.equal(live(), before);
  exhaust(1);
}
assert.ok(failures >= OPS.length / 2, `only ${failures} calls ran out of memory`);

assert.ok(strew.memory().bytes > 3.9 * GB, `only ${strew.memory().bytes} bytes fit`);
assert.throws(() => strew.gather(table, [0, 1]), { code: 'memory' });
assert.throws(() => strew.gather(low, [[0], [1]], { axis: 5 }), { name: 'StrewError' });
assert.deepEqual(
  [low.toArray(), high.toArray()],
  [
    [1, 2, 3],
    [4, 5, 6],
  ],
);

for (const t of ballast) t.dispose();
assert.deepEqual(strew.add(low, high).toArray(), [5, 7, 9]);
assert.equal(scale([3], 2).item(), 6 * 2 ** 20);
table.dispose();
console.log('ok');
