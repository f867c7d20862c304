import { beforeAll, describe, expect, test } from '@jest/globals';
import { init, zeros } from 'strew';
import { counting } from '../graph/support.js';
import { expectTensor } from '../support/expect.js';
import { convertAndRun, expectFailure, int32, KNOWLEDGE } from './support.js';

beforeAll(() => init());

describe.each(KNOWLEDGE)('knowing the %s of the inputs', (knowledge) => {
  const add = (...inputs) => convertAndRun(knowledge, 'libnd4j', { type: 'add', inputs }).y;
  const back = (...inputs) =>
    convertAndRun(knowledge, 'libnd4j', { type: 'add_bp', inputs, outputs: ['dx', 'dy'] });

  test("add broadcasts, and y takes x's dtype", () => {
    expectTensor(add([[1], [2]], [10, 20]), [
      [11, 21],
      [12, 22],
    ]);
    expectTensor(add(int32([1, -1]), [1.9, 0.9]), [2, -1], 'int32');
    expectTensor(add([0.5], Float64Array.of(1)), [1.5], 'float32');
    expectFailure(() => add([1, 2], [1, 2, 3]), 'shape', 'y_op_1');
  });

  test.each([
    [[3], [1, 1], [3]],
    [[1], [1, 1], [1, 1]],
    [[], [1, 1], [1, 1]],
    [[0], [1, 1], [1, 0]],
    [[3], [1, 1, 1], [1, 1, 3]],
    [[3], [2, 1], [2, 3]],
  ])('the sum of shapes %j and %j has %j, in either order', (x, y, shape) => {
    expect([add(zeros(x), zeros(y)).shape, add(zeros(y), zeros(x)).shape]).toEqual([shape, shape]);
  });

  test('an empty operand gives an empty sum', () => {
    expect(add(zeros([0, 3]), [1, 2, 3]).shape).toEqual([0, 3]);
    expect(add([[1], [2]], zeros([0])).shape).toEqual([2, 0]);
    expectFailure(() => add(zeros([0]), [1, 2]), 'shape', 'broadcast');
  });

  test.each([
    ['the same shape', [2], [2], [2], [0, 1], [0, 1]],
    ['a scalar', [3], [], [3], [0, 1, 2], 3],
    ['a scalar of rank 1', [3], [1], [3], [0, 1, 2], [3]],
    ['a scalar of rank 2', [3], [1, 1], [3], [0, 1, 2], [[3]]],
    ['a scalar x of rank 2', [1, 1], [3], [3], [[3]], [0, 1, 2]],
    ['a scalar of rank 2 that has added an axis', [3], [1, 1], [1, 3], [0, 1, 2], [[3]]],
    [
      'a broadcast y',
      [2, 2],
      [2],
      [2, 2],
      [
        [0, 1],
        [2, 3],
      ],
      [2, 4],
    ],
    [
      'a broadcast x',
      [2, 1],
      [2, 2],
      [2, 2],
      [[1], [5]],
      [
        [0, 1],
        [2, 3],
      ],
    ],
    ['both broadcast', [2, 1], [3], [2, 3], [[3], [12]], [3, 5, 7]],
    ['an empty sum', [0, 2], [2], [0, 2], [], [0, 0]],
  ])('add_bp with %s', (_, x, y, sum, expectedX, expectedY) => {
    const { dx, dy } = back(zeros(x), zeros(y), counting(sum));
    expectTensor(dx, expectedX);
    expectTensor(dy, expectedY);
  });

  test("gradients have their operand's dtype, which must be a float", () => {
    const { dx, dy } = back(Float64Array.of(0, 0), zeros([], { dtype: 'float16' }), int32([1, 2]));
    expectTensor(dx, [1, 2], 'float64');
    expectTensor(dy, 3, 'float16');
    expectFailure(() => back(int32([1]), [1], [1]), 'dtype', 'dx_op_1', 'x has dtype int32');
    expectFailure(() => back([1], int32([1]), [1]), 'dtype', 'y has dtype int32');
    expectFailure(() => back([1, 2], [1, 2], [1, 2, 3]), 'shape', 'dx_op_1');
    expectFailure(() => back([1], [1]), 'graph', 'input 2');
  });
});
