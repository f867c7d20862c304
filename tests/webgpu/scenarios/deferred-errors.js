import { BAD_CALLS, BAD_IDS, TABLE_SHAPE } from '../../support/bad-indices.js';
import { assertEqual, assertFails, assertHolds, errorOf } from './harness.js';

export const deferredErrors = {
  async 'a bad index on the GPU fails each read or move of whatever is computed from it'(s) {
    const x = await s.put([1, 2, 3, 4, 5]);
    const picked = s.gather(x, await s.put(Int32Array.of(0, 1, 2, 7, 9)));
    const [derived, unrelated] = [s.sum(s.mul(picked, 2)), s.add(x, 1)];
    const message = 'gather: indices[3] is 7, outside axis 0 of size 5';
    await assertFails(() => picked.to('webgpu'), 'index', message);
    await assertHolds(unrelated, [2, 3, 4, 5, 6]);
    for (const spoiled of [derived, picked, s.neg(picked), s.reshape(picked, [5, 1])]) {
      await assertFails(() => spoiled.read(), 'index', message);
      await assertFails(() => spoiled.to('wasm'), 'index', message);
    }
  },

  async 'its message is the one on wasm, on first and later use'(s) {
    const calls = [
      [Int8Array.of(0, -1), (x, ids) => s.gather(x, ids)],
      [BigInt64Array.of(0n, 2n ** 32n), (x, ids) => s.gather(x, ids, { bounds: 'fromEnd' })],
      [
        BigUint64Array.of(2n ** 64n - 1n),
        (x, ids) => s.gatherGrad(s.slice(x, [0], [1]), ids, [3, 2]),
      ],
      [Uint32Array.of(1, 2 ** 32 - 1), (x, ids) => s.gatherNd(x, s.reshape(ids, [1, 2]))],
      [Int32Array.of(0, 1, 2), (x, ids) => s.gatherReduce(x, ids, ids, 2)],
      [Int32Array.of(0, 2, 1), (x, offsets) => s.embeddingBag(x, [0, 1], { offsets })],
      [Int32Array.of(1), (x, offsets) => s.embeddingBag(x, [0, 1], { offsets })],
      [
        Int32Array.of(-1, 3),
        (x, exclude) => s.scope(() => s.nearest(x, [1, 2], 1, { exclude }).indices),
      ],
      [Int32Array.of(1, 0), (x, y) => s.div(s.cast(x, 'int32'), y, { rounding: 'trunc' })],
    ];
    const host = s.zeros([3, 2]);
    const x = await s.move(host, 'webgpu');
    for (const [values, call] of calls) {
      const { code, message } = await errorOf(() => call(host, s.tensor(values)));
      const moved = await s.put(values);
      for (let use = 0; use < 2; use++) {
        const result = call(x, moved);
        await assertFails(() => result.read(), code, message);
      }
    }
  },

  async 'it names the op that the caller used, under grad and compile too'(s) {
    const places = { wasm: s.tensor(BAD_IDS), webgpu: await s.put(BAD_IDS) };
    const misnamed = [];
    for (const { name, call, dtype } of BAD_CALLS) {
      const host = s.zeros(TABLE_SHAPE, { dtype });
      const x = await s.move(host, 'webgpu');
      const expected = await errorOf(() => s.scope(() => call(host, places.wasm)));
      const compiled = s.compile(call);
      for (const [way, run] of Object.entries({ eager: call, compiled })) {
        for (const [place, ids] of Object.entries(places)) {
          const { message } = await errorOf(() => s.scope(() => run(x, ids)).read());
          if (message !== expected.message) misnamed.push(`${name}, ${way}, ${place}: ${message}`);
        }
      }
      compiled.dispose();
    }
    assertEqual(misnamed, []);
  },

  async 'an update in place with a bad index writes nothing, and is reported once'(s) {
    const x = await s.put([1, 2, 3]);
    s.scatterInPlace(x, await s.put(Int32Array.of(0, 3)), [10, 10]);
    s.scatterInPlace(x, [2], [30]);
    await assertFails(() => x.read(), 'index', 'scatterInPlace: indices[1] is 3');
    await assertHolds(x, [1, 2, 30]);
  },

  async 'updates computed from a bad index never reach the table'(s) {
    const x = await s.put([1, 2, 3]);
    const [good, bad] = [await s.put(Int32Array.of(0, 1)), await s.put(Int32Array.of(0, -4))];
    for (const deterministic of [true, false]) {
      s.scatterInPlace(x, good, s.gather(x, bad), { reduce: 'sum', deterministic });
      await assertFails(() => x.read(), 'index', 'gather: indices[1] is -4');
      await assertHolds(x, [1, 2, 3]);
    }
  },

  async 'one bad index among many unread steps is not lost'(s) {
    const x = await s.put([1, 2, 3]);
    const zero = await s.put(Int32Array.of(0));
    let total = s.gather(x, zero);
    for (let step = 0; step < 60; step++) {
      total = s.add(total, s.gather(x, s.add(zero, step === 7 ? 5 : step % 3)));
    }
    s.scatterInPlace(x, zero, total);
    await assertFails(() => total.read(), 'index', 'indices[0] is 5');
    await assertFails(() => x.read(), 'index', 'indices[0] is 5');
    await assertHolds(x, [1, 2, 3]);
  },
};
