import { beforeAll, describe, expect, test } from '@jest/globals';
import { init, tensor, zeros } from 'strew';
import { graphOf } from '../graph/support.js';
import { expectError, expectTensor } from '../support/expect.js';
import { convertAndRun, expectFailure, int32, int64, KNOWLEDGE } from './support.js';

beforeAll(() => init());

describe.each(KNOWLEDGE)('knowing the %s of the inputs', (knowledge) => {
  const run = (type, inputs, attrs, outputs) =>
    convertAndRun(knowledge, 'tflite', { type, inputs, attrs, outputs }).y;
  const scatter = (...inputs) => run('SCATTER_ND', inputs);

  test.each([
    ['float32', [0.5, 2, 1], [0, 2.5, 1]],
    ['uint8', [200, 100, 1], [0, 44, 1]],
    ['int8', [100, 100, 1], [0, -56, 1]],
    ['int32', [-5, 2, 1], [0, -3, 1]],
    ['int64', [2n ** 60n, 1n, 1n], [0n, 2n ** 60n + 1n, 1n]],
    ['bool', [true, true, false], [false, true, false]],
  ])('SCATTER_ND sums %s updates', (dtype, updates, expected) => {
    expectTensor(
      scatter(int32([[1], [1], [2]]), tensor(updates, { dtype }), int32([3])),
      expected,
      dtype,
    );
  });

  test('SCATTER_ND checks its types', () => {
    for (const dtype of ['float64', 'float16', 'int16', 'uint16', 'uint32', 'uint64']) {
      expectFailure(() => scatter(int32([[0]]), zeros([1], { dtype }), int32([1])), 'dtype', dtype);
    }
    expectFailure(() => scatter(int32([[0]]), [1], int64([1])), 'dtype', 'the same');
    expectFailure(() => scatter(int64([[0]]), [1], int64([1])), 'dtype', 'indices has dtype int64');
  });

  test.each([
    ['scalar indices', 0, [1], [1]],
    ['scalar updates', [0], 1, [1]],
    ['a scalar shape', [[0]], [1], 1],
    ['a shape of rank 2', [[0]], [1], [[1]]],
    ['leading sizes that differ', [[0], [0]], [1], [1]],
    ['updates of the wrong rank', [[0]], [1], [1, 1]],
    ['slices of the wrong size', [[0]], [[1, 2]], [1, 3]],
    ['too many coordinates', [[0, 0]], [1], [1]],
    ['a negative size', [[0]], [1], [-1]],
  ])('SCATTER_ND refuses %s', (_, indices, updates, shape) => {
    expectFailure(() => scatter(int32(indices), updates, int32(shape)), 'shape', 'y_op_1');
  });

  test.each([[[0, 4]], [[1, -1]], [[2, 0]]])('SCATTER_ND checks each coordinate of %j', (at) => {
    expectFailure(() => scatter(int32([at]), [1], int32([2, 3])), 'index', 'y_op_1');
  });

  test('SCATTER_ND has three inputs and one output', () => {
    const inputs = [int32([[0]]), [1], int32([1])];
    expectFailure(() => scatter(...inputs.slice(0, 2)), 'graph', 'input 2');
    expectFailure(() => scatter(...inputs, [1]), 'graph', 'input 3');
    expectFailure(() => run('SCATTER_ND', inputs, {}, ['y', 'z']), 'graph', 'output 1');
    expectFailure(() => run('SCATTER_ND', inputs, {}, []), 'graph', 'output 0');
  });

  test('GATHER, GATHER_ND and RESHAPE', () => {
    const x = [
      [1, 2],
      [3, 4],
    ];
    expectTensor(run('GATHER', [x, int32([1])], { axis: -1 }), [[2], [4]]);
    expectTensor(run('GATHER', [x, int64([[1], [0]])], { axis: 1, batch_dims: 1 }), [[2], [3]]);
    expectFailure(() => run('GATHER', [x, int32([-1])]), 'index', '-1');
    expectTensor(run('GATHER_ND', [x, int32([[1, 0]])]), [3]);
    expectTensor(run('RESHAPE', [x, int32([-1])], { new_shape: [4, 1] }), [1, 2, 3, 4]);
    expectTensor(run('RESHAPE', [x], { new_shape: [1, -1] }), [[1, 2, 3, 4]]);
    expect(run('RESHAPE', [zeros([3, 0]), int32([0, 5])]).shape).toEqual([0, 5]);
    expectFailure(() => run('RESHAPE', [x]), 'graph', 'new shape');
  });

  test('RESHAPE reads [0] in its attribute as a scalar, and its input only as an int32 vector', () => {
    expectTensor(run('RESHAPE', [[7]], { new_shape: [0] }), 7);
    for (const unusable of [int32(2), int32([[2]]), int64([2]), [2]]) {
      expectTensor(run('RESHAPE', [[1, 2], unusable], { new_shape: [2, 1] }), [[1], [2]]);
    }
    expectTensor(run('RESHAPE', [[[1, 2]], int64([2])]), [1, 2]);
    expectFailure(() => run('RESHAPE', [[7], int32([0])]), 'shape', 'does not fit');
  });

  test('RESHAPE infers -1 beside 0 from the other sizes', () => {
    const shapeOf = (from, to) => run('RESHAPE', [zeros(from), int32(to)]).shape;
    expect(shapeOf([4, 0], [2, 0, -1])).toEqual([2, 0, 2]);
    expect(shapeOf([4, 0], [2, -1])).toEqual([2, 0]);
    expectFailure(() => shapeOf([4], [0, -1]), 'shape', 'does not fit');
  });

  test('ADD applies its activation', () => {
    const add = (activation) =>
      run('ADD', [[-3, 0, 9], [0.5]], { fused_activation_function: activation });
    expectTensor(add(undefined), [-2.5, 0.5, 9.5]);
    expectTensor(add('RELU'), [0, 0.5, 9.5]);
    expectTensor(add('RELU_N1_TO_1'), [-1, 0.5, 1]);
    for (const relu6 of ['RELU6', 3]) expectTensor(add(relu6), [0, 0.5, 6]);
    expectFailure(() => add('SIGN_BIT'), 'graph', 'y_op_1', 'SIGN_BIT');
    expectFailure(() => run('ADD', [[1], int32([1])]), 'dtype', 'int32');
  });
});

