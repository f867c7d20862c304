// Small cases with answers worked out by hand, many of which other libraries get wrong.

import * as strew from 'strew';
import { add, addGrad, cast, div, full, memory, mul, reshape, sum, tensor, zeros } from 'strew';
import { DTYPES, promote } from '../reference/dtypes.js';
import { expectError, expectTensor } from '../support/expect.js';

beforeAll(() => strew.init());

const of = (dtype, data) => tensor(data, { dtype });

describe('promotion', () => {
  test.each([
    ['bool', 'uint8', 'uint8'],
    ['int8', 'uint8', 'int16'],
    ['int16', 'uint16', 'int32'],
    ['int8', 'uint32', 'int64'],
    ['uint8', 'uint64', 'uint64'],
    ['int64', 'float16', 'float16'],
    ['float16', 'float32', 'float32'],
  ])('%s with %s is %s', (a, b, dtype) => {
    expect(add(of(a, [1]), of(b, [1])).dtype).toBe(dtype);
  });

  test.each(DTYPES)('%s meets every dtype as the reference says', (a) => {
    for (const b of DTYPES) {
      const [x, y] = [of(a, [1]), of(b, [1])];
      if (/uint64,int|^int\d+,uint64/.test([a, b])) expectError(() => add(x, y), 'dtype', a, b);
      else expect(add(x, y).dtype).toBe(promote(a, b));
    }
  });

  test('a plain number adopts the tensor’s dtype', () => {
    expectTensor(add(of('int32', 16777216), 1), 16777217, 'int32');
    expectTensor(add(1, of('int64', 2n ** 60n)), 2n ** 60n + 1n, 'int64');
    expectTensor(add(of('float64', 0), 0.1), 0.1, 'float64');
    expectTensor(mul(of('float16', 3), 0.5), 1.5, 'float16');
    expectTensor(mul(of('int32', 3), 0.5), 1.5, 'float32');
    expectTensor(strew.where([true, false], of('int8', [1, 2]), 0), [1, 0], 'int8');
    expectError(() => add(Uint8Array.of(1), 300), 'dtype', /300/);
  });
});

describe('element-wise ops', () => {
  test('broadcast as NumPy does', () => {
    expectTensor(add(full([1, 1, 4], 1), [0, 1, 2, 3]), [[[1, 2, 3, 4]]]);
    expectTensor(add([[10], [20]], [1, 2]), [
      [11, 12],
      [21, 22],
    ]);
    expect(add(zeros([0, 3]), [1, 2, 3]).shape).toEqual([0, 3]);
    expect(add([], 1).shape).toEqual([0]);
    expectError(() => add([1, 2], [1, 2, 3]), 'shape', /^add/, /\[2\]/, /\[3\]/);
    expectError(() => add([], [1, 2]), 'shape');
  });

  test('integers wrap, and bools add as OR', () => {
    expectTensor(add(of('int32', 2 ** 31 - 1), 1), -(2 ** 31));
    expectTensor(strew.sub(of('uint8', 0), 1), 255);
    expectTensor(add([true, true, false], [true, false, false]), [true, true, false]);
  });

  test('integer division that truncates never traps', () => {
    expectTensor(
      div(of('int32', [7, -7, -(2 ** 31)]), of('int32', [2, 2, -1]), { rounding: 'trunc' }),
      [3, -3, -(2 ** 31)],
    );
    expectTensor(div([-(2n ** 63n)], [-1n], { rounding: 'trunc' }), [-(2n ** 63n)]);
    expectError(
      () => div(Int32Array.of(1, 2), Int32Array.of(1, 0), { rounding: 'trunc' }),
      'argument',
      /^div/,
      /zero|0/,
    );
    expectTensor(div([1, -1, 0], 0), [Infinity, -Infinity, NaN]);
  });

  test('cast truncates and saturates, and NaN gives 0', () => {
    expectTensor(cast([1.9, -1.9, 300, -300, NaN], 'int8'), [1, -1, 127, -128, 0]);
    expectTensor(cast([-1, 1e30], 'uint64'), [0n, 2n ** 64n - 1n]);
  });

  test('every float16 survives a trip through float32', () => {
    const halves = Array.from({ length: 0x7c00 }, (_, bits) =>
      bits < 1024 ? bits * 2 ** -24 : (1024 + (bits % 1024)) * 2 ** ((bits >> 10) - 25),
    );
    const values = Float32Array.from([...halves, ...halves.map((value) => -value)]);
    const back = cast(cast(values, 'float16'), 'float32').data();
    expect(back.findIndex((value, i) => !Object.is(value, values[i]))).toBe(-1);
  });

  test('saturating functions stay finite', () => {
    expectTensor(strew.sigmoid([-1000, 1000]), [0, 1]);
    expectTensor(strew.tanh([-1000, 1000]), [-1, 1]);
    expectTensor(strew.softmax([1000, 1000, -Infinity]), [0.5, 0.5, 0]);
    expectTensor(strew.logSoftmax([0, -1000]), [0, -1000]);
  });

  test.each([
    ['exp', Math.exp, [-87, -30, 1e-9, 30, 88.5]],
    ['log', Math.log, [1e-44, 1e-30, 1.0001, 3e38]],
    ['tanh', Math.tanh, [1e-30, 1e-6, 0.01, 0.3]],
    ['sigmoid', (x) => 1 / (1 + Math.exp(-x)), [-80, -20, 1e-6]],
  ])('%s has a small relative error far from 1', (op, exact, values) => {
    const x = Float32Array.from(values);
    const errors = strew[op](x)
      .toArray()
      .map((y, i) => Math.abs(y / exact(x[i]) - 1));
    expect(Math.max(...errors)).toBeLessThan(2e-6);
  });
});

