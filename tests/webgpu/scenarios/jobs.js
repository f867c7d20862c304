// The ops that keep a whole job on the device, at sizes and values that the properties seldom draw.
import { assertEqual, assertHolds, filled, scrambled } from './harness.js';

export const jobs = {
  async 'random values are those of wasm, bit for bit'(s) {
    const x = s.randomNormal([1001], { seed: 1 });
    const moved = await s.move(x, 'webgpu');
    for (const value of [5n, -3n, 2n ** 40n + 9n]) {
      const seed = await s.put(BigInt64Array.of(value));
      const draws = [
        (seed) => s.random([1001], { seed }),
        ...[3, 2 ** 31 - 1].map((high) => (seed) => s.randomInt([1001], high, { seed })),
      ];
      for (const draw of draws) {
        assertEqual(draw(seed).device, 'webgpu');
        await assertHolds(draw(seed), draw(Number(value)).data());
      }
      for (const given of [seed, Number(value)]) {
        await assertHolds(
          s.dropout(moved, 0.3, { seed: given }),
          s.dropout(x, 0.3, { seed: value }).data(),
        );
      }
    }
  },

  async 'points on and beside every edge fall as on wasm'(s) {
    const options = { bins: 70, range: [-1.1, 2.4] };
    const edges = filled(Float32Array, 213, (i) => Math.floor(i / 3) * 0.05 - 1.1);
    const nudged = new Int32Array(edges.buffer).map((word, i) => word + (i % 3) - 1);
    const points = s.tensor([...new Float32Array(nudged.buffer), Number.NaN, Infinity, -0, 1e-42]);
    await assertHolds(
      s.histogram(await s.move(points, 'webgpu'), options),
      s.histogram(points, options).data(),
    );
    const ends = Int32Array.of(-(2 ** 31), -1, 0, 2 ** 31 - 1);
    await assertHolds(s.histogram(await s.put(ends), { bins: 2, range: [-1e10, 1e10] }), [2, 2]);
  },

  async 'a long line is ordered, with ties by position'(s) {
    const x = s.tensor(filled(Float32Array, 70_001, (i) => scrambled(i, 5000) - 2500));
    const moved = await s.move(x, 'webgpu');
    await assertHolds(s.argsort(moved), s.argsort(x).data());
    const [actual, expected] = [moved, x].map((t) => s.own(Object.values(s.topk(t, 100))));
    for (const output of [0, 1]) await assertHolds(actual[output], expected[output].data());
  },

  async 'a search in several rounds finds what it finds on wasm'(s) {
    const whole = (count, shape) =>
      s.tensor(
        filled(Float32Array, count, (i) => scrambled(i + count, 7) - 3),
        { shape },
      );
    const [table, queries] = [whole(6000, [1500, 4]), whole(3200, [800, 4])];
    const mask = filled(Uint8Array, 1500, (i) => i % 3);
    const search = (...tensors) => s.own(Object.values(s.nearest(...tensors, 3, { mask })));
    const expected = search(table, queries);
    const actual = search(await s.move(table, 'webgpu'), await s.move(queries, 'webgpu'));
    for (const output of [0, 1]) await assertHolds(actual[output], expected[output].data());
  },

  async 'a search takes NaN in its mask as true, and loses little over a long row'(s) {
    const found = s.nearest(await s.put([[1], [2], [3], [4]]), [1], 1, { mask: [1, 1, NaN, -0] });
    await assertHolds(s.own(Object.values(found))[1], [2]);
    const row = await s.put(new Float32Array(16_384).fill(0.1), { shape: [1, 16_384] });
    const [dot] = await s.own(Object.values(s.nearest(row, row, 1)))[0].read();
    assertEqual(Math.abs(dot / 163.84 - 1) < 3e-6, true);
  },

  async 'running totals lose nothing over a long line'(s) {
    const x = s.full([300_000], 47.6);
    await assertHolds(s.cumsum(await s.move(x, 'webgpu')), s.cumsum(x).data());
  },
};
