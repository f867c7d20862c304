// Skipped indices, NaN, infinities and extreme magnitudes, as checks for on-any-device.js.

import * as strew from 'strew';
import { assertNear } from './on-any-device.js';

const { add, div, embeddingBag, exp, gather, gatherDot, gatherElements, gatherNd } = strew;
const { gatherReduce, grad, log, matmul, maximum, mul, nearest, pow, reshape } = strew;
const { segmentReduce, sqrt, sub, sum, where } = strew;

const ids = (...values) => Int32Array.from(values);
const skip = (fill) => ({ bounds: 'skip', fill });

export const FILLS = {
  async 'padding survives a mapping'({ put, run }) {
    const [map, table] = [await put(ids(2, 0, 1)), await put([[1], [10], [100]])];
    const bagsOf = (to, rows, bags) =>
      embeddingBag(rows, gather(to, reshape(bags, [2, 2]), skip(-1)), { bounds: 'skip' });
    await assertNear(run(bagsOf, map, table, ids(0, -1, 2, 1)), [100, 11]);
  },

  async 'every gather takes a fill'({ s, put, run }) {
    const x = await put([1, 2, 3, 4], { shape: [2, 2] });
    const codes = await put(Int8Array.of(1, 2, 3, 4), { shape: [2, 2] });
    const at = await put(ids(1, -1), { shape: [2, 1] });
    const flat = s.reshape(at, [2]);
    const lookups = [
      [(t, i) => gather(t, i, skip(7)), x, flat, [3, 4, 7, 7]],
      [(t, i) => gather(t, i, { ...skip(7), axis: 1 }), x, flat, [2, 7, 4, 7]],
      [(t, i) => gatherNd(t, i, skip(NaN)), x, at, [3, 4, NaN, NaN]],
      [(t, i) => gatherElements(t, i, skip(7)), x, at, [3, 7]],
      [(t, i) => gather({ codes: t, scales: 2 }, i, skip(7)), codes, flat, [6, 8, 7, 7]],
      [(t, i) => gatherDot(t, i, t, i, skip(-Infinity)), x, flat, [25, -Infinity]],
    ];
    for (const [lookUp, table, indices, expected] of lookups) {
      await assertNear(run(lookUp, table, indices), expected, lookUp);
      const doubled = (t, i) => mul(lookUp(t, i), 2);
      const twice = expected.map((value) => 2 * value);
      await assertNear(run(doubled, table, indices), twice, lookUp);
    }
  },

  async 'a fill is exact in every width'({ put, run }) {
    const fills = [
      ['bool', 1],
      ['int8', -128],
      ['uint16', 65535],
      ['float16', -2.5],
      ['uint32', 2 ** 32 - 1],
      ['int64', -(2n ** 62n) - 1n],
      ['uint64', 2n ** 64n - 2n],
    ];
    for (const [dtype, fill] of fills) {
      for (const width of [1, 2, 3, 16]) {
        const zeros = Array(width).fill(typeof fill === 'bigint' ? 0n : 0);
        const table = await put([zeros], { dtype });
        const rows = run((t, i) => gather(t, i, skip(fill)), table, ids(5, 0, -1));
        const values = [...(await rows.read())].map(String);
        const expected = [fill, 0, fill].flatMap((value) => Array(width).fill(`${value}`));
        if (`${values}` !== `${expected}`) throw new Error(`${dtype} gave ${values}`);
      }
    }
  },

  async 'sums count the fill, and gradients do not'({ put, run }) {
    const [x, at] = [await put([[1], [2]]), ids(1, -1, 0, 0)];
    const rows = (t, i) => gather(t, i, skip(10));
    const bags = (t, i) => sum(reshape(rows(t, i), [2, 2, 1]), { axes: 1 });
    await assertNear(run(bags, x, at), [12, 2]);
    const edges = (t, i) => segmentReduce(rows(t, i), [0, 0, 1, 1], 2);
    await assertNear(run(edges, x, at), [12, 2]);
    const slope = (t, i) => grad((v) => sum(pow(rows(v, i), 2)))(t)[0];
    await assertNear(run(slope, x, at), [4, 4]);
  },
};

