import { beforeAll, describe, expect, test } from '@jest/globals';
import { init, tensor, zeros } from 'strew';
import { counting, graphOf } from '../graph/support.js';
import { expectError, expectTensor } from '../support/expect.js';
import { convertAndRun, expectFailure, int32, int64, KNOWLEDGE } from './support.js';

beforeAll(() => init());

const X = [
  [1, 2],
  [3, 4],
  [5, 6],
];

describe.each(KNOWLEDGE)('knowing the %s of the inputs', (knowledge) => {
  const all = (type, inputs, attrs, outputs) =>
    convertAndRun(knowledge, 'paddle', { type, inputs, attrs, outputs });
  const run = (type, inputs, attrs, slot = 'Out') => all(type, inputs, attrs, { [slot]: ['y'] }).y;

  test('gather takes a list, a column or a scalar, along either axis', () => {
    expectTensor(run('gather', { X, Index: int32([2, 0]) }), [
      [5, 6],
      [1, 2],
    ]);
    expectTensor(run('gather', { X, Index: int64([[2], [0]]) }), [
      [5, 6],
      [1, 2],
    ]);
    expectTensor(run('gather', { X, Index: int32(1) }), [3, 4]);
    expectTensor(run('gather', { X, Index: int32([1]) }, { axis: 1 }), [[2], [4], [6]]);
    expectTensor(run('gather', { X, Index: int32([1]), Axis: int32([0]) }, { axis: 1 }), [[3, 4]]);
  });

  test('gather refuses what Paddle does, and checks against the axis', () => {
    expectFailure(() => run('gather', { Index: int32([0]) }), 'graph', 'y_op_1', 'input X');
    expectFailure(() => run('gather', { X }), 'graph', 'input Index');
    expectFailure(() => run('gather', { X, Index: int32([[0, 1]]) }), 'shape', 'y_op_1', '[K, 1]');
    expectFailure(() => run('gather', { X, Index: Int8Array.of(0) }), 'dtype', 'int8');
    for (const index of [-4, 3]) {
      expectFailure(() => run('gather', { X, Index: int32([index]) }), 'index', 'y_op_1');
    }
  });

  test("gather_grad adds duplicates into zeros of X's shape and the gradient's dtype", () => {
    const dy = tensor(
      [
        [1, 2],
        [10, 20],
      ],
      { dtype: 'float64' },
    );
    const gradient = (Index, attrs) =>
      run('gather_grad', { X, Index, 'Out@GRAD': dy }, attrs, 'X@GRAD');
    for (const attrs of [{}, { overwrite: true }, { overwrite: false }]) {
      expectTensor(
        gradient(int32([[2], [2]]), attrs),
        [
          [0, 0],
          [0, 0],
          [11, 22],
        ],
        'float64',
      );
    }
    const columns = { X, Index: int32([1, 1]), 'Out@GRAD': X };
    expectTensor(run('gather_grad', columns, { axis: -1 }, 'X@GRAD'), [
      [0, 3],
      [0, 7],
      [0, 11],
    ]);
    expectFailure(
      () => run('gather_grad', { X, Index: int32([0]) }, {}, 'X@GRAD'),
      'graph',
      'Out@GRAD',
    );
    expectFailure(() => gradient(int32([0])), 'shape', 'dy');
  });

  test('gather_nd, scatter and scatter_nd_add', () => {
    expectTensor(
      run('gather_nd', {
        X,
        Index: int32([
          [2, 1],
          [0, 0],
        ]),
      }),
      [6, 1],
    );
    const rows = {
      X,
      Ids: int32([[1], [1]]),
      Updates: [
        [10, 20],
        [30, 40],
      ],
    };
    expectTensor(run('scatter', rows), [
      [1, 2],
      [30, 40],
      [5, 6],
    ]);
    expectTensor(run('scatter', rows, { overwrite: false }), [
      [1, 2],
      [40, 60],
      [5, 6],
    ]);
    const cells = {
      X,
      Index: int32([
        [0, 1],
        [0, 1],
      ]),
      Updates: [10, 20],
    };
    expectTensor(run('scatter_nd_add', cells), [
      [1, 32],
      [3, 4],
      [5, 6],
    ]);
    expectFailure(() => run('gather_nd', { X, Index: int32([[0, 2]]) }), 'index', 'axis 1');
  });

  test('negative indices count from the end', () => {
    const [x, last] = [[1, 2, 3], int32([-1])];
    expectTensor(run('gather', { X: x, Index: last }), [3]);
    expectTensor(run('gather_nd', { X, Index: int32([[-1, -2]]) }), [5]);
    expectTensor(
      run('gather_grad', { X: x, Index: last, 'Out@GRAD': [9] }, {}, 'X@GRAD'),
      [0, 0, 9],
    );
    expectTensor(run('scatter', { X: x, Ids: last, Updates: [9] }), [1, 2, 9]);
    expectTensor(run('scatter_nd_add', { X: x, Index: int32([[-3]]), Updates: [9] }), [10, 2, 3]);
  });

  test('scatter ignores spare updates, but needs one for each id', () => {
    const scatter = (ids, Updates, attrs) =>
      run('scatter', { X: [1, 2, 3], Ids: int32(ids), Updates }, attrs);
    expectTensor(scatter([1], [7, 8]), [1, 7, 3]);
    expectTensor(scatter([[0], [-3]], [7, 8, 9], { overwrite: false }), [15, 2, 3]);
    expectTensor(scatter([], [7]), [1, 2, 3]);
    expectTensor(scatter(2, 7), [1, 2, 7]);
    expectFailure(() => scatter([0, 1], [7]), 'shape', 'updates');
  });

  test('lookup_table_v2 of an empty table takes only padding', () => {
    const lookup = (ids) =>
      run('lookup_table_v2', { W: zeros([0, 2]), Ids: int64(ids) }, { padding_idx: 4 });
    expectTensor(lookup([4]), [[0, 0]]);
    expect(lookup([]).shape).toEqual([0, 2]);
    expectFailure(() => lookup([0, 4]), 'index', 'size 0');
  });

  test('lookup_table_v2 gives zeros for the padding id, even outside the table', () => {
    const W = [
      [NaN, 2],
      [3, 4],
    ];
    const lookup = (ids, padding_idx) =>
      run('lookup_table_v2', { W, Ids: int64(ids) }, { padding_idx });
    expectTensor(lookup([[1], [0]], -1), [[[3, 4]], [[NaN, 2]]]);
    expectTensor(lookup([1, 0], 0), [
      [3, 4],
      [0, 0],
    ]);
    expectTensor(
      lookup([[7, 1]], 7),
      [
        [
          [0, 0],
          [3, 4],
        ],
      ],
      'float32',
    );
    expectFailure(() => lookup([7, 2], 7), 'index', 'y_op_1', 'indices[1] is 2');
    expectFailure(() => lookup([-1], -1), 'index', /is -1, outside axis 0 of size 2$/);
  });

  test('lookup_table_v2 takes the attributes of a saved model, but no distributed table', () => {
    const inputs = { W: [[1], [2]], Ids: int64([1]) };
    const saved = {
      epmap: [],
      height_sections: [],
      table_names: [],
      is_distributed: false,
      slot: 0,
      entry_config: '',
      table_class: 'none',
    };
    expectTensor(run('lookup_table_v2', inputs, saved), [[2]]);
    const sparse = { ...saved, is_sparse: true, remote_prefetch: true };
    expectTensor(run('lookup_table_v2', inputs, sparse), [[2]]);
    expectTensor(run('lookup_table_v2', inputs, { remote_prefetch: true }), [[2]]);
    const remote = { ...sparse, epmap: ['server:6174'] };
    expectFailure(() => run('lookup_table_v2', inputs, remote), 'graph', 'remote_prefetch');
  });

  test('elementwise_add places the operand of lower rank at axis', () => {
    const add = (x, y, axis) => run('elementwise_add', { X: x, Y: y }, { axis });
    expectTensor(add(X, [10, 20]), [
      [11, 22],
      [13, 24],
      [15, 26],
    ]);
    for (const axis of [0, -2]) {
      expectTensor(add(X, [10, 20, 30], axis), [
        [11, 12],
        [23, 24],
        [35, 36],
      ]);
      expectTensor(add([10, 20, 30], X, axis), [
        [11, 12],
        [23, 24],
        [35, 36],
      ]);
    }
    expect(add(zeros([2, 3, 4, 5]), zeros([3, 4]), 1).shape).toEqual([2, 3, 4, 5]);
    expectTensor(add([[1], [2]], [[10, 20]], 0), [
      [11, 21],
      [12, 22],
    ]);
    expectTensor(add([1], [2], 1), [3]);
    expectFailure(() => add([[1], [2]], [[10, 20]], 1), 'shape', 'axis is 1');
    expectFailure(() => add(X, [1, 2], 2), 'shape', 'axis is 2');
    expectFailure(() => add(X, int32([1, 2])), 'dtype', 'int32');
  });

  test('elementwise_add_grad sums under the same axis, and either output may be left out', () => {
    const inputs = { X: zeros([2, 3, 2]), Y: zeros([3]), 'Out@GRAD': counting([2, 3, 2]) };
    const gradients = (outputs) => all('elementwise_add_grad', inputs, { axis: 1 }, outputs);
    const { dx, dy } = gradients({ 'X@GRAD': ['dx'], 'Y@GRAD': ['dy'] });
    expectTensor(dx, inputs['Out@GRAD'].toArray());
    expectTensor(dy, [14, 22, 30]);
    expectTensor(gradients({ 'X@GRAD': [], 'Y@GRAD': ['dy'] }).dy, [14, 22, 30]);
    expect(gradients({ 'X@GRAD': ['dx'] }).dx.shape).toEqual([2, 3, 2]);
  });

  describe.each(['reshape', 'reshape2'])('%s', (type) => {
    const shapeOf = (inputs, shape) => run(type, { X, ...inputs }, { shape }).shape;

    test('takes ShapeTensor, else Shape, else the attribute', () => {
      const [ShapeTensor, Shape] = [{ each: [int32([1]), int32([-1])] }, int32([2, 3])];
      expect(shapeOf({ ShapeTensor, Shape }, [6])).toEqual([1, 6]);
      expect(shapeOf({ ShapeTensor: { each: [] }, Shape }, [6])).toEqual([2, 3]);
      expect(shapeOf({ Shape: { each: [] } }, [0, 1, -1])).toEqual([3, 1, 2]);
      expect(shapeOf({ X: [[7]] }, [])).toEqual([]);
      expect(shapeOf({ X: zeros([0, 3]) }, [-1, 3])).toEqual([0, 3]);
    });

    test('refuses a shape that is absent or does not fit', () => {
      expectFailure(() => shapeOf({}), 'graph', 'new shape');
      for (const shape of [[], [-1, -1], [-2, 3], [4, -1], [5], [1, 1, 0]]) {
        expectFailure(() => shapeOf({}, shape), 'shape', 'y_op_1');
      }
      expectFailure(() => shapeOf({ ShapeTensor: int32([2, 3]) }), 'shape', 'one element');
      expectFailure(() => shapeOf({ Shape: [6] }), 'dtype', 'float32');
    });
  });

  test('reshape2 gives XShape', () => {
    const { old } = all('reshape2', { X }, { shape: [6] }, { Out: ['y'], XShape: ['old'] });
    expect([old.shape, old.size]).toEqual([[0, 3, 2], 0]);
  });
});

test('reshape2 in place remembers the shape from before', () => {
  const g = graphOf({ x: [[3, 2]] });
  const desc = {
    type: 'reshape2',
    outputs: { Out: ['x'], XShape: ['old'] },
    attrs: { shape: [6] },
  };
  expectError(
    () => g.convert('paddle', { ...desc, inputs: { X: ['absent'] } }),
    'graph',
    "'absent'",
  );
  g.convert('paddle', { ...desc, inputs: { X: ['x'] } });
  expect(g.nodes().map(({ name, shape }) => [name, shape])).toEqual([
    ['x_var_1', [3, 2]],
    ['x', [6]],
    ['old', [0, 3, 2]],
  ]);
});
