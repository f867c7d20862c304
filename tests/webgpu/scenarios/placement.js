import { DTYPES } from '../../reference/dtypes.js';
import { assertEqual, assertFails, assertHolds, errorOf, filled, scrambled } from './harness.js';

const table = [
  [1, 2],
  [3, 4],
  [5, 6],
];

/** Each takes the library, a variable of the shape of `table`, and plain values. */
const WITH_PLAIN_VALUES = [
  (s, x) => s.div(1, s.mul(x, [2, 4])),
  (s, x) => s.maximum(x, [3, 3]),
  (s, x) => s.where([true, false], x, 7),
  (s, x) => s.matmul(x, [1, -2]),
  (s, x) => s.concat([x, [[8, 9]]]),
  (s, x) => s.gatherReduce(x, [0, 2, 2], [1, 1, 0], 2, { weights: [2, 3, 4], reduce: 'max' }),
  (s, x) => s.embeddingBag(table, [0, 1, 2, 2, 1, 1], bagsWeightedBy(s.reshape(x, [6]))),
  ...['replace', 'prod', 'max', 'mean'].flatMap((reduce) => [
    (s, x) => s.scatter(x, [0, 0, 2], table, { reduce }),
    (s, x) => s.scatter(table, [0, 0, 2], x, { reduce }),
  ]),
];

const bagsWeightedBy = (weights) => ({ weights, offsets: [0, 2], reduce: 'mean' });

