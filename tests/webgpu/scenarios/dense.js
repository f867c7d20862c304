// The kernels in which threads work together, at sizes on both sides of each team, part and tile.
// The values are small whole numbers, so that sums are exact in any order, and equal those of wasm.
import { assertEqual, assertHolds, filled, overriding, scrambled } from './harness.js';

const { abs } = Math;
const sizeOf = (shape) => shape.reduce((a, b) => a * b, 1);

function whole(s, shape, { dtype, spread = 7, salt = 0 } = {}) {
  const least = dtype?.startsWith('u') ? 0 : -(spread >> 1);
  const values = filled(Float32Array, sizeOf(shape), (i) => scrambled(i + salt, spread) + least);
  const x = s.tensor(values, { shape });
  return dtype ? s.cast(x, dtype) : x;
}

const tensorsOf = (s, result) => s.own(result.shape ? [result] : Object.values(result));

/** `call` gives on the GPU what it gives on wasm, to within `tolerance` of each value. */
async function assertAsOnWasm(s, call, inputs, tolerance = 0) {
  const expected = tensorsOf(s, call(...inputs));
  const moved = await Promise.all(inputs.map((input) => s.move(input, 'webgpu')));
  for (const [output, tensor] of tensorsOf(s, call(...moved)).entries()) {
    const [actual, wanted] = [await tensor.read(), await expected[output].read()];
    assertEqual(actual.length, wanted.length);
    const isNear = (a, b) => a === b || (tolerance > 0 && abs(a - b) <= tolerance * abs(b));
    const at = actual.findIndex((value, i) => !isNear(value, wanted[i]));
    if (at < 0) continue;
    const shapes = inputs.map(({ shape, dtype }) => `${dtype} [${shape}]`).join(', ');
    throw new Error(`${call} of ${shapes}: ${actual[at]} at ${at}, not ${wanted[at]}`);
  }
}

/** Each is `[outer, length, inner]`. The long ones are cut into parts. */
const RUNS = [
  [70, 3, 1],
  [37, 12, 1],
  [5, 129, 1],
  [3, 520, 1],
  [2, 8999, 1],
  [2, 33_004, 1],
  [3, 50, 3],
  [2, 70, 132],
  [1, 2500, 3],
  [2, 1100, 32],
  [1, 8300, 4],
];