const search = (metric, k) => (table, query) => Object.values(nearest(table, query, k, { metric }));

async function assertFound([values, indices], expectedValues, expectedIndices, what) {
  await assertNear(indices, expectedIndices, `${what}: indices`);
  await assertNear(values, expectedValues, `${what}: values`);
}

/** The table as floats, and quantised both ways. Its values must be exact in 4 and in 8 bits. */
async function formsOf(rows, { s, put }) {
  const forms = [await put(rows)];
  for (const bits of [8, 4]) {
    const { bits: _, ...members } = strew.quantize(rows, { bits });
    s.own(Object.values(members));
    for (const name in members) members[name] = await s.move(members[name], forms[0].device);
    forms.push({ ...members, bits });
  }
  return forms;
}

export const SEARCHES = {
  async 'a row or query with a NaN matches nothing'(tools) {
    const { put, run } = tools;
    const rows = [
      [1, 0],
      [NaN, 0],
      [0, 1],
    ];
    const tables = [...(await formsOf(rows, tools)), await put(rows, { dtype: 'float16' })];
    const queries = await put([1, 0, 0, NaN], { shape: [2, 2] });
    const scores = { dot: [1, 0], cosine: [1, 0], l2: [0, Math.SQRT2] };
    for (const table of tables) {
      for (const [metric, best] of Object.entries(scores)) {
        const none = Array(4).fill(metric === 'l2' ? Infinity : -Infinity);
        const found = run(search(metric, 3), table, queries);
        await assertFound(found, [best, none], [0, 2, -1, -1, -1, -1], metric);
      }
    }
  },

  async 'cosine and distance hold at any magnitude'(tools) {
    const { put, run } = tools;
    for (const size of [1e-34, 1e-22, 1e-13, 1e20, 1e37]) {
      const rows = [0, 0, -4, 0, 4, 4, 0, 4].map((value) => value * size);
      const nested = [0, 2, 4, 6].map((at) => rows.slice(at, at + 2));
      for (const table of await formsOf(nested, tools)) {
        const distances = [1, 3, Math.sqrt(17), 5].map((distance) => distance * size);
        const near = run(search('l2', 4), table, await put([0, 3 * size]));
        await assertFound(near, distances, [3, 0, 2, 1], `l2 at ${size}`);
        for (const other of [size, 1, 1 / size]) {
          const aligned = run(
            search('cosine', 4),
            table,
            await put(Float32Array.of(3 * other, 4 * other)),
          );
          const cosines = [1.4 * Math.SQRT1_2, 0.8, 0, -0.6];
          await assertFound(aligned, cosines, [2, 3, 0, 1], `cosine at ${size}`);
        }
      }
    }
  },

  async 'a plain query is float32 beside codes'(tools) {
    for (const table of await formsOf([[0, 1]], tools)) {
      const found = tools.run(search('dot', 1), table, [0.3, 0.1]);
      await assertFound(found, [0.1], [0], 'dot');
    }
  },

  async 'the gradients of cosine, distance and normalize hold at any magnitude'({ put, run }) {
    for (const size of [1e-20, 1e20]) {
      const [table, query] = [await put([[3 * size, 4 * size]]), await put([6 * size, 0])];
      const slopes = (metric) => (t, q) => grad((v) => sum(search(metric, 2)(v, q)[0]))(t)[0];
      await assertNear(run(slopes('l2'), table, query), [-0.6, 0.8]);
      await assertNear(run(slopes('cosine'), table, query), [0.128 / size, -0.096 / size]);
      const unit = (t) => strew.normalize(t, { epsilon: 0 });
      await assertNear(run(unit, table), [0.6, 0.8]);
      const first = (t) => grad((v) => sum(mul(unit(v), [1, 0])))(t)[0];
      await assertNear(run(first, table), [0.128 / size, -0.096 / size]);
    }
  },
};

const WILD = [NaN, Infinity, -Infinity];

/** The gradient of the sum of those results of `fn` that `keeps`, in its first argument. */
const maskedGradient =
  (fn) =>
  (keeps, x, ...rest) =>
    grad((v) => sum(where(keeps, fn(v, ...rest), 0)))(x)[0];

const four = (value) => Array(4).fill(value);

