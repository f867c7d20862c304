import { assertEqual, assertHolds, filled, scrambled } from './harness.js';

/** Half of them are `hot`. */
const hotIds = (count, rows, hot) =>
  filled(Int32Array, count, (i) => (scrambled(i, 2) ? hot : scrambled(i + count, rows)));

/** Sums of these are exact in any order. */
const eighths = (count) => filled(Float32Array, count, (i) => (scrambled(i, 65) - 32) / 8);

export const scatters = {
  async 'a hot row gets all of its updates, with every reducer'(s) {
    const count = 70_001;
    for (const [rows, width] of [
      [300, 4],
      [100_000, 1],
    ]) {
      const ids = s.tensor(hotIds(count, rows, 17));
      const values = s.tensor(eighths(count * width), { shape: [count, width] });
      const [movedIds, moved] = [await s.move(ids, 'webgpu'), await s.move(values, 'webgpu')];
      for (const reduce of ['sum', 'min', 'max', 'replace']) {
        const expected = s.segmentReduce(values, ids, rows, { reduce }).data();
        await assertHolds(s.segmentReduce(moved, movedIds, rows, { reduce }), expected);
      }
    }
  },

  async 'a hot row does not serialise on one invocation'(s) {
    // Added one by one, each 1 would be lost against 2²⁴; only blocks of them count.
    const count = 2 ** 16;
    const values = await s.put(filled(Float32Array, count, (i) => (i === 0 ? 2 ** 24 : 1)));
    const [total] = await s.segmentReduce(values, new Int32Array(count), 1).read();
    assertEqual(2 ** 24 + count - total <= 64, true);
  },

  async 'messages reach a hub, but for the edges that are skipped'(s) {
    const [edges, nodes] = [50_000, 500];
    const x = s.tensor(eighths(nodes * 8), { shape: [nodes, 8] });
    const from = filled(Int32Array, edges, (i) => (i % 4096 < 2000 ? -1 : scrambled(i, nodes)));
    const to = hotIds(edges, nodes + 5, 3);
    const moved = await s.move(x, 'webgpu');
    for (const reduce of ['sum', 'max', 'replace']) {
      const pass = (table) => s.gatherReduce(table, from, to, nodes, { reduce, bounds: 'skip' });
      await assertHolds(pass(moved), pass(x).data());
    }
  },

  async 'float sums repeat exactly, wherever the indices are and however often they were used'(s) {
    const [count, rows] = [40_000, 50];
    const rough = filled(Float32Array, count * 4, (i) => Math.sin(i) * 10 ** scrambled(i, 7));
    const values = await s.put(rough, { shape: [count, 4] });
    const plain = hotIds(count, rows, 0);
    const [host, moved] = [s.tensor(plain), await s.put(plain)];
    const first = await s.segmentReduce(values, plain, rows).read();
    for (const ids of [plain, host, host, moved, moved]) {
      await assertHolds(s.segmentReduce(values, ids, rows), first);
    }
  },

  async 'sums that may use atomics lose no update, along any axis'(s) {
    const ids = hotIds(3000, 42, 7);
    for (const dtype of ['float32', 'int32']) {
      const x = s.cast(s.reshape(eighths(2 * 40 * 3), [2, 40, 3]), dtype);
      const updates = s.cast(s.reshape(eighths(2 * 3000 * 3), [2, 3000, 3]), dtype);
      const options = { axis: 1, bounds: 'skip', deterministic: false };
      const calls = [
        (x, dy) => s.scatter(x, ids, dy, { ...options, reduce: 'sum' }),
        (x, dy) => s.scatter(x, ids, dy, { ...options, reduce: 'sum', includeSelf: false }),
        (x, dy) =>
          s.gatherGrad(dy, [[...ids], [...ids].reverse()], x.shape, { ...options, batchDims: 1 }),
      ];
      const moved = [await s.move(x, 'webgpu'), await s.move(updates, 'webgpu')];
      // Adding 0 hides the sign of a zero sum.
      for (const call of calls)
        await assertHolds(s.add(call(...moved), 0), s.add(call(x, updates), 0).data());
    }
  },

  async 'the last duplicate wins, as a whole slice'(s) {
    const [count, rows, width] = [30_000, 40, 3];
    const ids = hotIds(count, rows - 1, 5);
    const last = filled(Int32Array, rows, (row) => ids.lastIndexOf(row));
    const updates = await s.put(
      filled(Int32Array, count * width, (i) => i),
      { shape: [count, width] },
    );
    const x = await s.move(s.full([rows, width], -7, { dtype: 'int32' }), 'webgpu');
    const expected = (i) => {
      const pick = last[Math.floor(i / width)];
      return pick < 0 ? -7 : pick * width + (i % width);
    };
    await assertHolds(s.scatter(x, await s.put(ids), updates, { deterministic: false }), expected);
    await assertHolds(s.scatterInPlace(x, ids, updates), expected);
  },

  async 'no other tensor sees an update in place'(s) {
    const x = await s.put([1, 2, 3, 4]);
    const [shared, earlier] = [s.reshape(x, [2, 2]), s.add(x, 0)];
    s.scatterInPlace(x, [0, 0], [10, 20], { reduce: 'sum' });
    s.scatterInPlace(x, [3, 2, 1, 0], x);
    await assertHolds(x, [4, 3, 2, 31]);
    for (const other of [shared, earlier]) await assertHolds(other, [1, 2, 3, 4]);
  },

  async 'an index tensor that is changed in place is looked at again'(s) {
    const ones = await s.move(s.full([2000], 1), 'webgpu');
    for (const ids of [s.tensor(new Int32Array(2000)), await s.put(new Int32Array(2000))]) {
      for (let use = 0; use < 2; use++) await assertHolds(s.segmentReduce(ones, ids, 2), [2000, 0]);
      s.scatterInPlace(ids, [5], [1]);
      await assertHolds(s.segmentReduce(ones, ids, 2), [1999, 1]);
    }
  },

  async 'hundreds of steps with no read between them all take effect'(s) {
    const x = await s.move(s.zeros([10]), 'webgpu');
    const all = await s.move(s.arange(10), 'webgpu');
    for (let step = 0; step < 200; step++) {
      s.scope(() => {
        const ids = step % 2 ? [step % 10] : s.gather(all, [step % 10]);
        s.scatterInPlace(x, ids, s.add(s.gather(x, ids), step % 10));
      });
    }
    await assertHolds(x, (i) => 20 * i);
  },
};
