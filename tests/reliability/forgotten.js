import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import * as strew from 'strew';

await strew.init();

async function collectUntil(isDone) {
  for (let attempt = 0; attempt < 200 && !isDone(); attempt++) {
    await sleep(5);
    globalThis.gc();
  }
}

function forgetMany() {
  for (let i = 0; i < 1000; i++) {
    strew.add(strew.zeros([100]), 1);
    strew.scope(() => strew.zeros([100]));
    strew.scope(() => void strew.keep(strew.zeros([100])));
    // These are freed already; collecting them must not free their slots' new owners.
    strew.zeros([100]).dispose();
    strew.scope(() => void strew.zeros([100]));
  }
}

// Only the view is held, so the tensor that it came from is collected, but not their storage.
const view = strew.reshape(strew.tensor([1, 2]), [2, 1]);
await collectUntil(() => strew.memory().tensors === 1);
const { bytes } = strew.memory();

forgetMany();
const held = Array.from({ length: 100 }, (_, i) => strew.full([100], i));
await collectUntil(() => strew.memory().tensors === 1 + held.length);

assert.equal(strew.memory().tensors, 1 + held.length);
assert.deepEqual(view.toArray(), [[1], [2]]);
for (const [i, t] of held.entries()) {
  assert.equal(t.data()[99], i);
  t.dispose();
}
assert.equal(strew.memory().bytes, bytes);
console.log('ok');
