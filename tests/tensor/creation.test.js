import { arange, full, init, tensor, zeros } from 'strew';
import { DTYPES, INTEGERS, limitsOf, storeAs } from '../reference/dtypes.js';
import { expectError, expectTensor } from '../support/expect.js';

beforeAll(() => init());

const TYPED_ARRAYS = [
  [Int8Array, 'int8'],
  [Uint8Array, 'uint8'],
  [Uint8ClampedArray, 'uint8'],
  [Int16Array, 'int16'],
  [Uint16Array, 'uint16'],
  [Int32Array, 'int32'],
  [Uint32Array, 'uint32'],
  [BigInt64Array, 'int64'],
  [BigUint64Array, 'uint64'],
  [Float32Array, 'float32'],
  [Float64Array, 'float64'],
];

describe('tensor', () => {
  test.each([
    [2.5, 'float32', []],
    [3n, 'int64', []],
    [true, 'bool', []],
    [[], 'float32', [0]],
    [[[], []], 'float32', [2, 0]],
    [[[1, 2, 3]], 'float32', [1, 3]],
    [[1n, -2n], 'int64', [2]],
    [[true, false], 'bool', [2]],
    [[[[[[[[[1]]]]]]]], 'float32', [1, 1, 1, 1, 1, 1, 1, 1]],
  ])('infers the dtype and shape of plain data (%#)', (data, dtype, shape) => {
    const x = tensor(data);
    expect([x.shape, x.device]).toEqual([shape, 'wasm']);
    expect(x.size).toBe(shape.reduce((a, b) => a * b, 1));
    expectTensor(x, data, dtype);
  });

  test.each(TYPED_ARRAYS)('keeps the type of a %p, and copies it', (Type, dtype) => {
    const store = storeAs(dtype);
    const source = Type.from([1, 2, 3].map(store));
    const x = tensor(source.subarray(1));
    source.fill(store(9));
    expectTensor(x, [2, 3].map(store), dtype);
  });

  test('takes a shape for flat data', () => {
    expectTensor(tensor([1, 2, 3, 4], { shape: [2, 1, 2] }), [[[1, 2]], [[3, 4]]]);
    expectError(() => tensor([1, 2, 3], { shape: [2, 2] }), 'shape', /^tensor/, /3/, /2, 2/);
  });

  test.each(INTEGERS)('%s holds both ends of its range, and nothing past them', (dtype) => {
    const [low, high] = limitsOf(dtype);
    expectTensor(tensor([low, high], { dtype }), [low, high].map(storeAs(dtype)), dtype);
    for (const value of [low - 1n, high + 1n, Number(high) + 1, 1.5, NaN, Infinity]) {
      expectError(() => tensor([value], { dtype }), 'dtype', dtype);
    }
  });

  test('checks typed arrays that it converts, too', () => {
    expectTensor(tensor(Float64Array.of(1, 255), { dtype: 'uint8' }), [1, 255], 'uint8');
    for (const data of [Int32Array.of(256), Int8Array.of(-1), Float32Array.of(0.5)]) {
      expectError(() => tensor(data, { dtype: 'uint8' }), 'dtype', `${data[0]}`);
    }
  });

  test('rounds to the nearest float16, ties to even, in one step', () => {
    const given = [0.1, 2049, 2051, 2049.0000001, 65519, 65520, 2 ** -24, 2 ** -25, -0, NaN];
    const stored = [0.0999755859375, 2048, 2052, 2050, 65504, Infinity, 2 ** -24, 0, -0, NaN];
    expectTensor(tensor(given, { dtype: 'float16' }), stored, 'float16');
  });

  test.each([[[[1, 2], [3]]], [[[1], 2]], [[1, [2]]], [[[], [1]]]])('refuses ragged %j', (data) => {
    expectError(() => tensor(data), 'shape', /^tensor/);
  });

  test.each([['1'], [null], [undefined], [{}], [['1']], [[1, null]], [Array(2)], [() => 1]])(
    'refuses %p',
    (data) => expectError(() => tensor(data), 'argument', /^tensor/),
  );

  test.each(['float', 'toString', 3])('refuses the dtype %p', (dtype) => {
    expectError(() => tensor(1, { dtype }), 'dtype', `${dtype}`, /float32/);
  });
});

describe('zeros, full and arange', () => {
  test.each(DTYPES)('fill %s', (dtype) => {
    const store = storeAs(dtype);
    const ones = full([37], 1, { dtype });
    expect([ones.dtype, ...ones.data()]).toEqual([dtype, ...Array(37).fill(store(1))]);
    ones.dispose();
    expect([...zeros([37], { dtype }).data()]).toEqual(Array(37).fill(store(0)));
  });

  test('have their default dtypes', () => {
    expectTensor(zeros([1, 2]), [[0, 0]], 'float32');
    expectTensor(zeros([]), 0, 'float32');
    expectTensor(full([2], 0.5), [0.5, 0.5], 'float32');
    expectTensor(full([1], 2n ** 62n + 1n), [2n ** 62n + 1n], 'int64');
    expectTensor(full([1], true), [true], 'bool');
    expectTensor(arange(3), [0, 1, 2], 'int32');
    expectTensor(arange(0), [], 'int32');
    expectTensor(arange(2, { dtype: 'int64' }), [0n, 1n], 'int64');
    expectTensor(arange(2, { dtype: 'float16' }), [0, 1], 'float16');
  });

  test.each([-1, 1.5, NaN, Infinity, '2'])('refuse the size %p', (size) => {
    expectError(() => zeros([size]), 'shape', /^zeros/);
    expectError(() => arange(size), 'argument', /^arange/);
  });

  test('refuse values that the dtype cannot hold', () => {
    expectError(() => full([2], 300, { dtype: 'uint8' }), 'dtype', /300/);
    expectError(() => arange(300, { dtype: 'uint8' }), 'dtype', /uint8/);
  });
});

describe('reading', () => {
  test.each([
    ...TYPED_ARRAYS.filter(([Type]) => Type !== Uint8ClampedArray),
    [Uint8Array, 'bool'],
    [Float32Array, 'float16'],
  ])('data() and read() give a %p for %s', async (Type, dtype) => {
    const x = full([2, 2], 1, { dtype });
    expect(x.data()).toEqual(Type.from([1, 1, 1, 1].map(storeAs(dtype))));
    expect(await x.read()).toEqual(x.data());
  });

  test('data() is a copy', () => {
    const x = tensor([1, 2]);
    x.data().fill(9);
    expectTensor(x, [1, 2]);
  });

  test('changing a shape, given or read, does not change the tensor', () => {
    const shape = [2, 3];
    const x = zeros(shape);
    shape[0] = 100;
    Reflect.set(x.shape, 1, 100);
    expect([x.shape, x.data().length]).toEqual([[2, 3], 6]);
  });

  test('item() gives the one element', () => {
    expect([tensor([[2.5]]).item(), tensor(7n).item(), tensor(true).item()]).toEqual([
      2.5,
      7n,
      true,
    ]);
    const pair = tensor([1, 2]);
    expectError(() => pair.item(), 'shape', /^item/);
  });

  test('to() gives a tensor that can be freed by itself', async () => {
    const x = tensor([1, 2]);
    (await x.to('wasm')).dispose();
    expectTensor(x, [1, 2]);
    const pending = x.to('wasm');
    expectError(() => tensor(pending), 'argument', /a promise \(await it\)/);
    await expect(x.to('cuda')).rejects.toThrow(/cuda/);
  });
});