export const GRADIENTS = {
  async 'a self-loop that nothing flows back to gets 0'({ put, run }) {
    const lengths = (points) => {
      const d = sub(gather(points, [0, 1]), gather(points, [1, 1]));
      return sqrt(maximum(sum(mul(d, d), { axes: 1 }), 0));
    };
    const points = await put([3, 4, 0, 0], { shape: [2, 2] });
    const expected = [0.6, 0.8, -0.6, -0.8];
    await assertNear(run(maskedGradient(lengths), await put([true, false]), points), expected);
    const weighted = (p) => grad((v) => sum(mul(lengths(v), [1, 0])))(p)[0];
    await assertNear(run(weighted, points), expected);
  },

  async 'an element-wise branch that is not taken gets 0'({ put, run }) {
    const x = await put([1, 0, -1, 1000, 1e-30, ...WILD]);
    const keeps = await put([true, ...Array(7).fill(false)]);
    const slopesAtOne = [
      [sqrt, 0.5],
      [log, 1],
      [exp, Math.E],
      [(v) => div(1, v), -1],
      [(v) => div(1, sqrt(v)), -0.5],
      [(v) => div(v, sub(2, v)), 2],
      [(v) => pow(v, -0.5), -0.5],
      [(v) => pow(v, v), 1],
      [(v) => mul(v, v), 2],
      [strew.sigmoid, 0.19661193],
      [strew.logSigmoid, 0.26894142],
      [strew.tanh, 0.41997434],
    ];
    for (const [fn, slope] of slopesAtOne)
      await assertNear(run(maskedGradient(fn), keeps, x), [slope, Array(7).fill(0)], fn);
    const second = (k, v) => grad((u) => sum(maskedGradient(sqrt)(k, u)))(v)[0];
    await assertNear(run(second, keeps, x), [-0.25, Array(7).fill(0)]);
  },

  async 'a row that is masked out gets 0'({ put, run }) {
    const keeps = await put([[true], [false]]);
    const rowwise = [
      strew.softmax,
      strew.logSoftmax,
      strew.normalize,
      (v) => strew.max(v, { axes: 1, keepDims: true }),
      (v) => strew.segmentSoftmax(v, [0, 1], 2),
      ...['max', 'prod'].flatMap((reduce) => [
        (v) => segmentReduce(v, [0, 1], 2, { reduce }),
        (v) => gatherReduce(v, [0, 1, 1], [0, 1, 1], 2, { reduce }),
      ]),
    ];
    for (const fn of rowwise) {
      const slopes = maskedGradient(fn);
      const tame = run(slopes, keeps, await put([1, 2, 3, 4], { shape: [2, 2] }));
      const expected = [...(await tame.read())].slice(0, 2);
      for (const wild of WILD) {
        const x = await put([1, 2, wild, wild], { shape: [2, 2] });
        await assertNear(run(slopes, keeps, x), [expected, 0, 0], `${fn} at ${wild}`);
      }
    }
  },

  async 'a masked row adds nothing to the gradient of what it is multiplied by'({ put, run }) {
    const [keeps, flat] = [await put([[true], [false]]), await put([true, false])];
    const [row, pair] = [await put([four(1)]), await put([1, 1])];
    for (const wild of WILD) {
      const x = await put([[1, 2, 3, 4], four(wild)]);
      const weights = await put([2, wild]);
      const dots = (v, t) => sum(mul(gather(v, [0, 0]), gather(t, [0, 1])), { axes: 1 });
      const messages = (t, w) =>
        segmentReduce(mul(gather(t, [0, 1]), reshape(w, [2, 1])), [0, 1], 2);
      const bags = (t, w) => gatherReduce(t, [0, 0], [0, 1], 2, { weights: w });
      const products = [
        [(v, t) => matmul(t, reshape(v, [4, 1])), keeps, row, x, [1, 2, 3, 4]],
        [(v, t) => matmul(v, strew.transpose(t)), flat, row, x, [1, 2, 3, 4]],
        [(v, t) => gatherDot(v, [0, 0], t, [0, 1]), flat, row, x, [1, 2, 3, 4]],
        [dots, flat, row, x, [1, 2, 3, 4]],
        [(v, t) => add(dots(v, t), dots(v, t)), flat, row, x, [2, 4, 6, 8]],
        [(w, t) => gatherReduce(t, [0, 1], [0, 1], 2, { weights: w }), keeps, pair, x, [10, 0]],
        [(w, t) => messages(t, w), keeps, pair, x, [10, 0]],
        [(w, t) => mul(t, reshape(w, [2, 1])), keeps, pair, x, [10, 0]],
        [messages, keeps, x, weights, [four(2), four(0)]],
        [bags, keeps, row, weights, four(2)],
      ];
      for (const [fn, mask, variable, other, expected] of products)
        await assertNear(run(maskedGradient(fn), mask, variable, other), expected, `${fn}`);
    }
  },

  async 'what lost to an extreme, or was replaced or skipped, gets 0 of an infinity'({ put, run }) {
    const x = await put([-1, 0]);
    const choices = [
      strew.max,
      (v) => maximum(v, -0.5),
      (v) => gather(v, [1, -1], { bounds: 'skip' }),
      ...['max', 'replace'].flatMap((reduce) => [
        (v) => segmentReduce(v, [0, 0], 1, { reduce }),
        (v) => gatherReduce(v, [0, 1], [0, 0], 1, { reduce }),
      ]),
    ];
    for (const choose of choices) {
      const slopes = (v) => grad((u) => sum(sqrt(choose(u))))(v)[0];
      await assertNear(run(slopes, x), [0, Infinity], choose);
    }
  },

  async 'NaN and infinities that do flow back still show'({ put, run }) {
    const keeps = await put([true, true, false]);
    await assertNear(run(maskedGradient(sqrt), keeps, await put([0, -1, 0])), [Infinity, NaN, 0]);
    const slopes = (v) => grad(strew.max)(v)[0];
    await assertNear(run(slopes, await put([1, NaN])), [NaN, NaN]);
    const x = await put([
      [Infinity, Infinity, NaN, -Infinity, 1],
      [1, -Infinity, 1, 1, 1],
      [NaN, NaN, NaN, NaN, NaN],
    ]);
    const [row, expected] = [await put([[1, 1, 1, 1, 1]]), [Infinity, NaN, NaN, -Infinity, 2]];
    const products = [
      (v, t) => matmul(t, reshape(v, [5])),
      (v, t) => gatherDot(v, [0, 0, 0], t, [0, 1, 2]),
    ];
    for (const fn of products)
      await assertNear(run(maskedGradient(fn), keeps, row, x), expected, fn);
    const edges = (v, w) => gatherReduce(v, [0, 1, 1], [0, 1, 2], 3, { weights: w });
    const weights = await put([-Infinity, 2, NaN]);
    const found = run(maskedGradient(edges), keeps, await put([1, 1]), weights);
    await assertNear(found, [-Infinity, 2]);
  },

  async 'a factor of a product gets the others, whatever the whole product is'({ put, run }) {
    const cases = [
      [1e-30, 1e-30],
      [1e30, -1e30],
      [1e-37, 1e-37],
      [3e38, 3e38],
      [1e-20, 1e-15, 1e-15],
      [1e-30, 0, 1e-5],
      [0, 0, 3],
      [2, Infinity],
      [-2, Infinity, -Infinity],
      [0, Infinity, 2],
      [NaN, 3],
    ];
    for (const factors of cases) {
      const others = factors.map((_, at) => factors.toSpliced(at, 1).reduce((a, b) => a * b));
      const [all, zeros] = [factors.map((_, at) => at), factors.map(() => 0)];
      const reduce = 'prod';
      const products = [
        (v) => gatherReduce(v, all, zeros, 1, { reduce }),
        (v) => embeddingBag(v, [all], { reduce }),
        (weights, one) => gatherReduce(one, zeros, zeros, 1, { reduce, weights }),
        (v) => segmentReduce(gather(v, all), zeros, 1, { reduce }),
      ];
      for (const product of products) {
        const slopes = (v, one) => grad((u) => sum(product(u, one)))(v)[0];
        const found = run(slopes, await put(factors), await put([1]));
        await assertNear(found, others, `${product} at ${factors}`);
      }
    }
  },
};
