import { beforeAll, describe, expect, test } from '@jest/globals';
import * as strew from 'strew';
import { withRoomFor } from '../graph/support.js';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';

const { add, compile, gather, gatherReduce, grad, init, memory, mul, reshape, scope, sum } = strew;
const { tensor, zeros } = strew;

beforeAll(() => init());

const CLASSES = Object.entries({
  bool: Uint8Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float16: Float32Array,
  float32: Float32Array,
  float64: Float64Array,
});

function detached(array) {
  structuredClone(array.buffer, { transfer: [array.buffer] });
  return array;
}

test.each(CLASSES)('%s goes in by set, and out into part of an array', async (dtype, Type) => {
  const values = Type.from([1, 0, 1, 1], Type.name.startsWith('Big') ? BigInt : Number);
  const t = zeros([2, 2], { dtype });
  expect(t.set(values)).toBe(t);
  expect([t.dtype, t.shape]).toEqual([dtype, [2, 2]]);
  for (const reader of ['data', 'read']) {
    const whole = new Type(6);
    const into = whole.subarray(1, 5);
    expect(await t[reader]({ into })).toBe(into);
    expect(Array.from(whole, Number)).toEqual([0, 1, 0, 1, 1, 0]);
  }
  expectNoLeak(() => t.set(values).data({ into: values }));
  t.dispose();
});

describe('into', () => {
  test('may be shared, resizable, clamped, empty or undefined', () => {
    const t = tensor(Uint8Array.of(1, 200));
    const shared = new Uint8Array(new SharedArrayBuffer(2));
    const resizable = new Uint8Array(new ArrayBuffer(2, { maxByteLength: 8 }));
    for (const into of [shared, resizable, new Uint8ClampedArray(2), Buffer.alloc(2), undefined]) {
      expect([...t.data({ into })]).toEqual([1, 200]);
    }
    resizable.buffer.resize(1);
    expectError(() => t.data({ into: resizable }), 'shape', 'into has 1 elements');
    const into = new Float32Array(0);
    expect(zeros([3, 0]).data({ into })).toBe(into);
  });

  test.each([
    ['float16', undefined, Float32Array],
    ['int8', 'float32', Float32Array],
    ['int64', 'float16', Float32Array],
    ['float32', 'int64', BigInt64Array],
  ])('takes %s as %s with no room for a converted copy', async (own, dtype, Type) => {
    const values = Array.from({ length: 200_003 }, (_, at) => at % 101);
    const [t, into] = [tensor(values, { dtype: own }), new Type(values.length)];
    await withRoomFor(200_000, () => expectNoLeak(() => t.data({ into, dtype })));
    expect(Array.from(into, Number)).toEqual(values);
    expect(t.data({ dtype })).toEqual(into);
    t.dispose();
  });

  test('is left alone unless it fits', async () => {
    const t = tensor([1, 2]);
    const [long, wide] = [new Float32Array(3), new Float64Array(2)];
    expectError(() => t.data({ into: long }), 'shape', 'into has 3 elements, but the tensor has 2');
    expectError(() => t.data({ into: wide }), 'dtype', 'float64', 'needs a Float32Array');
    expect([...long, ...wide]).toEqual([0, 0, 0, 0, 0]);
    for (const into of [[0, 0], null, new DataView(new ArrayBuffer(8)), t]) {
      expectError(() => t.data({ into }), 'argument', 'must be a typed array');
    }
    expectError(() => t.data({ into: detached(new Float32Array(2)) }), 'argument', 'detached');
    expectError(() => t.data({ onto: long }), 'argument', 'unknown option');
    expectError(() => t.data(long), 'argument', 'options');
    await expect(t.read({ into: long })).rejects.toMatchObject({ code: 'shape' });
    t.dispose();
    expectError(() => t.data({ into: long.subarray(1) }), 'disposed');
  });
});

