import { beforeAll, describe, expect, jest, test } from '@jest/globals';
import * as strew from 'strew';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';
import { graphOf, opsOf, withRoomFor } from './support.js';

const { add, compile, gather, grad, mul, neg, scope, segmentReduce, sum, tensor } = strew;

beforeAll(() => strew.init());

describe('arguments', () => {
  test('fn runs on every call, and a program serves the same ops on the same shapes and dtypes', () => {
    const fn = jest.fn((x, y) => add(x, y));
    const f = compile(fn);
    const isNew = () => /retraced/.test(f.explain()[0].reason);
    expectTensor(f(tensor([1, 2]), [10, 20]), [11, 22]);
    expectTensor(f(tensor([3, 4]), [30, 40]), [33, 44]);
    expect(isNew()).toBe(false);
    expectTensor(f(tensor([1]), [10, 20]), [11, 21]);
    expect(isNew()).toBe(true);
    expectTensor(f(Int32Array.of(1), Int32Array.of(2)), [3], 'int32');
    expect(isNew()).toBe(true);
    expectTensor(f(tensor([5, 6]), [1, 1]), [6, 7]);
    expect(isNew()).toBe(false);
    expect(fn).toHaveBeenCalledTimes(5);
  });

  test.each([Number.NaN, -0, Infinity, 2n, true])('the lone value %p reaches fn as itself', (k) => {
    const fn = jest.fn((x) => neg(x));
    compile(fn)([1], k, { fill: k });
    expect(fn.mock.calls[0].slice(1)).toEqual([k, { fill: k }]);
  });

  test('each op reads a plain array as it would eagerly', () => {
    const table = tensor([5, 6, 7], { dtype: 'int8' });
    const fn = (ids) => [gather(table, ids), strew.scatter(table, [0, 1], ids), sum(ids)];
    const f = compile(fn);
    for (const ids of [
      [2, 0],
      [1, 1],
    ]) {
      const expected = fn(ids);
      for (const [at, t] of f(ids).entries())
        expectTensor(t, expected[at].toArray(), expected[at].dtype);
    }
    expectError(() => f([0.5, 1]), 'index', '0.5');
    expectError(() => f([3, 1]), 'index', 'gather: indices[0] is 3');
  });

  test('plain indices serve the gradient too', () => {
    const f = compile((x, from) =>
      grad((t) => sum(strew.gatherReduce(t, from, [0, 0], 1, { reduce: 'max' })))(x),
    );
    expectTensor(f([1, 5, 3], [0, 2])[0], [0, 0, 1]);
    expectTensor(f([1, 5, 3], [1, 2])[0], [0, 1, 0]);
  });

  test('numbers, strings and functions reach fn as they are', () => {
    const f = compile((x, count, { reduce }, then) =>
      then(segmentReduce(x, [0, 0], count, { reduce })),
    );
    expectTensor(f([2, 3], 1, { reduce: 'sum' }, neg), [-5]);
    expectTensor(f([2, 3], 2, { reduce: 'sum' }, strew.relu), [5, 0]);
    expectTensor(f([2, 3], 1, { reduce: 'prod' }, neg), [-6]);
    expectTensor(f([2, 3], 1, { reduce: 'prod' }, strew.relu), [6]);
  });

  test('tensors may lie in arrays and objects, going in and coming out', () => {
    const outside = tensor(7);
    const f = compile(({ pair: [a, b] }) => ({
      total: add(a, b),
      same: [a, a, outside],
      note: [1, 'x'],
    }));
    for (const value of [1, 2]) {
      const a = tensor(value);
      const { total, same, note } = f({ pair: [a, tensor(10)] });
      expect([total, ...same].map((t) => t.item())).toEqual([value + 10, value, value, 7]);
      expect(note).toEqual([1, 'x']);
      for (const t of same) t.dispose();
      expect([a.item(), outside.item()]).toEqual([value, 7]);
    }
  });

  test('maps and instances of classes reach fn as they are', () => {
    const scales = new Map([['x', tensor(2)]]);
    const f = compile((x, byName) => mul(x, byName.get('x')));
    expectTensor(f([3], scales), [6]);
    scales.set('x', tensor(5));
    expectTensor(f([3], scales), [15]);
  });

  test('what it cannot call or look through is refused', () => {
    const cyclic = {};
    cyclic.self = cyclic;
    expectError(() => compile((x) => x)(cyclic), 'argument', 'plain objects');
    expectError(() => compile(3), 'argument', 'function');
    expectError(() => compile(async (x) => x)([1]), 'argument', 'synchronous');
  });

  test('only the most recent programs are kept', () => {
    const f = compile((x, n) => add(x, strew.full([100], n)));
    const call = (n) => strew.scope(() => void f([0], n));
    for (let n = 0; n < 40; n++) call(n);
    expectNoLeak(() => {
      for (let n = 40; n < 200; n++) call(n);
    });
  });
});