export const dense = {
  async 'reductions and running totals take every term once'(s) {
    for (const shape of RUNS) {
      const calls = [
        (x) => s.sum(x, { axes: 1 }),
        (x) => s.argmax(x, { axis: 1 }),
        (x) => s.cumsum(x, { axis: 1, exclusive: shape[0] % 2 === 0 }),
      ];
      for (const call of calls) await assertAsOnWasm(s, call, [whole(s, shape, { spread: 201 })]);
    }
    const integers = whole(s, [3, 33_004], { dtype: 'int32', spread: 100_001 });
    const calls = [
      (x) => s.sum(x, { axes: 1 }),
      (x) => s.min(x, { axes: 1 }),
      (x) => s.cumsum(x, { axis: 1 }),
    ];
    for (const call of calls) await assertAsOnWasm(s, call, [integers]);
    await assertAsOnWasm(s, (x) => s.mean(x, { axes: [0, 2] }), [whole(s, [9, 5, 4000])], 1e-6);
  },

  async 'a softmax spans its whole run, however that is shared'(s) {
    for (const shape of RUNS) {
      await assertAsOnWasm(s, (x) => s.softmax(x, { axis: 1 }), [whole(s, shape)], 1e-5);
    }
  },

  async 'a device without subgroups gives the same bits'(s) {
    const x = s.tensor(
      filled(Float32Array, 7 * 1000, (i) => Math.sin(i) * 9),
      { shape: [7, 1000] },
    );
    async function results() {
      const moved = await s.move(x, 'webgpu');
      const calls = [s.sum(moved, { axes: 1 }), s.softmax(moved), s.cumsum(moved, { axis: 1 })];
      return Promise.all(calls.map((result) => result.read()));
    }
    const expected = await results();
    assertEqual((await s.useDevice()).features.has('subgroups'), false);
    assertEqual(await results(), expected);
  },

  async 'subgroups are used where the adapter has them'(s) {
    const adapter = await s.gpu.requestAdapter();
    const shaders = [];
    async function requestDevice(descriptor) {
      const device = await adapter.requestDevice(descriptor);
      const createShaderModule = (given) =>
        shaders.push(given.code) && device.createShaderModule(given);
      return overriding(device, { createShaderModule });
    }
    await s.init({ gpu: { requestAdapter: async () => overriding(adapter, { requestDevice }) } });
    await assertHolds(s.sum(await s.move(s.full([100], 2), 'webgpu')), [200]);
    assertEqual(
      shaders.some((code) => code.includes('subgroupShuffle')),
      adapter.features.has('subgroups'),
    );
  },

  async 'a product is right in every tile, and where it is too thin for tiles'(s) {
    const sizes = [
      [70, 37, 35],
      [132, 300, 12],
      [12, 20, 132],
      [40, 132, 1],
      [1, 130, 40],
      [3, 8200, 2],
    ];
    // The gradients are products with one side transposed.
    const withSlopes = (a, b, dy) => {
      const [da, db] = s.grad((x, y) => s.sum(s.mul(s.matmul(x, y), dy)))(a, b);
      return { product: s.matmul(a, b), da, db };
    };
    for (const [m, k, n] of sizes) {
      const shapes = [
        [2, m, k],
        [2, k, n],
        [2, m, n],
      ];
      await assertAsOnWasm(
        s,
        withSlopes,
        shapes.map((shape, salt) => whole(s, shape, { salt })),
      );
    }
    const bytes = [whole(s, [20, 300], { dtype: 'int8' }), whole(s, [300, 21], { dtype: 'int8' })];
    await assertAsOnWasm(s, (x, y) => s.matmul(x, y), bytes);
  },

  async 'in a tile, a zero cotangent gives 0 beside an infinity'(s) {
    const weights = filled(Float32Array, 20 * 24, (i) => (i % 24 === 17 ? Infinity : i % 5));
    const keeps = filled(Float32Array, 24, (i) => Number(i !== 17));
    const slope = (x, w) => s.grad((v) => s.sum(s.mul(s.matmul(v, w), keeps)))(x)[0];
    await assertAsOnWasm(s, slope, [whole(s, [30, 20]), s.tensor(weights, { shape: [20, 24] })]);
  },

  async 'a transposition moves elements of every width through its tiles'(s) {
    for (const dtype of ['uint8', 'float16', 'float32', 'int64']) {
      const x = whole(s, [36, 2, 45], { dtype, spread: 251 });
      await assertAsOnWasm(s, (t) => s.transpose(t), [x]);
    }
    await assertAsOnWasm(s, (t) => s.transpose(t), [whole(s, [33, 9], { dtype: 'uint8' })]);
  },

  async 'a search keeps the earliest of equal rows, through tiles, strips and long lists'(s) {
    const [table, queries] = [whole(s, [700, 20]), whole(s, [19, 20], { salt: 5 })];
    for (const k of [1, 10, 130, 300, 800]) {
      await assertAsOnWasm(s, (t, q) => s.nearest(t, q, k), [table, queries]);
    }
    await assertAsOnWasm(s, (t, q) => s.nearest(t, q, 9, { metric: 'l2' }), [table, queries], 1e-6);
    // With this many queries, a strip has several tiles. For half of them, every row is a new best.
    const line = s.reshape(s.cast(s.arange(300), 'float32'), [300, 1]);
    await assertAsOnWasm(s, (t, q) => s.nearest(t, q, 3), [line, whole(s, [4100, 1])]);
  },

  async 'a search takes every filter at once, with long lists, in a table of 4 bits'(s) {
    const rows = 900;
    const ids = (salt, ...shape) => s.sub(s.randomInt(shape, rows + 1, { seed: salt }), 1);
    const codes = whole(s, [rows, 4], { dtype: 'uint8', spread: 251 });
    const factors = [1, 2].map((salt) => whole(s, [rows], { salt }));
    const offsets = s.mul(s.arange(19), 300);
    const search = (x, scales, biases, queries, mask, among, excluded, starts) =>
      s.nearest({ codes: x, scales, biases, bits: 4 }, queries, 12, {
        mask,
        among: { ids: among, offsets: starts },
        exclude: excluded,
      });
    for (const excluded of [ids(1, 400), ids(2, 19, 400)]) {
      const filters = [s.less(ids(3, 19, rows), 700), ids(4, 6000), excluded, offsets];
      await assertAsOnWasm(s, search, [codes, ...factors, whole(s, [19, 8]), ...filters]);
    }
  },

  async 'a row of any magnitude among ordinary ones gets its own score'(s) {
    const table = whole(s, [200, 4], { spread: 1001 }).data();
    table.set([3e30, 4e30, 0, 0], 4 * 150);
    table.set([4e-30, 3e-30, 0, 0], 4 * 7);
    const inputs = [
      s.tensor(table, { shape: [200, 4] }),
      s.tensor([
        [3, 4, 0, 0],
        [0, 0, 0, 0],
      ]),
    ];
    for (const metric of ['cosine', 'l2']) {
      await assertAsOnWasm(s, (t, q) => s.nearest(t, q, 4, { metric }), inputs, 1e-6);
    }
  },
};
