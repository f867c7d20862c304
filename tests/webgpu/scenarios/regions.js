// Regions as WGSL kernels. Their inputs are small whole numbers, so results are those of wasm exactly.
import { assertAsOnWasm, placesOf, useCounting, whole } from './compiling.js';
import { assertEqual, assertFails, assertHolds, errorOf, filled, scrambled } from './harness.js';

const idsBelow = (s, limit, seed, ...shape) =>
  s.cast(s.floor(s.mul(s.random(shape, { seed }), limit)), 'int32');
const columnsOf = (s, x, first, end) => s.slice(x, [0, first], [x.shape[0], end]);
const alongRows = { axes: -1, keepDims: true };

async function assertOneKernel(s, counts, fn, tensors) {
  counts.dispatches = 0;
  const places = await assertAsOnWasm(s, fn, tensors);
  assertEqual([places, counts.dispatches], [['fused webgpu'], 1]);
}

async function assertClose(actual, expected) {
  const [values, wanted] = [await actual.read(), await expected.read()];
  assertEqual([actual.dtype, values.length], [expected.dtype, wanted.length]);
  values.forEach((value, at) => {
    const isClose = Math.abs(value - wanted[at]) <= 1e-5 * Math.abs(wanted[at]) + 1e-7;
    if (!isClose) assertEqual([at, `${value}`], [at, `${wanted[at]}`]);
  });
}

/** Steps from and to `[rows, any width]`. `draw(n)` gives a number below n, and `other` a second value. */
const STEPS = [
  (s, x, { other }) => s.sub(x, s.max(other, alongRows)),
  (s, x) => s.minimum(x, s.arange(x.shape[1], { dtype: 'float32' })),
  (s, x, { other }) => (x.shape[1] + other.shape[1] > 80 ? x : s.concat([x, other], { axis: 1 })),
  (s, x, { draw }) => columnsOf(s, x, draw(x.shape[1]), x.shape[1]),
  (s, x, { draw }) => columnsOf(s, x, 0, 1 + draw(x.shape[1])),
  (s, x) => s.add(x, s.sum(s.clip(x, -9, 9), alongRows)),
  (s, x) => s.where(s.greater(x, s.min(x, alongRows)), x, 3),
  (s, x, { table, draw }) => s.gather(table[draw(2)], s.argmax(x), { bounds: 'skip', fill: 2 }),
  (s, x, { table }) =>
    s.gather(table[0], s.cast(s.sum(x, { axes: 1 }), 'int32'), { bounds: 'edge' }),
  (s, x, { picks }) => s.gather(x, picks, { axis: 1, bounds: 'clamp' }),
  (s, x, { other }) => {
    const [a, b] = [columnsOf(s, x, 0, 1), s.clip(other, -3, 3)];
    const pairs = s.add(
      s.reshape(s.concat([a, a], { axis: 1 }), [-1, 2, 1]),
      s.reshape(b, [b.shape[0], 1, -1]),
    );
    return s.sum(pairs, { axes: 1 });
  },
];