test('a gradient is traced, and its gather and scatter are fused', () => {
  const [from, to] = [Int32Array.of(0, 1, 1), Int32Array.of(1, 0, 1)];
  const fn = strew.valueAndGrad((x) => {
    const h = segmentReduce(gather(x, from), to, 2);
    return sum(mul(h, h));
  });
  const f = compile(fn);
  const [value, [dx]] = f([[1], [2]]);
  expect([value.item(), dx.toArray()]).toEqual([13, [[6], [10]]]);
  expect(opsOf(f).filter((op) => /gather|segment/.test(op))).toEqual([
    'gatherReduce',
    'gatherReduce',
  ]);
});

test('fixed weights are fused into both directions, and the rows are never held', async () => {
  const [edges, width] = [4000, 32];
  const ends = Int32Array.from({ length: edges }, (_, e) => e % 10);
  const fn = (x, w) =>
    strew.valueAndGrad((t) => sum(strew.relu(segmentReduce(mul(gather(t, ends), w), ends, 10))))(x);
  const args = [strew.full([10, width], 1), strew.full([edges, 1], 2)];
  const [value, [dx]] = await withRoomFor(2 * edges * width, () => compile(fn)(...args));
  expect([value.item(), ...new Set(dx.data())]).toEqual([2 * edges * width, 800]);
});

test('a compiled function works under grad and within another', () => {
  const square = compile((x) => mul(x, x));
  expectTensor(grad((x) => sum(square(x)))([3])[0], [6]);
  const fourth = compile((x) => square(square(x)));
  expectTensor(fourth([2]), [16]);
  expectTensor(fourth([3]), [81]);
});

describe('an array argument', () => {
  test.each([
    ['data', (x) => x.data()],
    ['reshape', (x) => strew.reshape([1], x)],
    ['constant', (x) => new strew.Graph().constant('c', x)],
    ['compile', (x) => x[0]],
    ['compile', (x) => x.map(Math.abs)],
    ['compile', (x) => Object.assign(x, [2])],
    ['set', (x) => x.set([2])],
    ['scatterInPlace', (x) => strew.scatterInPlace(x, [0], [2])],
  ])('cannot be read or changed by %s', (op, fn) => {
    for (const array of [[1], Int32Array.of(1)])
      expectError(() => compile(fn)(array), 'graph', op, 'array argument');
  });

  test('is an ordinary tensor once fn has returned or kept it', () => {
    let kept;
    const returned = compile((x) => {
      kept = strew.keep(x);
      return x;
    })([1, 2]);
    for (const t of [returned, kept]) expectTensor(t, [1, 2], 'float32');
  });
});

describe('fn may need values before it returns', () => {
  test.each([
    ['a number', (x) => mul(x, sum(x).item())],
    ['a branch on one', (x) => (sum(x).item() > 5 ? neg(x) : add(x, 1))],
    ['an argument as a number', (x) => mul(x, 1 - x.data()[0])],
    ['a shape', (x) => strew.broadcastTo(sum(x), strew.cast(x, 'int32'))],
    ['a shape that depends on values', (x) => neg(strew.unique(mul(x, 2)).values)],
    ['set', (x) => neg(neg(x).set(mul(x, 3)))],
    [
      "a graph's run",
      (x) => {
        const program = graphOf({ x: [[2]] }).compile({ outputs: ['x'] });
        return neg(program.run({ x: add(x, 1) }).x);
      },
    ],
  ])('for %s', (_, fn) => {
    expectNoLeak(() => {
      const f = compile(fn);
      for (const values of [
        [1, 2],
        [4, 4],
        [1, 2],
      ])
        expectTensor(f(tensor(values)), fn(tensor(values)).toArray());
    });
  });

  test('and explain lists the programs on both sides of the read', () => {
    const f = compile((x) => neg(neg(mul(x, sum(x).item()))));
    f(tensor([1, 2]));
    expect(opsOf(f)).toEqual(['sum', 'fused']);
  });
});

test('scatterInPlace on a result leaves its earlier views alone', () => {
  const f = compile((x) => {
    const y = neg(x);
    const before = strew.reshape(y, [-1]);
    strew.scatterInPlace(y, [0], [9]);
    return [y, before];
  });
  expect(f([1, 2]).map((t) => t.toArray())).toEqual([
    [9, -2],
    [-1, -2],
  ]);
});

