import fc from 'fast-check';
import * as strew from 'strew';
import { INTEGERS, limitsOf } from '../reference/dtypes.js';
import { SEED } from '../support/draw.js';
import { expectError, expectTensor } from '../support/expect.js';

const { add, argmax, argsort, cast, clip, concat, equal, full, greater, less, maximum } = strew;
const { minimum, mul, scatter, scope, searchSorted, sum, tensor, unique, where } = strew;

beforeAll(() => strew.init());

const DATE = 20240101;
const TIME = 978307261000n;

describe('with a dtype named', () => {
  test('they are read straight into it', () => {
    expectTensor(cast([20000001], 'int32'), [20000001]);
    expectTensor(cast([0.1], 'float64'), [0.1]);
    expectTensor(cast([1 + 2 ** -11 + 2 ** -40], 'float16'), [1 + 2 ** -10]);
    expectTensor(cast([1e-60, 0], 'bool'), [true, false]);
    expectTensor(cast([2 ** 60 + 256], 'int64'), [2n ** 60n + 256n]);
    expectTensor(cast([2n ** 64n - 1n], 'uint64'), [2n ** 64n - 1n]);
    expectTensor(sum([20000001, 2], { dtype: 'int32' }), 20000003);
    expectTensor(sum([0.1], { dtype: 'float64' }), 0.1);
    expectTensor(sum([DATE], { dtype: 'float32' }), DATE - 1, 'float32');
  });

  test('cast still truncates and saturates numbers, and wraps bigints', () => {
    expectTensor(cast([0.99999999999, 300, -1, NaN], 'uint8'), [0, 255, 0, 0]);
    expectTensor(cast([300n], 'uint8'), [44]);
  });
});

describe('on their own', () => {
  test('they are float32, unless that changes one from 2^24 to 2^53', () => {
    for (const value of [0.1, 2 ** 24, 2 ** 24 + 2, 2 ** 40, 2 ** 53 + 2, 1e30, NaN, -Infinity])
      expect(tensor([1, value]).dtype).toBe('float32');
    for (const value of [2 ** 24 + 0.5, -(2 ** 24) - 1, DATE, 2 ** 53 - 1])
      expectTensor(tensor([[0.1], [value]]), [[0.1], [value]], 'float64');
    expectTensor(full([1], DATE), [DATE], 'float64');
    expectTensor(unique([DATE + 2, DATE, DATE + 1]).values, [DATE, DATE + 1, DATE + 2]);
  });

  test('one that needs float64 takes the others with it', () => {
    expectTensor(where([true, false], 0.1, DATE), [0.1, DATE]);
    expectTensor(add([1], DATE), [DATE + 1]);
    expectTensor(concat([[0.1], [DATE]]), [0.1, DATE]);
    expectTensor(concat([[5], [2n ** 60n + 1n]]), [5n, 2n ** 60n + 1n]);
    expectTensor(scatter([0.1, 0], [1], [DATE]), [0.1, DATE]);
    expectTensor(strew.segmentReduce([1], [0], 2, { fill: DATE }), [1, DATE]);
  });

  test('what is only ordered or tested is never rounded', () => {
    const close = [0.1 + 2e-12, 0.1 + 3e-12, 0.1];
    expectTensor(argsort(close), [2, 0, 1]);
    expectTensor(argmax(close), 1);
    expectTensor(strew.segmentArgmax(close, [0, 0, 0], 1), [1]);
    expectTensor(less(close, 0.1 + 3e-12), [true, false, true]);
    expectTensor(searchSorted(close.toSorted(), 0.1 + 1e-12), 1);
    expectTensor(argsort([2n ** 64n - 1n, 2n ** 64n - 2n]), [1, 0]);
    expectTensor(strew.nonzero([0, 1e-60]), [[1]]);
    expectTensor(where([1e-60, 0], 1, 2), [1, 2]);
  });

  test('a graph keeps them in constants and feeds', () => {
    const g = new strew.Graph();
    g.constant('date', [DATE]);
    g.input('x', { dtype: 'int32' });
    g.op('sub', ['x', 'date'], 'days');
    expectTensor(g.compile({ outputs: ['days'] }).run({ x: [DATE + 2] }).days, [2], 'float64');
  });
});

test('beside a float tensor they are rounded to match it', () => {
  const x = Float32Array.of(0.1, DATE);
  expectTensor(equal(x, [0.1, DATE]), [true, true]);
  expectTensor(equal(0.1, x), [true, false]);
  expectTensor(searchSorted([0.1, DATE], x), [0, 1]);
  for (const result of [add(x, DATE), add(x, [1, DATE]), scatter([DATE, 0], [0, 1], x)])
    expect(result.dtype).toBe('float32');
  expectTensor(concat([x, Float64Array.of(1), [0.1]]), [...x, 1, 0.1]);
});