describe('set', () => {
  test('converts as tensor() does', () => {
    const t = zeros([2, 1], { dtype: 'int8' });
    expectTensor(t.set([[1], [-2]]), [[1], [-2]], 'int8');
    expectTensor(t.set(Float64Array.of(3, 4)), [[3], [4]], 'int8');
    expectTensor(t.set(tensor([5.5, 6.5])), [[5], [6]], 'int8');
    expectTensor(t.set(t), [[5], [6]]);
    expectTensor(tensor(1).set(2), 2);
    expect([...tensor([false]).set(Uint8Array.of(7)).data()]).toEqual([1]);
  });

  test('changes nothing if it fails', () => {
    const t = tensor([[1, 2, 3]], { dtype: 'int8' });
    expectError(() => t.set(Int8Array.of(9, 9)), 'shape', 'set: data has shape [2]', '[1, 3]');
    expectError(() => t.set([[9], [9], [9]]), 'shape');
    expectError(() => t.set(9), 'shape');
    expectError(() => t.set([9, 9, 300]), 'dtype', 'data[2] is 300');
    expectError(() => t.set(detached(new Int8Array(3))), 'argument', 'detached');
    expectError(() => t.set(), 'argument');
    expectTensor(t, [[1, 2, 3]]);
    t.dispose();
    expectError(() => t.set(new Int8Array(3)), 'disposed');
  });

  test('changes no other tensor, and keeps no array', () => {
    const t = tensor([1, 2]);
    const view = reshape(t, [2, 1]);
    const array = Float32Array.of(3, 4);
    t.set(array);
    array.fill(0);
    const other = zeros([2]).set(t);
    t.set(Float32Array.of(5, 6));
    expect([view, other, t].map((each) => `${each.data()}`)).toEqual(['1,2', '3,4', '5,6']);
  });

  test('needs memory only if the storage is shared', async () => {
    const t = zeros([100]);
    const ones = new Float32Array(100).fill(1);
    await init({ maxMemoryBytes: memory().bytes });
    try {
      t.set(ones);
      const view = reshape(t, [10, 10]);
      expectError(() => t.set(new Float32Array(100)), 'memory');
      view.dispose();
      expect(t.data()).toEqual(ones);
    } finally {
      await init({ maxMemoryBytes: Infinity });
    }
  });

  test.each([Int32Array, Array])('forgets what was known of indices, given an %p', (Type) => {
    const ids = (id) => Type.from({ length: 2048 }, () => id);
    const x = tensor([0, 1].map((value) => Array(16).fill(value + 1)));
    const [from, to] = [0, 0].map((id) => tensor(ids(id), { dtype: 'int32' }));
    const sums = () => scope(() => sum(gatherReduce(x, from, to, 2), { axes: 1 }).toArray());
    const thrice = () => [sums(), sums(), sums()].at(-1);
    expect(thrice()).toEqual([32768, 0]);
    to.set(ids(1));
    expect(thrice()).toEqual([0, 32768]);
    from.set(ids(1));
    expect(thrice()).toEqual([0, 65536]);
    from.set(ids(2));
    expectError(() => gather(x, from), 'index');
  });

  test('under grad, serves for constants alone', () => {
    const scale = tensor([2, 3]);
    const [slope] = grad((x) => {
      const product = mul(x, scale);
      scale.set(Float32Array.of(10, 20));
      expectError(() => x.set(Float32Array.of(0, 0)), 'argument', 'no gradient');
      expectError(() => scale.set(product), 'argument', 'no gradient');
      return sum(add(product, mul(x, scale)));
    })([1, 1]);
    expectTensor(slope, [12, 23]);
  });

  test('reaches a compiled function through its arguments, and through what it closes over', () => {
    const [x, bias] = [zeros([2000]), zeros([2000])];
    const total = compile((given) => sum(add(given, bias)));
    expect(total(x).item()).toBe(0);
    for (const t of [x, bias]) t.set(new Float32Array(2000).fill(1));
    expect(total(x).item()).toBe(4000);
  });

  test('within compile, changes a tensor for the ops that follow it, and no earlier ones', () => {
    const outside = tensor([5, 6]);
    const two = Float32Array.of(7, 8);
    const replace = compile((x) => [add(x, 0), add(x.set([1, 2]), 0)]);
    expect(replace(outside).map((t) => t.toArray())).toEqual([
      [5, 6],
      [1, 2],
    ]);
    const steps = compile((x) => {
      const own = zeros([2]);
      const first = add(x, own.set(two));
      return add(first, own.set(x));
    });
    expectTensor(steps(outside), [9, 12]);
    expectTensor(steps([0, 1]), [7, 10]);
  });
});

test('initialMemoryBytes sizes the heap, and leaves tensors as they are', async () => {
  const t = tensor([1, 2]);
  const initialMemoryBytes = memory().heapBytes + 40e6;
  await init({ initialMemoryBytes });
  const { heapBytes } = memory();
  expect(heapBytes).toBeGreaterThanOrEqual(initialMemoryBytes);
  zeros([9e6]).dispose();
  await init({ initialMemoryBytes: 0 });
  for (const [bytes, code] of [
    [2 ** 32 + 1, 'memory'],
    [Infinity, 'memory'],
    [-1, 'argument'],
    [NaN, 'argument'],
    ['1', 'argument'],
  ]) {
    await expect(init({ initialMemoryBytes: bytes })).rejects.toMatchObject({ code });
  }
  expect(memory().heapBytes).toBe(heapBytes);
  expectTensor(add(t, 1), [2, 3]);
});