export const regions = {
  async 'gathers, columns, joins and row sums are one dispatch, at any width'(s) {
    const counts = await useCounting(s);
    function pulls(points, from, to) {
      const offsets = s.sub(s.gather(points, from), s.gather(points, to));
      const squares = s.sum(s.mul(offsets, offsets), alongRows);
      const turned = s.concat([columnsOf(s, offsets, 1, 2), offsets], { axis: 1 });
      return [s.mul(turned, squares), squares];
    }
    for (const width of [3, 8, 67, 300]) {
      const ends = [1, 2].map((seed) => idsBelow(s, 11, seed, 70 + width));
      await assertOneKernel(s, counts, pulls, [whole(s, 0, 11, width), ...ends]);
    }
  },

  async 'the nearest centre of each of many points is one dispatch'(s) {
    const counts = await useCounting(s);
    function nearestCentres(points, centres) {
      const offsets = s.sub(s.reshape(points, [-1, 1, 16]), centres);
      return [s.argmax(s.neg(s.sum(s.mul(offsets, offsets), { axes: -1 })))];
    }
    await assertOneKernel(s, counts, nearestCentres, [whole(s, 0, 3001, 16), whole(s, 1, 16, 16)]);
  },

  async 'every kind of gather joins a region, by indices that it computes too'(s) {
    const counts = await useCounting(s);
    const [x, pairs] = [whole(s, 0, 6, 5, 4), idsBelow(s, 5, 1, 7, 2)];
    const gathers = (x, pairs, few) => [
      s.add(s.gatherNd(x, s.sub(pairs, 2), { bounds: 'fromEnd' }), 1),
      s.neg(s.gather(x, few, { axis: 1, bounds: 'skip', fill: 7 })),
    ];
    const few = s.tensor(BigInt64Array.of(4n, -1n, 2n ** 33n));
    await assertAsOnWasm(s, gathers, [x, pairs, few]);
    assertEqual(counts.dispatches, 2);
    const elements = (x, ids) => [s.neg(s.gatherElements(x, ids, { axis: 1 }))];
    await assertOneKernel(s, counts, elements, [x, s.cast(idsBelow(s, 5, 2, 6, 3, 4), 'uint8')]);
  },

  async 'random programs give what they give on wasm'(s) {
    for (let seed = 0; seed < 8; seed++) {
      const rows = [1, 5, 131, 600][seed % 4];
      function fn(a, b, narrow, wide, picks) {
        let turn = 1000 * seed;
        const draw = (limit) => scrambled(turn++, limit);
        const values = [a, b];
        while (values.length < 9) {
          const [x, other] = [values.at(-1 - draw(2)), values[draw(values.length)]];
          values.push(
            STEPS[draw(STEPS.length)](s, x, { other, draw, picks, table: [narrow, wide] }),
          );
        }
        return values.slice(-2).map((x) => s.add(x, 0));
      }
      const inputs = [2 + seed, 4 * (1 + seed)].map((width) => whole(s, seed, rows, width));
      const tables = [3, 36].map((width) => whole(s, seed, 5, width));
      await assertAsOnWasm(s, fn, [...inputs, ...tables, idsBelow(s, 9, seed, 4)]);
    }
  },

  async 'functions and reductions give what eager calls give, for each dtype'(s) {
    const floats = await s.put([[-2.5, 0.25, 3, 7.5, 1]]);
    const ints = await s.put(Int32Array.of(-7, 2 ** 24 + 1, 3, 9, 1), { shape: [1, 5] });
    const ofFloats = (x) => [
      ...['exp', 'abs', 'floor', 'round', 'relu', 'sigmoid', 'logSigmoid', 'tanh', 'leakyRelu'].map(
        (op) => s[op](x),
      ),
      ...['softmax', 'logSoftmax', 'normalize'].map((op) => s[op](x)),
      ...['log', 'sqrt'].map((op) => s[op](s.abs(x))),
      ...[s.pow(x, 3), s.floorDiv(x, 2), s.div(x, 2, { rounding: 'trunc' }), s.mean(x, alongRows)],
    ];
    const ofBoth = (x, n) => [
      ...['less', 'greaterEqual', 'equal', 'notEqual', 'div', 'maximum'].map((op) => s[op](n, x)),
      ...[s.equal(n, s.cast(n, 'float32')), s.div(n, s.abs(n)), s.floorDiv(n, 2), s.neg(n)],
      ...[s.mod(n, 4), s.mod(x, 2), s.isNaN(x), s.sin(x), s.cos(n), s.atan2(x, n)],
      ...[s.relu(n), s.clip(n, 0, 5), s.mean(n, alongRows), s.sum(s.less(n, 4), alongRows)],
    ];
    for (const parts of [ofFloats, ofBoth]) {
      const fn = (x, n) =>
        s.concat(
          parts(x, n).map((y) => s.cast(y, 'float32')),
          { axis: 1 },
        );
      const f = s.compile(fn);
      await assertClose(s.own(f(floats, ints)), fn(floats, ints));
      f.dispose();
    }
  },

  async 'a norm beside other steps holds at any magnitude'(s) {
    const x = await s.put([3e30, 4e30, 3e-30, 4e-30], { shape: [2, 2] });
    const f = s.compile((x) => s.div(s.norm(s.neg(x)), [1e30, 1e-30]));
    await assertClose(s.own(f(x)), s.tensor([5, 5]));
    f.dispose();
  },

  async 'a gather and a slice keep every bit, in any narrow dtype'(s) {
    const words = filled(
      Uint32Array,
      24,
      (i) => [0x7fc12345, 1, 0x80000000, 0xfe017d01][i % 4] + i,
    );
    const ids = await s.put(Int32Array.of(1, 0, 1));
    const fn = (x, ids) => columnsOf(s, s.gather(x, ids), 1, 6);
    for (const dtype of ['float32', 'uint16', 'int8']) {
      const Type = { float32: Float32Array, uint16: Uint16Array, int8: Int8Array }[dtype];
      const x = await s.put(new Type(words.buffer), { shape: [2, 48 / Type.BYTES_PER_ELEMENT] });
      const f = s.compile(fn);
      const results = [s.own(f(x, ids)), fn(x, ids)];
      const [actual, expected] = await Promise.all(results.map((y) => y.read()));
      assertEqual(new Uint8Array(actual.buffer), new Uint8Array(expected.buffer));
      assertEqual(placesOf(f), ['fused webgpu']);
      f.dispose();
    }
  },

  async 'the first bad index is named as the eager call names it'(s) {
    const host = whole(s, 0, 3, 2);
    const x = await s.move(host, 'webgpu');
    const late = filled(Int32Array, 70_000, (i) => (i < 69_000 ? i % 3 : -i));
    for (const [values, fn] of [
      [late, (x, ids) => s.neg(s.gather(x, ids))],
      [BigInt64Array.of(0n, -(2n ** 40n) - 5n, 7n), (x, ids) => s.neg(s.gather(x, ids))],
      [Int32Array.of(0, 0, 1, 1), (x, ids) => s.gatherNd(x, s.reshape(s.add(ids, 1), [2, 2]))],
      // Nothing reads the row of the bad one.
      [Int8Array.of(0, -1), (x, ids) => columnsOf(s, s.gather(x, ids, { axis: 1 }), 0, 1)],
    ]) {
      const ids = s.tensor(values);
      const { code, message } = await errorOf(() => fn(host, ids));
      const f = s.compile(fn);
      const result = s.own(f(x, await s.move(ids, 'webgpu')));
      assertEqual(placesOf(f), ['fused webgpu']);
      await assertFails(() => result.read(), code, message);
      await assertFails(() => f(x, ids), code, message);
      f.dispose();
    }
  },

  async 'a bad index spoils only the results that are computed from it'(s) {
    const x = await s.put([1, 2, 3]);
    const f = s.compile((weights, good, bad) => {
      const sound = s.mul(s.gather(x, good), weights);
      return [sound, s.add(sound, s.gather(x, bad))];
    });
    const ids = await Promise.all([2, 3].map((last) => s.put(Int32Array.of(0, last))));
    const [sound, spoiled] = s.own(f(await s.put([10, 10]), ...ids));
    assertEqual(placesOf(f), ['fused webgpu']);
    const tables = [await s.put([0, 0]), await s.put([0, 0])];
    s.scatterInPlace(tables[0], [0, 1], sound);
    s.scatterInPlace(tables[1], [0, 1], spoiled);
    await assertHolds(tables[0], [10, 30]);
    for (const failing of [spoiled, tables[1]]) {
      await assertFails(() => failing.read(), 'index', 'gather: indices[1] is 3');
    }
    await assertHolds(tables[1], [0, 0]);
    f.dispose();
  },

  async 'a long chain of shuffled columns prints in proportion to its length'(s) {
    let longest = 0;
    await s.useDevice((device) => ({
      createShaderModule(descriptor) {
        longest = Math.max(longest, descriptor.code.length);
        return device.createShaderModule(descriptor);
      },
    }));
    function fn(x) {
      for (let turn = 0; turn < 10; turn++) {
        const [a, b] = [columnsOf(s, x, 0, 1), columnsOf(s, x, 1, 2)];
        x = s.concat([s.add(a, b), s.sub(a, b)], { axis: 1 });
      }
      return [x];
    }
    await assertAsOnWasm(s, fn, [whole(s, 0, 700, 2)]);
    assertEqual(longest < 60_000, true);
  },

  async 'rows that a workgroup cannot hold are computed in parts'(s) {
    const counts = await useCounting(s);
    function fn(x) {
      const y = s.mul(x, x);
      const [a, b, c] = [0, 1, 2].map((first) => columnsOf(s, y, first, first + 2000));
      return [s.add(s.add(a, b), c)];
    }
    const places = await assertAsOnWasm(s, fn, [whole(s, 0, 3, 2002)]);
    assertEqual([places, counts.dispatches], [['fused webgpu'], 2]);
  },
};
