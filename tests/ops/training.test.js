// What the property tests cannot show of the ops for training: extremes, kinks, errors, statistics.
import * as strew from 'strew';
import { threefry } from '../reference/random.js';
import { seededRandom } from '../support/draw.js';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';

const { abs, cast, clip, dropout, grad, leakyRelu, logSigmoid, mean, mul, normalize, pow } = strew;
const { random, randomInt, randomNormal, round, sum, tensor } = strew;

beforeAll(() => strew.init());

const doubles = (values) => tensor(values, { dtype: 'float64' });
const slopes = (op, ...args) =>
  grad((...given) => sum(op(...given)))(...args).map((t) => t.toArray());

/** Expects each value within `tolerance` of the expected one, relative to that one's size. */
function expectNear(actual, expected, tolerance) {
  const isNear = (value, i) =>
    value === expected[i] || Math.abs(value / expected[i] - 1) <= tolerance;
  expect(Array.from(actual, (value, i) => (isNear(value, i) ? expected[i] : value))).toEqual(
    expected,
  );
}

test('round takes a half to the even side', () => {
  expectTensor(round([0.5, 1.5, 2.5, -0.5, -3.5, 8388609]), [0, 2, 2, -0, -4, 8388609]);
});

test('abs, leakyRelu and clip have the gradients of PyTorch at their kinks', () => {
  expect(slopes(abs, [-2, 0, 3])).toEqual([[-1, 0, 1]]);
  expect(slopes((x) => leakyRelu(x, { slope: 0.25 }), [-2, 0, 3])).toEqual([[0.25, 0.25, 1]]);
  expect(slopes(clip, [-3, -2, -1, 0, 2, 5], -1, 2)).toEqual([[0, 0, 1, 1, 1, 0], 2, 1]);
  expect(slopes(clip, [0, 5], 3, 1)).toEqual([[0, 0], 0, 2]);
  expectError(() => leakyRelu([1], { slope: NaN }), 'argument', 'slope');
});

test.each([
  ['float32', 3e-7, [-1e30, -200, -20, -1e-3, 0, 3, 20, 80]],
  ['float64', 1e-15, [-1e300, -800, -20, -0.5, 0, 3, 40, 700]],
])('logSigmoid keeps the digits of %s at both ends', (dtype, tolerance, values) => {
  const x = tensor(values, { dtype });
  const exact = (value) => Math.min(value, 0) - Math.log1p(Math.exp(-Math.abs(value)));
  expectNear(logSigmoid(x).data(), x.toArray().map(exact), tolerance);
  expectNear(
    slopes(logSigmoid, x)[0],
    x.toArray().map((value) => 1 / (1 + Math.exp(value))),
    tolerance,
  );
  expectTensor(logSigmoid([-Infinity, NaN]), [-Infinity, NaN]);
});

describe('pow', () => {
  test('is exact where the power is a float', () => {
    for (const base of [2, 3, 5, 7, 10, 11, -3, 1.5]) {
      const exponents = Array.from({ length: 16 }, (_, i) => i);
      const powers = exponents.map((count) =>
        Array(count)
          .fill(base)
          .reduce((a, b) => a * b, 1),
      );
      expectTensor(pow(doubles(base), exponents), powers);
    }
    expectTensor(pow(doubles([4, 9, 81, 1e10]), 0.5), [2, 3, 9, 1e5]);
    expectTensor(pow(doubles(2), [-1074, 1023, 1024, -1076]), [5e-324, 2 ** 1023, Infinity, 0]);
  });

  test('is accurate over the whole range of float64', () => {
    const next = seededRandom(1);
    const draws = [
      () => 10 ** (620 * next() - 320),
      () => 3 * next(),
      () => 1 + (next() - 0.5) * 1e-9,
    ];
    const bases = Array.from({ length: 3000 }, (_, i) => draws[i % 3]());
    const exponents = bases.map((base) => ((2 * next() - 1) * 700) / Math.log(base));
    const expected = bases.map((base, i) => base ** exponents[i]);
    expectNear(pow(doubles(bases), exponents).data(), expected, 1e-14);
  });

  test('has finite gradients at 0 wherever the true ones are', () => {
    expect(slopes(pow, [0, 0, 0, 0], [0, 1, 2, 2.5])).toEqual([
      [0, 1, 0, 0],
      [0, 0, 0, 0],
    ]);
    expect(slopes((x) => pow(x, 3), [-2])).toEqual([[12]]);
    expect(slopes((x) => grad((t) => sum(pow(t, 2)))(x)[0], [0, -3])).toEqual([[2, 2]]);
  });

  test('refuses a negative power of integers', () => {
    expectError(() => pow(Int32Array.of(2), -1), 'argument', /^pow: y holds -1/);
    expectTensor(pow(Int32Array.of(4), -0.5), [0.5], 'float32');
  });
});

describe('normalize', () => {
  test.each([
    ['float16', 1e4, 1e-3],
    ['float32', 2 ** 125, 2e-7],
    ['float32', 2 ** -100, 2e-7],
    ['float64', 2 ** 1000, 1e-15],
    ['float64', 2 ** -1000, 1e-15],
  ])('does not lose the squares of %s near %d', (dtype, scale, tolerance) => {
    for (const [axis, shape] of [
      [1, [2, 2]],
      [0, [2, 2]],
    ]) {
      const values = axis === 1 ? [3, 4, 3, 4] : [3, 3, 4, 4];
      const x = tensor(
        values.map((value) => value * scale),
        { dtype, shape },
      );
      expectNear(
        normalize(x, { axis, epsilon: 0 }).data(),
        values.map((value) => value / 5),
        tolerance,
      );
    }
  });

  test.each(['float16', 'float32', 'float64'])('gives no NaN at a zero row of %s', (dtype) => {
    const x = strew.zeros([2, 3], { dtype });
    for (const options of [{}, { epsilon: 0 }, { axis: 0, epsilon: 0 }]) {
      expectTensor(normalize(x, options), x.toArray(), dtype);
      const [slope] = slopes((t) => mul(normalize(t, options), cast([1, 0, -1], dtype)), x);
      expect(slope[0].map(Math.sign)).toEqual([1, 0, -1]);
    }
  });

  test('refuses a negative epsilon', () => {
    expectError(() => normalize([1], { epsilon: -1 }), 'argument', 'epsilon');
  });
});