test('scatterInPlace accumulates into a constant that the function has made', () => {
  const count = compile((ids, x) => {
    const totals = strew.zeros([3]);
    const before = strew.add(totals, 1);
    strew.scatterInPlace(totals, [0], [100]);
    strew.scatterInPlace(totals, ids, x, { reduce: 'sum' });
    return strew.concat([totals, before]);
  });
  expect(count([1, 1], [2, 3]).toArray()).toEqual([100, 5, 0, 1, 1, 1]);
  expect(count([0, 2], [4, 5]).toArray()).toEqual([104, 0, 5, 1, 1, 1]);
});

describe('calls that differ only in numbers and shapes', () => {
  const table = () => strew.arange(2000, { dtype: 'float32' });
  const functions = {
    'a rate': () => (x, n) => add(mul(x, n), 1),
    'two numbers, of which one changes late': () => (x, n) => add(mul(x, n), Math.floor(n / 5)),
    'a branch': () => (x, n) => (n % 2 ? mul(x, n) : add(x, n)),
    'operands that swap': () => (x, n) => (n % 2 ? strew.sub(x, n) : strew.sub(n, x)),
    'a choice of results': () => (x, n) => [neg(x), mul(x, n)][n % 2],
    'an option': () => (x, n) =>
      segmentReduce(x, strew.zeros(x.shape, { dtype: 'int32' }), 2, { fill: n % 2 ? 0 : -0 }),
    'an exponent': () => (x, n) => strew.pow(x, 1 + (n % 3)),
    'a constant of the batch size': () => (x) => mul(x, strew.arange(x.shape[0])),
    'a gradient': () => (x, n) => strew.grad((t) => mul(strew.mean(mul(t, t)), n))(x)[0],
    'a folded table': () => {
      const values = table();
      return (x, n) => add(x, sum(mul(values, n % 4)));
    },
    'a large constant': () => (x, n) =>
      gather(tensor(new Float32Array(1500 + n).fill(n)), strew.cast(x, 'int32')),
  };
  test.each(Object.keys(functions))('%s', (name) => {
    expectNoLeak(() => {
      const fn = functions[name]();
      const f = compile(fn);
      for (const n of [...Array(45).keys(), 3, 44, 0]) {
        const x = strew.arange(1 + (n % 7), { dtype: 'float32' });
        expectTensor(f(x, n), fn(x, n).toArray());
      }
    });
  });

  test('so a new number takes no more memory', () => {
    scope(() => {
      const f = compile((x, n) => add(mul(x, n), 1));
      const memoryAfter = (n) => scope(() => f([1], n) && strew.memory().bytes);
      for (const n of [2, 3]) memoryAfter(n);
      expect(memoryAfter(4)).toBe(memoryAfter(5));
    });
  });
});

test('tensor() reads a plain argument in the dtype asked for, not through float32', () => {
  const as = compile((values, dtype) => tensor(values, { dtype, shape: [1, 1] }));
  expect(as([2 ** 24 + 1], 'int32').toArray()).toEqual([[2 ** 24 + 1]]);
  expect(as([0.1], 'float64').toArray()).toEqual([[0.1]]);
  expectError(() => as([1.5], 'int32'), 'dtype', '1.5');
});

test('an array may start with a number and go on with tensors', () => {
  const f = compile(([scale, x]) => [scale, [strew.mul(x, scale)], x.shape]);
  f([2, tensor([1])]);
  const [scale, [y], shape] = f([2, tensor([5])]);
  expect([scale, y.toArray(), shape]).toEqual([2, [10], [1]]);
});

test('it is disposed as a tensor is', () => {
  let f;
  expectNoLeak(() => {
    const table = strew.zeros([1000]);
    f = compile((x) => add(x, table));
    f([1]);
  });
  expectError(() => f([1]), 'disposed', 'function');
  f.dispose();
  expectTensor(strew.scope(() => compile(neg))([1]), [-1]);
});

test('explain says when a call has needed a new program', () => {
  scope(() => {
    const step = compile((x, rate) => mul(x, rate * 2));
    const retraces = (x, rate) => {
      expectTensor(
        step(x, rate),
        x.map((value) => value * rate * 2),
      );
      return /retraced/.test(step.explain()[0].reason);
    };
    const calls = [
      [[1], 1],
      [[2], 1],
      [[1], 3],
      [[1], 1],
      [[1, 2], 1],
      [[5, 6], 1],
    ];
    expect(calls.map((args) => retraces(...args))).toEqual([
      false,
      false,
      true,
      false,
      true,
      false,
    ]);
  });
});