test('SCATTER_ND resolves a constant shape at once, and a fed one on each run', () => {
  const inputs = { at: [[1, 1], 'int32'], updates: [[1]], fed: [[1], 'int32'] };
  const g = graphOf(inputs, { fixed: [[2], 'int32'], wrong: [[2, 2], 'int32'] });
  const add = (shape, name) =>
    g.convert('tflite', { type: 'SCATTER_ND', inputs: ['at', 'updates', shape], outputs: [name] });
  add('fixed', 'early');
  add('fed', 'late');
  expectError(() => add('wrong', 'never'), 'shape', 'never_op_1');
  expect([g.node('early').shape, g.node('late').shape]).toEqual([[2], [null]]);
  const program = g.compile({ outputs: ['late'] });
  expectTensor(program.run({ at: [[1]], updates: [5], fed: [2] }).late, [0, 5]);
  expectTensor(program.run({ at: [[1]], updates: [5], fed: [3] }).late, [0, 5, 0]);
});

test('a negative batch_dims counts from the rank of the indices', () => {
  const inputs = [
    [
      [1, 2],
      [3, 4],
    ],
    int32([[1], [0]]),
  ];
  const desc = { type: 'GATHER', inputs, attrs: { axis: 1, batch_dims: -1 } };
  expectTensor(convertAndRun('ranks', 'tflite', desc).y, [[2], [3]]);
});
