// The radix sort, and the scatters and counts around it, on each side of the sizes where they change.
import { useCounting } from './compiling.js';
import { assertEqual, assertFails, assertHolds, filled, scrambled } from './harness.js';

const idsBelow = (limit, count) => filled(Int32Array, count, (i) => scrambled(i, limit));

export const sorting = {
  async 'a float scatter of 4,096 new ids is three dispatches, hot row and all'(s) {
    const counts = await useCounting(s);
    const host = s.reshape(s.cast(idsBelow(9, 4096 * 20), 'float32'), [4096, 20]);
    const values = await s.move(host, 'webgpu');
    for (const rows of [100, 70_000]) {
      const ids = idsBelow(2 * rows, 4096).map((id) => (id < rows ? id : 7));
      const moved = await s.put(ids);
      counts.dispatches = 0;
      await assertHolds(
        s.segmentReduce(values, moved, rows),
        s.segmentReduce(host, ids, rows).data(),
      );
      assertEqual(counts.dispatches, 3);
    }
  },

  async 'rows of any length are sorted, with ties by position'(s) {
    for (const shape of [[3, 65], [2, 1025], [8192], [2, 8193]]) {
      const count = shape.reduce((a, b) => a * b);
      const special = [Number.NaN, -0, 0, Infinity];
      const x = s.tensor(
        filled(Float32Array, count, (i) => special[i % 97] ?? (scrambled(i, 900) - 450) / 7),
        { shape },
      );
      const moved = await s.move(x, 'webgpu');
      const options = { descending: shape.length > 1 };
      await assertHolds(s.argsort(moved, options), s.argsort(x, options).data());
      const [actual, expected] = [moved, x].map((t) =>
        s.own(Object.values(s.topk(t, shape.at(-1) >> 1))),
      );
      await assertHolds(actual[1], expected[1].data());
    }
    const columns = s.tensor(
      idsBelow(2 ** 28, 600).map((key) => key << 4),
      { shape: [200, 3] },
    );
    const sorted = s.sort(await s.move(columns, 'webgpu'), { axis: 0 });
    await assertHolds(sorted, s.sort(columns, { axis: 0 }).data());
  },

  async 'the sort that checks the indices names the first bad one'(s) {
    for (const count of [5000, 9000]) {
      const ids = idsBelow(50, count).fill(-123_456_789, count - 700);
      const result = s.segmentReduce(
        await s.move(s.zeros([count]), 'webgpu'),
        await s.put(ids),
        50,
      );
      await assertFails(() => result.read(), 'index', `ids[${count - 700}] is -123456789`);
    }
  },

  async 'teams and blocks take each pick of a narrow row once'(s) {
    for (const [count, rows, width] of [
      [256, 3, 3],
      [257, 1, 1],
      [9001, 40, 8],
    ]) {
      const ids = idsBelow(rows + 1, count);
      const x = s.reshape(s.cast(idsBelow(9, rows * width), 'float32'), [rows, width]);
      const updates = s.reshape(s.cast(idsBelow(7, count * width), 'float32'), [count, width]);
      const moved = [await s.move(x, 'webgpu'), await s.move(updates, 'webgpu')];
      const call = (x, updates) => s.scatter(x, ids, updates, { reduce: 'sum', bounds: 'skip' });
      await assertHolds(call(...moved), call(x, updates).data());
    }
  },

  async 'many bags find their ids, the empty ones too'(s) {
    const table = s.reshape(s.cast(idsBelow(9, 40), 'float32'), [10, 4]);
    const ids = idsBelow(10, 9000);
    const offsets = idsBelow(9001, 5000).sort().fill(0, 0, 1);
    const bags = (table) => s.embeddingBag(table, ids, { offsets, reduce: 'sum' });
    await assertHolds(bags(await s.move(table, 'webgpu')), bags(table).data());
  },

  async 'few bins and many are counted alike, and totals carry'(s) {
    for (const bins of [1, 2048, 2049]) {
      const ids = idsBelow(bins, 9001);
      await assertHolds(s.bincount(await s.put(ids), bins), s.bincount(ids, bins).data());
    }
    // The running totals pass 2³¹ many times, and all but the last come back.
    const ids = filled(Int32Array, 9000, (i) => i % 3);
    const terms = filled(Int32Array, 9000, (i) => (i < 4500 ? 2e9 : -2e9) + (i % 3));
    await assertHolds(s.segmentReduce(await s.put(terms), ids, 3), [0, 3000, 6000]);
    const total = s.segmentReduce(await s.put(terms.with(0, -2e9)), ids, 3);
    await assertFails(() => total.read(), 'dtype', 'int32');
  },

  async 'one number for every pick is counted, not sorted'(s) {
    const counts = await useCounting(s);
    const cells = s.tensor(idsBelow(5, 9000), { shape: [9000, 1] });
    const moved = await s.move(cells, 'webgpu');
    for (const value of [-0.25, -0, Infinity]) {
      await assertHolds(s.scatterNd(moved, value, [7]), s.scatterNd(cells, value, [7]).data());
    }
    // The indices are checked once.
    assertEqual(counts.dispatches, 1 + 3 * 2);
  },
};