describe('reductions', () => {
  test('reduce all axes by default, and none for []', () => {
    expectTensor(
      sum([
        [1, 2],
        [3, 4],
      ]),
      10,
    );
    expectTensor(sum([[1, 2]], { axes: [] }), [[1, 2]]);
    expectTensor(sum([true, true, false]), 2, 'int32');
    expectTensor(strew.argmax([1, 3, 3]), 1, 'int32');
  });

  test('of nothing', () => {
    expectTensor(sum([]), 0);
    expectTensor(strew.mean([]), NaN);
    expectError(() => strew.max([]), 'shape', /^max/);
  });

  test('refuse an axis that is absent or repeated', () => {
    for (const axes of [1, [0, -1], 0.5, 'all']) {
      expectError(() => sum([1, 2], { axes }), ['shape', 'argument'], /^sum/);
    }
  });

  test('float32 sums stay accurate at 10⁸ elements, along either axis', () => {
    const x = full([1e8], 0.1);
    const error = (t, count) => Math.abs(t.data()[0] / (count * Math.fround(0.1)) - 1);
    strew.scope(() => {
      expect(error(sum(x), 1e8)).toBeLessThan(1e-5);
      expect(error(strew.mean(x), 1)).toBeLessThan(1e-5);
      expect(error(sum(reshape(x, [-1, 2]), { axes: 0 }), 5e7)).toBeLessThan(1e-5);
      expect(error(sum(reshape(x, [-1, 50]), { axes: 0 }), 2e6)).toBeLessThan(1e-5);
      expect(error(sum(reshape(x, [-1, 2, 2]), { axes: [0, 2] }), 5e7)).toBeLessThan(1e-5);
    });
    x.dispose();
  });
});

describe('addGrad', () => {
  test('sums over each operand’s broadcast axes', () => {
    const [dx, dy] = addGrad(
      [
        [1, 2],
        [3, 4],
      ],
      [2, 1],
      [2],
    );
    expectTensor(dx, [[3], [7]]);
    expectTensor(dy, [4, 6]);
  });

  test('copies nothing where there are none', () => {
    const dy = zeros([1, 1000]);
    const { bytes } = memory();
    expect(addGrad(dy, [1, 1000], [1000]).map((t) => t.shape)).toEqual([[1, 1000], [1000]]);
    expect(memory().bytes).toBe(bytes);
  });

  test('needs floats, and shapes that broadcast to dy’s', () => {
    expectError(() => addGrad(Int32Array.of(1), [1], [1]), 'dtype', /^addGrad/);
    expectError(() => addGrad([1, 2], [2], [3]), 'shape', /^addGrad/);
    expectError(() => addGrad([1, 2], [1], [1]), 'shape', /^addGrad/);
  });
});

describe('shapes', () => {
  test('reshape infers −1, copies 0, and reads sizes from tensors', () => {
    const x = zeros([2, 3, 4]);
    expect(reshape(x, [0, -1]).shape).toEqual([2, 12]);
    expect(reshape(x, of('int64', [-1, 0])).shape).toEqual([8, 3]);
    expect(reshape(x, [of('int32', [6]), -1, of('uint8', 2)]).shape).toEqual([6, 2, 2]);
    expect(reshape(zeros([0, 3]), [-1, 3]).shape).toEqual([0, 3]);
    expect(reshape(zeros([0, 3]), [3, 0], { allowZero: true }).shape).toEqual([3, 0]);
    expectTensor(reshape([5], []), 5);
  });

  test.each([[[1.5, 2]], [[-1, -1]], [[3, 1, 0]], [[2, -1]], [[4]], [[-3, -1]], [[NaN]]])(
    'reshape refuses %j',
    (shape) => expectError(() => reshape([1, 2, 3], shape), 'shape', /^reshape/),
  );

  test('reshape cannot infer −1 beside a size of 0', () => {
    const empty = zeros([0, 3]);
    expectError(() => reshape(empty, [0, -1], { allowZero: true }), 'shape', /^reshape/);
  });

  test('matmul, transpose, concat and slice refuse what does not fit', () => {
    expectError(() => strew.matmul([[1, 2]], [[1, 2]]), 'shape', /^matmul/, /\[1, 2\]/);
    expectError(() => strew.matmul(1, [1]), 'shape', /^matmul/);
    for (const perm of [[0, 0], [0], [0, 2]]) {
      expectError(() => strew.transpose([[1, 2]], perm), 'shape', /^transpose/);
    }
    expectError(() => strew.concat([[[1, 2]], [[1]]]), 'shape', /^concat/);
    expectError(() => strew.concat([]), 'argument', /^concat/);
    expectError(() => strew.slice([1, 2], [0, 0], [1, 1]), 'shape', /^slice/);
  });

  test('concat takes thousands of parts', () => {
    const numbers = Array.from({ length: 5000 }, (_, i) => i);
    expectTensor(strew.concat(numbers.map((i) => [i])), numbers);
  });
});
