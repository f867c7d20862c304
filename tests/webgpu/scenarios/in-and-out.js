import { assertEqual, assertFails, assertHolds, filled } from './harness.js';

export const inAndOut = {
  async 'read fills an array that fits'(s) {
    for (const dtype of ['float32', 'float16']) {
      const x = await s.put([1, 2, 3], { dtype });
      const into = new Float32Array(3);
      assertEqual([(await x.read({ into })) === into, into], [true, Float32Array.of(1, 2, 3)]);
      await assertFails(() => x.read({ into: new Float32Array(4) }), 'shape', 'into has 4');
      const pending = x.read({ into });
      structuredClone(into.buffer, { transfer: [into.buffer] });
      await assertFails(() => pending, 'argument', 'detached');
    }
  },

  async 'set changes one tensor, for the ops that follow'(s) {
    const x = await s.put([1, 2, 3]);
    const [view, before] = [s.reshape(x, [3, 1]), s.add(x, 1)];
    const after = s.add(x.set(Float32Array.of(4, 5, 6)), 1);
    x.set(s.mul(x, 10));
    await assertHolds(view, [1, 2, 3]);
    await assertHolds(before, [2, 3, 4]);
    await assertHolds(after, [5, 6, 7]);
    await assertHolds(x, [40, 50, 60]);
    await assertFails(() => x.set([1]), 'shape');
    await assertFails(() => s.zeros([3]).set(x), 'device', 'set: ');
  },

  async 'set forgets what was known of indices'(s) {
    const ids = await s.put(new Int32Array(2048));
    const ones = await s.put(filled(Float32Array, 2048, () => 1));
    for (let use = 0; use < 3; use++) await assertHolds(s.segmentReduce(ones, ids, 2), [2048, 0]);
    ids.set(filled(Int32Array, 2048, () => 1));
    await assertHolds(s.segmentReduce(ones, ids, 2), [0, 2048]);
  },
};