test('a compiled function reads the arrays of each call by the same rules', () => {
  const ids = Int32Array.of(20000001, 7);
  const job = (x) => [argsort(x), less(ids, x), clip(ids, 0, x), cast(x, 'int64'), strew.sort(x)];
  const compiled = strew.compile(job);
  const shown = (results) => results.map((t) => [t.dtype, t.toArray()]);
  for (const x of [
    [2, 1],
    [DATE + 1, DATE],
    [20000001.5, 0.1],
    [Infinity, 5],
    [2 ** 40 + 1, 3],
    [2, 1],
  ])
    expect(shown(compiled(x))).toEqual(shown(job(x)));
});

describe('beside an integer tensor', () => {
  test('an array of whole numbers is int32, or int64 if it must be', () => {
    expectTensor(concat([Int32Array.of(20000001), [5]]), [20000001, 5], 'int32');
    expectTensor(add(Uint8Array.of(255), [1]), [256], 'int32');
    expectTensor(add(Uint32Array.of(1), [-2]), [-1n], 'int64');
    expectTensor(add(Int32Array.of(1), [2 ** 40]), [2n ** 40n + 1n], 'int64');
    expectTensor(concat([BigUint64Array.of(2n ** 63n), [5]]), [2n ** 63n, 5n], 'uint64');
    expectTensor(strew.matmul([[1, 1]], Int32Array.of(20000001, 2)), [20000003], 'int32');
  });

  test('a fraction gives float32, or float64 beside 64 bits', () => {
    expectTensor(mul(Int32Array.of(3), [0.5]), [1.5], 'float32');
    expectTensor(mul(BigInt64Array.of(TIME), 0.001), [978307261], 'float64');
    expectTensor(where([true, false], BigInt64Array.of(TIME), NaN), [Number(TIME), NaN]);
  });

  test('an open bound keeps the dtype', () => {
    expectTensor(clip(BigInt64Array.of(TIME, -1n), 0, Infinity), [TIME, 0n], 'int64');
    expectTensor(minimum(Infinity, BigUint64Array.of(2n ** 64n - 1n)), [2n ** 64n - 1n]);
    expectTensor(maximum(Int8Array.of(-128), -Infinity), [-128], 'int8');
    expectTensor(clip(Int32Array.of(DATE, DATE), -Infinity, [Infinity, 5]), [DATE, 5], 'int32');
  });

  test('an open bound limits nothing when another bound widens the result', () => {
    expectTensor(clip(Uint8Array.of(1), [300], Infinity), [300], 'int32');
    expectTensor(clip(Uint8Array.of(1), 300.5, Infinity), [300.5], 'float32');
  });

  test('an infinity that is selected stays one', () => {
    expectTensor(minimum(Int32Array.of(1), -Infinity), [-Infinity], 'float32');
  });

  test('a comparison never fails for range', () => {
    expectTensor(less(Int16Array.of(1), 40000), [true]);
    expectTensor(greater(BigUint64Array.of(0n), -1), [true]);
    expectTensor(greater(BigInt64Array.of(TIME), 978307260000.5), [true]);
    expectTensor(equal(Int32Array.of(20000001), [20000000]), [false]);
    expectTensor(less(Int32Array.of(1), 1 + 1e-12), [true]);
    expectTensor(equal(BigInt64Array.of(-(2n ** 63n)), -(2n ** 63n) - 1n), [false]);
    expectTensor(less(Int8Array.of(1), [-1n, 2n ** 64n - 1n, 10n ** 400n]), [false, true, true]);
    expectTensor(searchSorted(BigUint64Array.of(1n, 2n ** 63n), 2n ** 63n + 1n), 2);
  });
});

