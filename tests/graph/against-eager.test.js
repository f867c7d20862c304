// compile(fn) gives what fn gives, or a clear error.
import { beforeAll, describe, expect, test } from '@jest/globals';
import * as strew from 'strew';
import { outputsIn } from '../reference/plain.js';
import { validCall } from '../reliability/valid-calls.js';
import { DIFFERENTIABLE_OPS, OPS } from '../support/calls.js';
import { assertClose } from '../support/compare.js';
import { mapTensors } from '../support/device.js';
import { seededChoices } from '../support/draw.js';
import { expectError, expectNoLeak, expectTensor, toPlain } from '../support/expect.js';

const { add, compile, gather, grad, keep, mul, scatterInPlace, scope, sum, tensor, zeros } = strew;

beforeAll(() => strew.init());

// Fusion may change the sign of a zero.
const withPlainZeros = (plain) => ({ ...plain, data: plain.data.map((x) => (x === 0 ? 0 : x)) });

function outcomeOf(call) {
  try {
    return scope(() => outputsIn(call()).map(toPlain).map(withPlainZeros));
  } catch (error) {
    if (!(error instanceof strew.StrewError)) throw error;
    return error.code;
  }
}

// Fusion may add in another order.
function expectAlike(label, actual, expected) {
  if (!Array.isArray(actual) || !Array.isArray(expected)) {
    return expect({ label, outcome: actual }).toEqual({ label, outcome: expected });
  }
  expect(actual.length).toBe(expected.length);
  for (const [at, output] of actual.entries()) assertClose(label, output, expected[at], 8);
}

const FORMS = [
  (t) => t,
  (t) => (t.size > 0 && t.shape.length > 0 ? t.toArray() : t),
  (t) => (t.shape.length === 1 ? t.data() : t),
];

describe.each([
  ['values', OPS, (call) => call],
  [
    'gradients',
    DIFFERENTIABLE_OPS,
    (call) =>
      (first, ...rest) =>
        // With the value, since a program skips the ops that no result needs, and their errors.
        strew
          .valueAndGrad((x) => sum(strew.tanh(outputsIn(call(x, ...rest))[0])))(first)
          .flat(),
  ],
])('%s, from any mix of tensors and arrays, passed or closed over', (_, ops, wrap) => {
  test.each(ops)('%s', (op) => {
    for (let seed = 1; seed <= 10; seed++) {
      const choose = seededChoices(seed);
      const { call, tensors } = validCall(strew, op, seed, seed > 8 ? { elements: 3000 } : {});
      const plains = [...tensors.keys()];
      const values = plains.map((plain) => FORMS[choose(0, 2)](tensors.get(plain)));
      const passed = values.map((value) => (choose(0, 2) > 0 ? value : undefined));
      const run = wrap((...given) => {
        const args = mapTensors(call.args, (plain) => given[plains.indexOf(plain)]);
        if (op === 'scatterInPlace') args[0] = tensor(args[0]);
        return strew[op](...args);
      });
      const fn = (...given) => run(...values.map((value, at) => given[at] ?? value));
      const f = compile(fn);
      const expected = outcomeOf(() => fn(...passed));
      for (let call = 0; call < 2; call++) {
        expectAlike(
          `seed ${seed}`,
          outcomeOf(() => f(...passed)),
          expected,
        );
      }
      for (const resource of [f, ...tensors.values()]) resource.dispose();
    }
  });
});

describe('plain arrays', () => {
  const skip = (x, i) => gather(x, i, { bounds: 'skip' });

  test.each([
    [
      [
        [0, 1],
        [0, 3e9],
        [0, true],
        [0, 0.5],
        [1, 0],
      ],
    ],
    [
      [
        [0, -3e9],
        [1, 0],
        [0n, 1n],
        [0n, true],
      ],
    ],
  ])('indices take the dtype that each call needs, case %#', (calls) => {
    const f = compile(skip);
    for (const i of calls) {
      expect(outcomeOf(() => f([5, 6], i))).toEqual(outcomeOf(() => skip([5, 6], i)));
    }
    expectTensor(f([5, 6], [0, 3e9]), [5, 0]);
    expectError(() => f([5, 6], [0, true]), 'dtype', 'bool');
  });

  test('values that are no indices share a program, whole or not', () => {
    const f = compile(strew.neg);
    for (const x of [1, 0.5, 2 ** 40]) expectTensor(f([x]), [-x]);
    expect(f.explain()[0].reason).not.toMatch('retraced');
  });

  test('one may be both ids and weights under grad', () => {
    const f = compile((table, ids) =>
      grad((t) => sum(strew.embeddingBag(t, ids, { weights: ids })))(table),
    );
    expectTensor(f([[1], [1], [1]], [[1, 2, 2]])[0], [[0], [1], [4]]);
  });

  test('one is read as float64 beside a Float64Array, in either order', () => {
    const zero = Float64Array.of(0);
    for (const f of [add, compile(add)]) {
      expectTensor(f([0.1], zero), [0.1]);
      expectTensor(f(zero, [0.1]), [0.1]);
    }
  });

  test('its length can be read, and its elements are a clear error', () => {
    for (const x of [[1, 3], Float32Array.of(1, 3)]) {
      expectTensor(compile((v) => strew.div(sum(v), v.length))(x), 2);
      for (const fn of [(v) => mul(v, 2 * v[1]), (v) => v.map(Math.abs), (v) => [...v]]) {
        expectError(() => compile(fn)(x), 'graph', 'no values to read');
      }
    }
  });
});

