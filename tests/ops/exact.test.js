import * as strew from 'strew';
import { DTYPES, FLOATS, INTEGERS } from '../reference/dtypes.js';
import { reference } from '../reference/index.js';
import {
  assertExact,
  awkwardValues,
  COMPARISONS,
  everyPair,
  nearTies,
  randomPair,
} from '../support/exact-numbers.js';
import { expectError, expectTensor } from '../support/expect.js';

const { add, arange, compile, div, floorDiv, Graph, grad, mul, scatterInPlace } = strew;
const { searchSorted, sum, tensor, where } = strew;

beforeAll(() => strew.init());

const check = (op, args, run) => assertExact(strew, (x) => x, op, args, run);
const isNonZero = (value) => Number(value) !== 0;

/** `op` between two other ops, which a compiled function fuses with it. */
const fused = (op) => (x, y) => {
  const inner = compile((a, b) => {
    const result = strew[op](where(true, a, a), b);
    return where(true, result, result);
  });
  try {
    return inner(x, y);
  } finally {
    inner.dispose();
  }
};

describe('comparisons', () => {
  test.each(DTYPES)('of %s with every dtype are exact', async (a) => {
    for (const b of DTYPES) {
      // The mixed kernels are these four; the other two swap their operands.
      for (const op of ['less', 'greaterEqual', 'equal', 'notEqual'])
        await check(op, everyPair(a, b));
    }
  });

  test.each(COMPARISONS)('%s is exact when fused', async (op) => {
    for (const dtypes of ['int32 float32', 'float32 int64', 'uint64 int8', 'float64 uint64'])
      await check(op, everyPair(...dtypes.split(' ')), fused(op));
  });
});

describe('searchSorted', () => {
  test.each(DTYPES)('places every dtype exactly among %s', async (dtype) => {
    const data = awkwardValues(dtype);
    const sorted = reference.sort({ dtype, shape: [data.length], data });
    for (const other of DTYPES) {
      const x = everyPair(dtype, other)[1];
      for (const side of ['left', 'right']) await check('searchSorted', [sorted, x, { side }]);
    }
  });

  test('refuses a vector that falls anywhere', () => {
    expectError(() => searchSorted([3, 1, 2], 2), 'argument', 'sorted[1] is less than sorted[0]');
    expectError(() => searchSorted([NaN, 1], []), 'argument', 'NaN last');
    expectTensor(searchSorted([0, -0, 0, NaN, NaN], [0, NaN]), [0, 3]);
    for (const at of [254, 255, 256, 257, 510, 511, 1999]) {
      const values = Int16Array.from({ length: 2000 }, (_, i) => (i === at ? -1 : i));
      expectError(() => searchSorted(values, 5), 'argument', `sorted[${at}] is`);
    }
  });

  test('checks a tensor again once it has changed', () => {
    const sorted = arange(5000);
    expectTensor(searchSorted(sorted, 7), 7);
    scatterInPlace(sorted, [10], [0]);
    expectError(() => searchSorted(sorted, 7), 'argument', 'sorted[10]');
    sorted.set(new Int32Array(5000));
    expectTensor(searchSorted(sorted, 7), 5000);
    sorted.set(new Int32Array(5000).fill(1, 0, 1));
    expectError(() => searchSorted(sorted, 7), 'argument', 'sorted[1]');
  });
});

describe('division', () => {
  test.each(INTEGERS)('of %s by any integer gives the true quotient, rounded once', async (a) => {
    for (const b of INTEGERS) {
      await check('div', everyPair(a, b));
      await check('div', randomPair(a, b, 200));
    }
    await check('div', randomPair(a, 'int32'), fused('div'));
  });

  test('is right where float64 would round twice', async () => {
    const [a, b] = nearTies();
    const twice = a.data.map((value, i) => Math.fround(value / b.data[i]));
    expect(twice).not.toEqual(reference.div(a, b).data);
    await check('div', [a, b]);
  });

  test.each([...INTEGERS, ...FLOATS])('of %s rounds towards zero or down', async (dtype) => {
    const pair = everyPair(dtype, dtype, FLOATS.includes(dtype) ? undefined : isNonZero);
    await check('div', [...pair, { rounding: 'trunc' }]);
    await check('floorDiv', pair);
    await check('floorDiv', pair, fused('floorDiv'));
  });

  test("floorDiv gives NumPy's answers", () => {
    const x = Float64Array.of(1, -1, 7, -7, 1, -1, Infinity, 1, -0);
    const y = Float64Array.of(0.1, 0.1, -2, 2, Infinity, Infinity, 2, 0, 3);
    expectTensor(floorDiv(x, y), [9, -10, -4, -4, 0, -1, NaN, Infinity, -0]);
    expectTensor(floorDiv(Int8Array.of(7, -7, -128), [2, 2, -1]), [3, -4, 128], 'int32');
  });

  test('a lone divisor need not fit the integers that it divides', () => {
    expectTensor(div(Int16Array.of(-16384), 32768), [-0.5], 'float32');
    expectTensor(div(Uint8Array.of(64), -256), [-0.25], 'float32');
    expectTensor(div(Uint32Array.of(2 ** 31), 2 ** 32), [0.5], 'float32');
    expectTensor(div(BigUint64Array.of(3n), -2), [-1.5], 'float64');
    expectTensor(div([true, false], 1), [1, 0], 'float32');
    expectTensor(div(sum([true, false, true, true]), 4), 0.75, 'float32');
    expectError(() => floorDiv(Int16Array.of(1), 32768), 'dtype', 'int16');
  });

  test('only a quotient that is an integer refuses a zero divisor', () => {
    const x = Int32Array.of(1, -1, 0);
    expectTensor(div(x, 0), [Infinity, -Infinity, NaN]);
    expectError(() => div(x, 0, { rounding: 'trunc' }), 'argument', /^div/, 'zero');
    expectError(() => floorDiv(x, [1, 0, 1]), 'argument', /^floorDiv/, 'element 1');
    expectError(() => div(x, 2, { rounding: 'up' }), 'argument', 'trunc');
  });

  test('a rounded quotient has a gradient of zero', () => {
    const loss = (x, y) => sum(mul(x, add(floorDiv(x, y), div(x, y, { rounding: 'trunc' }))));
    const [dx, dy] = grad(loss)([7, -7], [2, 2]);
    expectTensor(dx, [6, -7]);
    expectTensor(dy, [0, 0]);
  });

  test('a graph has all three', () => {
    const g = new Graph();
    g.input('x', { dtype: 'int32' });
    g.constant('two', tensor(2, { dtype: 'int32' }));
    g.op('div', ['x', 'two'], 'exact');
    g.op('div', ['x', 'two'], 'towardsZero', { rounding: 'trunc' });
    g.op('floorDiv', ['x', 'two'], 'down');
    const results = g
      .compile({ outputs: ['exact', 'towardsZero', 'down'] })
      .run({ x: [-7, 20000001] });
    expectTensor(results.exact, [-3.5, 10000000], 'float32');
    expectTensor(results.towardsZero, [-3, 10000000], 'int32');
    expectTensor(results.down, [-4, 10000000], 'int32');
  });
});