describe('whole numbers up to 2^53', () => {
  /** A few numbers that lie close together, so that any rounding makes some of them equal. */
  const cluster = fc
    .tuple(
      fc.integer({ min: 0, max: 53 }),
      fc.boolean(),
      fc.double({ min: 0.5, max: 1, noNaN: true }),
    )
    .chain(([power, isNegative, share]) =>
      fc.array(
        fc.nat(4).map((step) => (isNegative ? -1 : 1) * (Math.ceil(share * 2 ** power) - step) + 0),
        { minLength: 6, maxLength: 6 },
      ),
    );

  /** Each way to give `values`, by name. */
  function formsOf(values) {
    const holds = (dtype) => {
      const [low, high] = limitsOf(dtype);
      return values.every((value) => value >= low && value <= high);
    };
    return [
      ['numbers', values],
      ['bigints', values.map(BigInt)],
      ...INTEGERS.filter(holds).map((dtype) => [dtype, tensor(values, { dtype })]),
    ];
  }

  const numbersIn = (t) => Array.from(t.data(), (value) => Number(value) + 0);
  const holdsForAll = (property) => fc.assert(property, { seed: SEED, numRuns: 60 });

  test('are ordered as JavaScript orders them', () => {
    holdsForAll(
      fc.property(cluster, (values) =>
        scope(() => {
          const order = [...values.keys()].sort((a, b) => values[a] - values[b]);
          const sorted = order.map((at) => values[at]);
          for (const [form, x] of formsOf(values)) {
            const got = [
              ...[argsort(x), strew.sort(x), unique(x).values, strew.topk(x, 2).values],
              ...[argmax(x), strew.max(x), strew.min(x), strew.gather(x, order)],
            ];
            expect([form, ...got.map(numbersIn)]).toEqual([
              ...[form, order, sorted, [...new Set(sorted)], [sorted[5], sorted[4]]],
              ...[[values.indexOf(sorted[5])], [sorted[5]], [sorted[0]], sorted],
            ]);
          }
        }),
      ),
    );
  });

  const RELATIONS = {
    less: (a, b) => a < b,
    lessEqual: (a, b) => a <= b,
    greater: (a, b) => a > b,
    greaterEqual: (a, b) => a >= b,
    equal: (a, b) => a === b,
    notEqual: (a, b) => a !== b,
  };

  /** `check(xs, ys, x, y, label)` for every two forms, of two lists from one cluster or from two. */
  function forEveryTwoForms(check) {
    holdsForAll(
      fc.property(cluster, fc.option(cluster, { freq: 2 }), (first, second) =>
        scope(() => {
          const [xs, ys] = [first.slice(0, 3).sort((a, b) => a - b), (second ?? first).slice(3)];
          for (const [xForm, x] of formsOf(xs))
            for (const [yForm, y] of formsOf(ys)) check(xs, ys, x, y, `${xForm} ${yForm}`);
        }),
      ),
    );
  }

  test('are compared as JavaScript compares them', () => {
    forEveryTwoForms((xs, ys, x, y, label) => {
      const lone = Array.isArray(y) ? y[0] : ys[0];
      const got = [searchSorted(x, y), searchSorted(x, lone, { side: 'right' })];
      const wanted = [
        ys.map((b) => xs.filter((a) => a < b).length),
        [xs.filter((a) => a <= ys[0]).length],
      ];
      for (const [op, holds] of Object.entries(RELATIONS)) {
        got.push(strew[op](x, y), strew[op](lone, x));
        wanted.push(
          xs.map((a, i) => +holds(a, ys[i])),
          xs.map((a) => +holds(ys[0], a)),
        );
      }
      expect(`${label} ${got.map(numbersIn).join(' ')}`).toBe(`${label} ${wanted.join(' ')}`);
    });
  });

  test('are selected unchanged', () => {
    forEveryTwoForms((xs, ys, x, y, label) => {
      const isSigned = (values, form) => /^int/.test(form.dtype) || values.some((v) => v < 0);
      if ((x.dtype === 'uint64' && isSigned(ys, y)) || (y.dtype === 'uint64' && isSigned(xs, x))) {
        expectError(() => maximum(x, y), 'dtype', 'no dtype holds');
        return;
      }
      const got = [
        minimum(x, y),
        maximum(x, y),
        clip(x, y, Infinity),
        where([1, 0, 1], x, y),
        concat([x, y]),
      ];
      const [lower, higher] = [Math.min, Math.max].map((pick) => xs.map((a, i) => pick(a, ys[i])));
      const wanted = [lower, higher, higher, [xs[0], ys[1], xs[2]], [...xs, ...ys]];
      expect(`${label} ${got.map(numbersIn).join(' ')}`).toBe(`${label} ${wanted.join(' ')}`);
    });
  });
});

describe('a tensor where JavaScript wants a number', () => {
  test('gives its one element', () => {
    expect(1 - tensor(0.25)).toBe(0.75);
    expect([sum([1, 2]) < 100, sum([1, 2]) > 100]).toEqual([true, false]);
    expect([+tensor([[true]]), Math.abs(tensor(-3n)), Number(tensor(2 ** 100))]).toEqual([
      1,
      3,
      2 ** 100,
    ]);
  });

  test('throws if it has no one value that a number holds', () => {
    const [pair, large, gone] = [tensor([1, 2]), tensor(2n ** 53n + 1n), tensor(1)];
    gone.dispose();
    expectError(() => 1 - pair, 'shape', 'needs one element');
    expectError(() => gone < 9, 'disposed');
    expectError(() => large < 9, 'dtype', '9007199254740993', 'item()');
    expectError(() => large.number(), 'dtype', /^number/, 'item()');
    expect(tensor(-(2n ** 53n)).number()).toBe(-(2 ** 53));
  });

  test('gives its present value under compile, or a clear error', () => {
    const step = strew.compile((x, rate) => mul(x, 1 - rate));
    for (const rate of [0.25, 0.5]) expectTensor(step([1], tensor(rate)), [1 - rate]);
    const relative = strew.compile((x) => mul(x, 1 / sum(x)));
    expectTensor(relative([1, 3]), [0.25, 0.75]);
    expectError(() => scope(() => step([1], [0.25])), 'graph', 'compile');
  });

  test('is still printed where a string may be meant', () => {
    const t = tensor([1, 2]);
    // biome-ignore lint/style/useTemplate: `+` is what is tested.
    expect([`${t}`, String(t), 't: ' + t]).toEqual([
      t.toString(),
      t.toString(),
      `t: ${t.toString()}`,
    ]);
  });
});
