// Raw bytes, conversions on the way out, and the tensors of other libraries.
import * as strew from 'strew';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';

const { add, compile, fromBytes, gather, grad, init, sum, tensor, zeros } = strew;

beforeAll(() => init());

/** As in onnxruntime, the members are getters. */
class Other {
  #members;
  constructor(type, data, dims) {
    this.#members = { type, data, dims };
  }
  get type() {
    return this.#members.type;
  }
  get data() {
    return this.#members.data;
  }
  get dims() {
    return this.#members.dims;
  }
}

const halves = () => new Other('float16', Uint16Array.of(0x3c00, 0xc100), [1, 2]);

describe('data({ dtype }) and number()', () => {
  test('convert as cast does', async () => {
    const x = tensor([1.75, -300]);
    expect(x.data({ dtype: 'int8' })).toEqual(Int8Array.of(1, -128));
    expect(await x.read({ dtype: 'int64' })).toEqual(BigInt64Array.of(1n, -300n));
    expect(tensor([2049]).data({ dtype: 'float16' })).toEqual(Float32Array.of(2048));
    expect([tensor([[5n]]).number(), tensor(true).number()]).toEqual([5, 1]);
    expectNoLeak(() => x.data({ dtype: 'float16' }));
  });

  test('fill an array of the dtype that is asked for', () => {
    const [x, into] = [tensor([1n, 2n]), new Float32Array(2)];
    expect(x.data({ dtype: 'float32', into })).toBe(into);
    expect(into).toEqual(Float32Array.of(1, 2));
    expectError(() => x.data({ dtype: 'int32', into }), 'dtype', 'Int32Array');
    expectError(() => x.data({ dtype: 'float' }), 'dtype', "'float'");
    expectError(() => x.number(), 'shape', 'number:');
  });
});

describe('fromBytes and bytes()', () => {
  test('keep every bit, at any alignment, and copy', () => {
    const source = Uint8Array.of(9, 0x01, 0x7e, 0x00, 0x3c);
    const x = fromBytes(source.subarray(1), { dtype: 'float16', shape: [2, 1] });
    source.fill(0);
    x.bytes().fill(0);
    expectTensor(x, [[NaN], [1]], 'float16');
    expect([...new Uint8Array(x.bytes().buffer)]).toEqual([0x01, 0x7e, 0x00, 0x3c]);
    expectTensor(fromBytes(Uint8Array.of(0, 7).buffer, { dtype: 'bool' }), [false, true]);
    expect(zeros([0, 3]).bytes()).toHaveLength(0);
  });

  test('refuse what does not fit', () => {
    const bytes = new Uint8Array(6);
    expectError(() => fromBytes(bytes, { dtype: 'int32' }), 'shape', '6 bytes');
    expectError(() => fromBytes(bytes, { dtype: 'int16', shape: [2] }), 'shape', '3 elements');
    expectError(() => fromBytes(bytes), 'dtype', 'fromBytes:');
    expectError(() => fromBytes([1, 2], { dtype: 'int8' }), 'argument', 'ArrayBuffer');
  });
});

describe('{ data, dims, type }', () => {
  test('keeps its type and shape', () => {
    expectTensor(tensor(halves()), [[1, -2.5]], 'float16');
    expectTensor(tensor(halves(), { dtype: 'float64' }), [[1, -2.5]], 'float64');
    expectTensor(tensor(new Other('bool', Uint8Array.of(1), [])), true, 'bool');
    expectTensor(tensor(new Other('int64', [3], [1])), [3n], 'int64');
    expectTensor(tensor({ data: Uint16Array.of(0x3c00), dims: [1] }), [0x3c00], 'uint16');
  });

  test('goes wherever a tensor does', () => {
    const ids = new Other('int64', BigInt64Array.of(0n), [1, 1]);
    expectTensor(gather(halves(), ids), [[[1, -2.5]]], 'float16');
    expectTensor(add(1, halves()), [[2, -1.5]], 'float16');
    expectTensor(zeros([1, 2]).set(halves()), [[1, -2.5]]);
    const plain = { data: Float32Array.of(1, 2), dims: [2, 1] };
    expectTensor(grad((x) => sum(x))(plain)[0], [[1], [1]]);
    const joined = compile((list) => strew.concat(list));
    expectTensor(joined([plain, plain]), [[1], [2], [1], [2]]);
    expectTensor(compile((x) => add(x, x))(halves()), [[2, -5]], 'float16');
    const graph = new strew.Graph();
    graph.input('x', { dtype: 'float16' });
    graph.op('neg', 'x', 'y');
    expectTensor(graph.compile({ outputs: ['y'] }).run({ x: halves() }).y, [[-1, 2.5]]);
  });

  test('is checked', () => {
    const data = new Float32Array(2);
    for (const dims of [[3], [-1, -2], [0.5, 4], ['2'], [1, 1, 1, 1, 1, 1, 1, 1, 2]]) {
      expectError(() => tensor({ data, dims }), 'shape', 'dims');
    }
    expectError(() => tensor(new Other('string', ['a'], [1])), 'dtype', "'string'");
    expectError(() => tensor({ data: null, dims: [] }), 'argument', 'data');
    expectError(() => tensor(halves(), { dtype: 'int32' }), 'dtype', '-2.5');
  });
});

test('a tensor of another library serves as a shape', () => {
  const shape = { data: BigInt64Array.of(2n, 1n), dims: [2], type: 'int64' };
  expect(strew.reshape([1, 2], shape).shape).toEqual([2, 1]);
  expect(strew.zeros(shape).shape).toEqual([2, 1]);
  expect(strew.zeros([{ data: Int32Array.of(3), dims: [] }, 2]).shape).toEqual([3, 2]);
  expect(strew.zeros({ data: [4, 2], dims: [2] }).shape).toEqual([4, 2]);
  expectError(() => strew.zeros({ ...shape, dims: [2, 1] }), 'shape', 'a list of at most');
  expectError(() => strew.zeros({ ...shape, dims: [3] }), 'shape', 'does not fit its 2 elements');
  const halves = { data: Uint16Array.of(0x4000), dims: [1], type: 'float16' };
  expectError(() => strew.zeros(halves), 'dtype', 'float16');
  expectError(() => strew.tensor({ ...shape, dims: [2n] }), 'shape', 'dims');
  expectError(() => strew.tensor({ data: new Uint8Array(0), dims: [0, 2 ** 32] }), 'shape', 'dims');
});