describe('state', () => {
  test('a kept tensor can be updated in place', () => {
    const updates = [
      (total, x) => scatterInPlace(total ?? keep(zeros([1])), [0], x, { reduce: 'sum' }),
      (total, x) => keep(scatterInPlace(total ?? zeros([1]), [0], x, { reduce: 'sum' })),
      (total, x) => keep(total ?? zeros([1])).set(add(total ?? 0, x)),
    ];
    for (const update of updates) {
      let total;
      const f = compile((x) => {
        total = update(total, x);
        return sum(total);
      });
      expect([f([1]), f([1]), f([5])].map((t) => t.item())).toEqual([1, 2, 7]);
      expectTensor(total, [7]);
    }
  });

  test('a result that is stored in an argument outlives the call, returned or not', () => {
    const step = (state) => Object.assign(state, { w: add(state.w, 1) });
    expectTensor(compile(step)({ w: [1] }).w, [2]);
    const state = { w: [1] };
    compile((own) => void step(own))(state);
    expectTensor(state.w, [2]);
  });

  test('an update of a large tensor leaves its earlier views alone', () => {
    const f = compile((x) => {
      const table = zeros([2000]);
      const before = strew.reshape(table, [-1]);
      scatterInPlace(table, [0], x);
      return [sum(add(table, x)), sum(add(before, x))];
    });
    for (const x of [1, 2]) expect(f([x]).map((t) => t.item())).toEqual([2001 * x, 2000 * x]);
  });
});

test('symbols serve as values and as keys', () => {
  const [a, b] = [Symbol('mode'), Symbol('mode')];
  const f = compile((x, mode) => mul(x, mode === a ? 2 : 3));
  expect([a, b, a].map((mode) => f([1], mode).item())).toEqual([2, 3, 2]);
  const pick = compile((given) => ({ [b]: given[a] ?? tensor(0) }));
  expect([{ [a]: [1] }, { [b]: [1] }, { [a]: [2] }].map((x) => pick(x)[b].item())).toEqual([
    1, 0, 2,
  ]);
});

test('each call gives typed arrays of its own', () => {
  const f = compile(() => [Int32Array.of(1), Buffer.from([2]), new DataView(new ArrayBuffer(1))]);
  for (let call = 0; call < 2; call++) {
    const [ints, buffer, view] = f();
    expect([ints[0]++, buffer[0]++, view.getInt8(0)]).toEqual([1, 2, 0]);
    view.setInt8(0, 9);
  }
});

test('`this` is passed on', async () => {
  const scale = compile(function (x) {
    return mul(x, this.factor);
  });
  const [double, triple] = [2, 3].map((factor) => ({ factor: tensor(factor), scale }));
  expect([double, triple, double].map((one) => one.scale([1]).item())).toEqual([2, 3, 2]);
  expectTensor(await scale.async.call(triple, [2]), [6]);
  expectTensor(grad((x) => sum(triple.scale(x)))([1])[0], [3]);
});

test('a method may reach `this` through `super`', () => {
  class Scale {
    constructor(factor) {
      this.factor = factor;
    }
    apply(x) {
      return mul(x, this.factor);
    }
  }
  class Shifted extends Scale {
    apply(x) {
      return add(super.apply(x), 1);
    }
  }
  Shifted.prototype.apply = compile(Shifted.prototype.apply);
  expect([2, 3].map((factor) => new Shifted(factor).apply([1]).item())).toEqual([3, 4]);
});

test('a trace that fails holds nothing', () => {
  expectNoLeak(() => {
    const f = compile((x) => add(add(x, tensor(new Float32Array(5000))), [1, 2]));
    expectError(() => f([1]), 'shape', 'broadcast');
  });
});

test('random programs over large constants, expansions and updates in place', () => {
  const rows = 1100;
  const counting = (step) => Float32Array.from({ length: rows }, (_, at) => (at * step) % 5);
  const ids = Int32Array.from({ length: rows }, (_, at) => (at * at) % rows);
  const [array, outside] = [counting(2), tensor(counting(3))];
  const steps = [
    () => zeros([rows]),
    () => strew.arange(rows, { dtype: 'float32' }),
    (a) => add(a, array),
    (a, b) => strew.maximum(a, b),
    (a, b) => strew.sub(a, b),
    (a) => gather(a, ids),
    (a) => strew.segmentReduce(gather(a, ids), ids, rows, { reduce: 'max' }),
    (a, b) => strew.slice(strew.concat([a, a, b]), [rows + 9], [2 * rows + 9]),
    (a) => sum(mul(strew.reshape(a, [-1, 1]), [1, -2]), { axes: 1 }),
    (a) => add(zeros([rows]), strew.max(a)),
    (a, b) => grad((t) => add(sum(mul(t, b)), sum(gather(t, [3, 3]))))(a)[0],
    (a, b) => scatterInPlace(tensor(a), [1, 2], gather(b, [4, 5]), { reduce: 'sum' }),
  ];
  for (let seed = 1; seed <= 40; seed++) {
    const fn = (x) => {
      const choose = seededChoices(seed);
      const made = [x, outside];
      const pick = () => made[choose(0, made.length - 1)];
      while (made.length < 10) made.push(steps[choose(0, steps.length - 1)](pick(), pick()));
      return [made.at(-1), pick()];
    };
    const f = compile(fn);
    for (const step of [1, 4]) {
      const x = tensor(counting(step));
      const bytesOf = (call) => scope(() => call(x).map((t) => t.data().join()));
      expect({ seed, got: bytesOf(f) }).toEqual({ seed, got: bytesOf(fn) });
    }
    f.dispose();
  }
});