describe('random values', () => {
  const COUNT = 200_000;
  const moment = (x, power) => mean(pow(cast(x, 'float64'), power)).item();
  /** Within five standard errors of a mean over COUNT values of this `variance`. */
  const expectMean = (actual, expected, variance) =>
    expect(Math.abs(actual - expected)).toBeLessThan(5 * Math.sqrt(variance / COUNT));

  test('come from Threefry, by the known answers of Random123', () => {
    expect(threefry([0, 0], [0, 0])).toEqual([0x6b200159, 0x99ba4efe]);
    expect(threefry([0x13198a2e, 0x03707344], [0x243f6a88, 0x85a308d3])).toEqual([
      0xc4923a9c, 0x483df7a0,
    ]);
    expectTensor(random([2], { seed: 0 }), [0x6b2001 / 2 ** 24, 0x99ba4e / 2 ** 24]);
  });

  test('have the moments of their distributions', () => {
    const uniform = random([COUNT], { seed: 1 });
    expectMean(moment(uniform, 1), 1 / 2, 1 / 12);
    expectMean(moment(uniform, 2), 1 / 3, 4 / 45);
    const normal = randomNormal([COUNT], { seed: 1 });
    for (const [power, expected, variance] of [
      [1, 0, 1],
      [2, 1, 2],
      [3, 0, 15],
      [4, 3, 96],
    ]) {
      expectMean(moment(normal, power), expected, variance);
    }
    // A remainder of 32 bits would favour the low values here.
    const high = 3 * 2 ** 29;
    expectMean(moment(randomInt([COUNT], high, { seed: 1 }), 1) / high, 1 / 2, 1 / 12);
    expectMean(moment(dropout(strew.full([COUNT], 1), 0.2, { seed: 1 }), 1), 1, 1 / 4);
  });

  test('are unrelated between seeds, and between ops with one seed', () => {
    const centred = (seed) => strew.sub(random([COUNT], { seed }), 0.5);
    for (const other of [2, 1 + 2 ** 32])
      expectMean(moment(mul(centred(1), centred(other)), 1), 0, 1 / 144);
    expectMean(moment(dropout(centred(1), 0.5, { seed: 1 }), 1), 0, 1 / 6);
  });

  test('depend on the value of the seed and on the position alone', () => {
    const expected = random([1500], { seed: -3 }).data();
    for (const seed of [-3n, [-3], Int8Array.of(-3), tensor(-3n)]) {
      expect(random([7, 100], { seed }).data()).toEqual(expected.subarray(0, 700));
    }
  });

  test('follow a seed that changes between calls of a compiled function', () => {
    const draws = (x, seed) => [
      randomInt([5], 100, { seed }),
      grad((t) => sum(dropout(t, 0.5, { seed })))(x)[0],
    ];
    expectNoLeak(() => {
      const compiled = strew.compile(draws);
      const x = strew.full([40], 1);
      for (const seed of [1, 2, 3]) {
        expect(compiled(x, Int32Array.of(seed)).map(String)).toEqual(draws(x, seed).map(String));
        expect(compiled.explain()[0].reason).not.toMatch('retraced');
      }
    });
  });

  test('serve in a graph, with a seed that is a node or a number', () => {
    expectNoLeak(() => {
      const graph = new strew.Graph();
      graph.input('step', { dtype: 'int32', shape: [] });
      graph.op('randomNormal', [], 'noise', { shape: [9], seed: 4 });
      graph.op('dropout', ['noise'], 'out', { rate: 0.5, seed: 'step' });
      expectError(() => graph.op('random', [], 'lost', { shape: [1] }), 'argument', 'seed');
      const { out } = graph.compile({ outputs: ['out'] }).run({ step: 8 });
      expectTensor(out, dropout(randomNormal([9], { seed: 4 }), 0.5, { seed: 8 }).toArray());
    });
  });

  test('refuse a missing or bad seed, and a bad rate or limit', () => {
    for (const options of [
      undefined,
      {},
      { seed: 0.5 },
      { seed: '1' },
      { seed: 2 ** 60 },
      { seed: null },
    ]) {
      expectError(() => random([2], options), 'argument', /^random: seed/);
      expectError(() => dropout([1], 0, options), 'argument', /^dropout: seed/);
    }
    const float = tensor(1);
    expectError(() => randomNormal([2], { seed: float }), 'dtype', 'seed');
    expectError(() => randomNormal([2], { seed: [1, 2] }), 'shape', 'seed');
    expectError(() => random([-1], { seed: 1 }), 'shape');
    for (const rate of [-0.1, 1.5, NaN, undefined])
      expectError(() => dropout([1], rate, { seed: 1 }), 'argument', 'rate');
    for (const high of [0, 2.5, 2 ** 31 + 1, undefined])
      expectError(() => randomInt([1], high, { seed: 1 }), 'argument', 'high');
  });
});