export const placement = {
  async 'a tensor moves both ways, and the original stays valid'(s) {
    const host = s.tensor(table);
    const moved = await s.move(host, 'webgpu');
    const again = await s.move(moved, 'webgpu');
    const back = await s.move(moved, 'wasm');
    assertEqual([host, moved, again, back].map((t) => t.device).join(), 'wasm,webgpu,webgpu,wasm');
    moved.dispose();
    for (const t of [host, again, back]) await assertHolds(t, table.flat());
    assertEqual([again.shape, again.dtype], [[3, 2], 'float32']);
    assertEqual(typeof s.info().webgpu.isFallbackAdapter, 'boolean');
  },

  async 'a move or a read has the values from when it began'(s) {
    const host = s.tensor([1, 2, 3]);
    const moving = s.move(host, 'webgpu');
    s.scatterInPlace(host, [0], [9]);
    host.dispose();
    const x = await moving;
    const reading = s.move(x, 'wasm');
    const staying = s.move(x, 'webgpu');
    s.scatterInPlace(x, [1], [9]);
    x.dispose();
    await assertHolds(await reading, [1, 2, 3]);
    await assertHolds(await staying, [1, 2, 3]);
  },

  async 'gathers keep every bit of every dtype, at any row width'(s) {
    const ids = filled(Int32Array, 37, (i) => scrambled(i, 11));
    for (const dtype of DTYPES) {
      for (const width of [1, 2, 3, 4, 8, 16]) {
        const values = filled(Int32Array, 11 * width, (i) => scrambled(i, 2 ** 20) * (i % 3) - i);
        const host = s.reshape(s.cast(values, dtype), [11, width]);
        const picked = s.reshape(s.gather(await s.move(host, 'webgpu'), ids), [-1]);
        await assertHolds(picked, s.gather(host, ids).data());
      }
    }
  },

  async 'gathers and replacing keep NaN payloads, subnormals and -0'(s) {
    const bits = Uint32Array.of(0x7fc12345, 0xffc00001, 1, 0x807fffff, 0x80000000);
    const x = await s.put(new Float32Array(bits.buffer));
    const order = [4, 3, 2, 1, 0];
    for (const moved of [s.gather(x, order), s.scatter(x, order, x)]) {
      assertEqual(new Uint32Array((await moved.read()).buffer), bits.toReversed());
    }
  },

  async 'values on the GPU cannot be had at once'(s) {
    const x = await s.put([7]);
    for (const member of ['data', 'toArray', 'item']) {
      await assertFails(() => x[member](), 'device', member, 'read()');
    }
    assertEqual(String(x), 'tensor(<on webgpu>, shape=[1], dtype=float32)');
  },

  async 'data on two devices is an error that says what to move'(s) {
    const [x, ids, host] = [await s.put(table), await s.put(Int32Array.of(1)), s.tensor(table)];
    await assertFails(() => s.add(x, host), 'device', 'add: y is on wasm', "to('webgpu')");
    await assertFails(() => s.gather(host, ids), 'device', 'gather: x is on wasm');
    await assertFails(() => s.scatterInPlace(host, [0, 1, 2], x), 'device', 'x is on wasm');
    await s.useDevice();
    const other = await s.put(table);
    await assertFails(() => s.add(x, other), 'device', 'y is on another GPU device');
    await assertHolds(s.sub(await s.move(x, 'webgpu'), other), () => 0);
  },

  async 'a dtype with no kernel is an error that says what to move'(s) {
    const wide = await s.put([1, 2], { dtype: 'float64' });
    await assertFails(() => s.add(wide, 1), 'device', 'x has dtype float64', "to('wasm')");
    await assertFails(
      () => s.scatterInPlace(wide, [0], [1]),
      'device',
      'scatterInPlace',
      'float64',
    );
    const [signed, unsigned] = [await s.put(Int32Array.of(-1)), await s.put(Uint32Array.of(1))];
    await assertFails(() => s.add(signed, unsigned), 'device', 'int64');
    await assertHolds(s.less(signed, unsigned), [1]);
    await assertFails(() => s.cast(signed, 'int8'), 'device', 'int8');
  },

  async 'a wrong call has the message that it has on wasm'(s) {
    const calls = [
      (x) => s.gather(x, [0, 7]),
      (x) => s.gather(x, [0.5]),
      (x) => s.gatherNd(x, [[0, -1]]),
      (x) => s.gatherReduce(x, [0], [5], 2),
      (x) => s.embeddingBag(x, [0, 1], { offsets: [0, 3] }),
      (x) => s.scatterInPlace(x, [3], [[1, 1]]),
      (x) => s.add(x, [1, 2, 3]),
      (x) => s.div(s.cast(x, 'int32'), Int32Array.of(1, 0), { rounding: 'trunc' }),
      (x) => s.reshape(x, [4]),
    ];
    const x = await s.put(table);
    for (const call of calls) {
      const { code, message } = await errorOf(() => call(s.tensor(table)));
      await assertFails(() => void call(x), code, message);
    }
    await assertHolds(x, table.flat());
  },

  async 'plain values join ops and their gradients'(s) {
    const [host, moved] = [s.tensor(table), await s.put(table)];
    for (const fn of WITH_PLAIN_VALUES) {
      const gradientAt = (at) => s.own(s.grad((x) => s.sum(fn(s, x)))(at))[0];
      const [actual, expected] = [gradientAt(moved), gradientAt(host).data()];
      const errors = (await actual.read()).filter((v, i) => !(Math.abs(v - expected[i]) < 1e-5));
      assertEqual([`${fn}`, actual.device, errors.length], [`${fn}`, 'webgpu', 0]);
    }
  },

  async 'a plain argument of grad joins GPU tensors'(s) {
    const loss = (x, y) => s.sum(s.mul(x, y));
    const [dx, dy] = s.own(s.grad(loss)(await s.put([1, 2]), [3, 4]));
    await assertHolds(dx, [3, 4]);
    await assertHolds(dy, [1, 2]);
  },

  async 'embeddingBag reads a float16 table'(s) {
    const half = await s.put(table, { dtype: 'float16' });
    const bags = s.embeddingBag(half, [0, 2, 1], { offsets: [0, 2, 2], reduce: 'mean' });
    assertEqual(bags.dtype, 'float16');
    await assertHolds(bags, [3, 4, 0, 0, 3, 4]);
  },
};
