// Where ONNX's rules are easiest to miss: the ends of ranges, empty axes and factors.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { init, tensor, zeros } from 'strew';
import { expectTensor } from '../support/expect.js';
import { convertAndRun, expectFailure, int32, int64, KNOWLEDGE } from './support.js';

beforeAll(() => init());

const MOST = 2n ** 63n - 1n;

describe.each(KNOWLEDGE)('knowing the %s of the inputs', (knowledge) => {
  const run = (type, inputs, attrs) => convertAndRun(knowledge, 'onnx', { type, inputs, attrs }).y;
  const range = (dtype, ends) =>
    run(
      'Range',
      ends.map((end) => tensor(end, { dtype })),
    );

  test('integer totals keep their dtype, and wrap', () => {
    const bytes = tensor([200, 100], { dtype: 'uint8' });
    expectTensor(run('ReduceSum', [bytes], { keepdims: 0 }), 44, 'uint8');
    expectTensor(run('CumSum', [int32([2e9, 2e9]), int64(0)]), [2e9, -294967296], 'int32');
    expectTensor(run('MatMul', [int32([2e9, 2e9]), int32([1, 1])]), -294967296, 'int32');
    expectTensor(run('ReduceMean', [int32([1, 2])], { keepdims: 0 }), 1, 'int32');
  });

  test.each([
    ['int32', [-2e9, 2e9, 1e9], [-2e9, -1e9, 0, 1e9]],
    ['int32', [2e9, -2e9, 1e9], []],
    ['int32', [2e9, -2e9, -1.5e9], [2e9, 5e8, -1e9]],
    ['int16', [-30000, 30000, 25000], [-30000, -5000, 20000]],
    ['int64', [-MOST, MOST, MOST], [-MOST, 0n]],
    ['int64', [MOST, -MOST - 1n, -MOST - 1n], [MOST, -1n]],
    ['int64', [0n, 2n ** 60n + 1n, 2n ** 60n], [0n, 2n ** 60n]],
    ['int64', [MOST - 2n, MOST, 1n], [MOST - 2n, MOST - 1n]],
    ['float32', [-3, 3, 2].map((x) => x * 2 ** 126), [-3, -1, 1].map((x) => x * 2 ** 126)],
    ['float64', [0.5, 0.5, 1], []],
    ['float64', [0, -Infinity, 1], []],
  ])('Range of %s, case %#', (dtype, ends, expected) => {
    expectTensor(range(dtype, ends), expected, dtype);
  });

  test('a Range without an end is refused', () => {
    for (const dtype of ['int32', 'int64', 'float32']) {
      for (const limit of [-1, 0, 1]) {
        expectFailure(() => range(dtype, [0, limit, 0]), 'argument', 'y_op_1', 'delta is 0');
      }
    }
    expectFailure(() => range('float32', [0, NaN, 1]), 'argument', 'NaN');
    expectFailure(() => range('float32', [0, Infinity, 1]), 'memory', 'y_op_1');
    expectFailure(() => range('int32', [0, [1, 2], 1]), 'shape', 'scalars');
  });

  test('Slice clamps as the specification says', () => {
    const clamp = (x, low, high) => Math.max(low, Math.min(high, x));
    for (const size of [0, 1, 5]) {
      const x = Float32Array.from({ length: size }, (_, at) => at);
      for (const step of [-2, -1, 3]) {
        for (const start of [-7, -1, 0, 9]) {
          for (const end of [-100, -5, 2, 100]) {
            const [from, to] = [start, end].map((at) => (at < 0 ? at + size : at));
            const last = step < 0 ? size - 1 : size;
            const stop = clamp(to, step < 0 ? -1 : 0, last);
            const expected = [];
            for (let at = clamp(from, 0, last); size > 0 && (stop - at) * step > 0; at += step)
              expected.push(at);
            expectTensor(
              run('Slice', [x, ...[start, end, 0, step].map((n) => int64([n]))]),
              expected,
            );
          }
        }
      }
    }
  });

  test.each([
    ['float16', -Infinity, Infinity],
    ['float32', -Infinity, Infinity],
    ['float64', -Infinity, Infinity],
    ['int8', -128, 127],
    ['uint8', 0, 255],
    ['int32', -(2 ** 31), 2 ** 31 - 1],
    ['uint32', 0, 2 ** 32 - 1],
    ['int64', -MOST - 1n, MOST],
    ['uint64', 0n, 2n * MOST + 1n],
    ['bool', false, true],
  ])('an empty axis of %s reduces to the identity', (dtype, least, most) => {
    const x = zeros([0, 2], { dtype });
    expectTensor(run('ReduceMax', [x, int64([0])], { keepdims: 0 }), [least, least], dtype);
    expectTensor(run('ReduceMin', [x]), [[most]], dtype);
    expect(run('ReduceMin', [x, int64([1])]).shape).toEqual([0, 1]);
    if (dtype === 'bool') return;
    expect(Number(run('ReduceSum', [x]).item())).toBe(0);
    expect(Number(run('ReduceMean', [x]).item())).toBe(least === -Infinity ? NaN : 0);
  });

  test('a mean of integers is truncated, and does not overflow', () => {
    const x = int32([
      [2e9, 2e9],
      [-1, -2],
    ]);
    expectTensor(run('ReduceMean', [x, int64([1])], { keepdims: 0 }), [2e9, -1], 'int32');
  });

  test.each([
    ['float32', [NaN], { beta: 0 }, 6],
    ['float32', [Infinity], { alpha: 0.5, beta: 0 }, 3],
    ['float32', [4], { alpha: 0 }, 4],
    ['float16', [2 ** -14], { alpha: 0, beta: 2 ** 17 }, 8],
    ['int32', [5], { beta: 0 }, 6],
    ['int32', [5], { alpha: -2, beta: 3 }, 3],
    ['int32', [5], { alpha: 0.25, beta: 0.5 }, 4],
    ['int64', [2n ** 60n + 1n], { beta: 2 }, 2n ** 61n + 8n],
  ])('Gemm of %s, case %#', (dtype, c, attrs, expected) => {
    const inputs = [[[2]], [[3]], c].map((values) => tensor(values, { dtype }));
    expectTensor(run('Gemm', inputs, attrs), [[expected]], dtype);
  });
});
