import { beforeAll, describe, expect, test } from '@jest/globals';
import * as strew from 'strew';
import { counting } from '../graph/support.js';
import { expectTensor } from '../support/expect.js';
import { convertAndRun, expectFailure, int32, int64, ints, KNOWLEDGE } from './support.js';

beforeAll(() => strew.init());

const X = [
  [1, 5],
  [3, 2],
];
const bools = (...values) => values;

describe.each(KNOWLEDGE)('knowing the %s of the inputs', (knowledge) => {
  const run = (type, inputs, attrs, opset) =>
    convertAndRun(knowledge, 'onnx', { type, inputs, attrs, opset }).y;

  test.each([
    [
      'Add',
      [X, [10, 20]],
      {},
      [
        [11, 25],
        [13, 22],
      ],
    ],
    [
      'Sub',
      [X, 1],
      {},
      [
        [0, 4],
        [2, 1],
      ],
    ],
    [
      'Mul',
      [X, 2],
      {},
      [
        [2, 10],
        [6, 4],
      ],
    ],
    ['Div', [Int32Array.of(7, -7), Int32Array.of(2)], {}, [3, -3]],
    ['Less', [[1, 2], 2], {}, [true, false]],
    ['Greater', [[1, 3], 2], {}, [false, true]],
    ['Equal', [[1, 2], 2], {}, [false, true]],
    ['Max', [[1, 9], [5], [6, 0]], {}, [6, 9]],
    ['Min', [[1, 9], [5]], {}, [1, 5]],
    ['Sum', [[1], [2], [3], [4]], {}, [10]],
    ['Sum', [[1]], {}, [1]],
    ['Where', [bools(true, false), [1, 2], 9], {}, [1, 9]],
    ['Identity', [X], {}, X],
    ['MatMul', [X, [1, 10]], {}, [51, 23]],
    [
      'Gemm',
      [X, X],
      {},
      [
        [16, 15],
        [9, 19],
      ],
    ],
    ['Gemm', [X, [[1, 0]], [4]], { transA: 1, transB: 1, alpha: 2, beta: 0.5 }, [[4], [12]]],
    [
      'Transpose',
      [X],
      {},
      [
        [1, 3],
        [5, 2],
      ],
    ],
    ['Transpose', [X], { perm: [0, 1] }, X],
    [
      'Concat',
      [X, [[7], [8]]],
      { axis: -1 },
      [
        [1, 5, 7],
        [3, 2, 8],
      ],
    ],
    ['Slice', [X, ints(1), ints(2n ** 63n - 1n)], {}, [[3, 2]]],
    [
      'Slice',
      [X, ints(-1), ints(-(2n ** 63n)), ints(1), ints(-1)],
      {},
      [
        [5, 1],
        [2, 3],
      ],
    ],
    ['Slice', [[1, 2, 3], ints(0), ints(3), undefined, ints(2)], {}, [1, 3]],
    ['ReduceSum', [X], {}, [[11]]],
    ['ReduceSum', [X, ints(1)], { keepdims: 0 }, [6, 5]],
    ['ReduceSum', [X, ints()], { keepdims: 0 }, 11],
    ['ReduceSum', [X, ints()], { noop_with_empty_axes: 1 }, X],
    ['ReduceSum', [X], { noop_with_empty_axes: 1 }, X],
    ['ReduceMean', [X], { axes: [0] }, [[2, 3.5]]],
    ['ReduceMax', [X, ints(-1)], {}, [[5], [3]]],
    ['ReduceMin', [X], { axes: [], keepdims: 0 }, 1],
    ['ArgMax', [X], {}, [[1n, 0n]]],
    ['ArgMax', [X], { axis: -1 }, [[1n], [0n]]],
    ['ArgMax', [X], { axis: 1, keepdims: 0 }, [1n, 0n]],
    ['Cast', [[1.9, -1.9]], { to: 7 }, [1n, -1n]],
    ['Cast', [[2, 0]], { to: 9, saturate: 1 }, [true, false]],
    ['CastLike', [[1.5], ints(0)], {}, [1n]],
    ['Shape', [[X]], {}, [1n, 2n, 2n]],
    ['Shape', [[X]], { start: -2 }, [2n, 2n]],
    ['Shape', [[X]], { end: 1 }, [1n]],
    ['Squeeze', [[[[1], [2]]]], {}, [1, 2]],
    ['Squeeze', [[[[1], [2]]], ints(-1)], {}, [[1, 2]]],
    ['Squeeze', [[[[1], [2]]]], { axes: [0] }, [[1], [2]]],
    ['Unsqueeze', [[1, 2], ints(-1, 0)], {}, [[[1], [2]]]],
    ['Unsqueeze', [[1, 2]], { axes: [1] }, [[1], [2]]],
    ['Flatten', [[X]], {}, [[1, 5, 3, 2]]],
    ['Flatten', [X], { axis: 2 }, [[1], [5], [3], [2]]],
    [
      'Expand',
      [[[1], [2]], ints(1, 1, 2)],
      {},
      [
        [
          [1, 1],
          [2, 2],
        ],
      ],
    ],
    ['Range', [3n, 9n, 4n], {}, [3n, 7n]],
    ['Range', [1, 0, -0.25], {}, [1, 0.75, 0.5, 0.25]],
    ['Range', [5n, 2n, 1n], {}, []],
    ['ConstantOfShape', [ints(1, 2)], {}, [[0, 0]]],
    ['ConstantOfShape', [ints(2)], { value: ints(7) }, [7n, 7n]],
    ['Gather', [X, ints(-1)], { axis: 1 }, [[5], [2]]],
    ['GatherND', [X, [ints(-1), ints(0)]], { batch_dims: 1 }, [5, 3]],
    [
      'ScatterND',
      [
        [1, 2],
        [ints(-1), ints(1)],
        [3, 4],
      ],
      { reduction: 'mul' },
      [1, 24],
    ],
  ])('%s, case %#', (type, inputs, attrs, expected) => {
    expectTensor(run(type, inputs, attrs), expected);
  });

  test.each([
    'Neg',
    'Exp',
    'Log',
    'Sqrt',
    'Floor',
    'Relu',
    'Sigmoid',
    'Tanh',
    'Softmax',
    'LogSoftmax',
  ])('%s is its companion', (type) => {
    const x = [
      [-1.5, 0.25],
      [2, 3],
    ];
    expectTensor(run(type, [x]), strew[type[0].toLowerCase() + type.slice(1)](x).toArray());
  });

  test('before opset 13, Softmax takes the axes from `axis` on together', () => {
    const x = strew.zeros([1, 2, 4]);
    const first = (attrs, opset) => run('Softmax', [x], attrs, opset).toArray()[0][0][0];
    expect([first({}, 12), first({ axis: 2 }, 12), first({}, 13), first({ axis: 1 }, 13)]).toEqual([
      1 / 8,
      1 / 4,
      1 / 4,
      1 / 2,
    ]);
  });

  test.each([
    ['Add', [X, ints(1)], {}, 'dtype', 'int64'],
    ['GatherND', [X, [Int32Array.of(0)]], {}, 'dtype', 'int32'],
    ['Gather', [X, ints(-3)], {}, 'index', '-3'],
    ['Gather', [X, ints(0)], { axis: 0.5 }, 'graph', 'axis'],
    ['Gather', [X, ints(0)], { axis: 'rows' }, 'graph', 'rows'],
    ['Scatter', [[1], ints(0), [1]], { reduction: 'add' }, 'graph', 'reduction'],
    ['ScatterND', [[1], [ints(0)], [1]], { reduction: 'mean' }, 'graph', 'mean'],
    ['ArgMax', [X], { axis: 7 }, 'shape', 'axis'],
    ['Cast', [X], { to: 8 }, 'dtype', 'strings'],
    ['Concat', [X], {}, 'graph', 'axis'],
    ['Reshape', [X, ints(0, -1)], { allowzero: 1 }, 'shape', '-1'],
    ['Squeeze', [X, ints(0)], {}, 'shape', 'not 1'],
    ['Unsqueeze', [X, ints(0, -4)], {}, 'shape', 'names axis -4 twice'],
    ['Unsqueeze', [X, ints(3)], {}, 'shape', 'no axis 3'],
    ['Expand', [X, ints(3)], {}, 'shape', 'broadcast'],
    ['Constant', [], { value_string: 'a' }, 'graph', 'numeric'],
    ['Constant', [], { value_int: 1, value_float: 1 }, 'graph', 'value_int'],
  ])('%s refuses case %#', (type, inputs, attrs, code, part) => {
    expectFailure(() => run(type, inputs, attrs), code, 'y_op_1', part);
  });
});

test('Constant makes a constant node of the stated type', () => {
  const g = new strew.Graph();
  const values = {
    value: int32([[1]]),
    value_float: 2,
    value_floats: [0.5],
    value_int: 3,
    value_ints: [],
  };
  for (const [name, value] of Object.entries(values)) {
    g.convert('onnx', { type: 'Constant', outputs: [name], attrs: { [name]: value } });
  }
  expect(g.nodes().map(({ kind, dtype, shape }) => `${kind} ${dtype} [${shape}]`)).toEqual([
    'constant int32 [1,1]',
    'constant float32 []',
    'constant float32 [1]',
    'constant int64 []',
    'constant int64 [0]',
  ]);
});

test.each([
  [
    [2, 3, 4],
    [2, 12],
  ],
  [
    [null, 3, 4],
    [null, null],
  ],
])('a shape computed from an input of shape %j is known as %j', (declared, known) => {
  const g = new strew.Graph();
  g.input('x', { shape: declared });
  for (const [name, value] of Object.entries({ zero: 0, axes: [0], rest: [-1] }))
    g.constant(name, int64(value));
  const add = (type, inputs, output, attrs) =>
    g.convert('onnx', { type, inputs, outputs: [output], attrs });
  add('Shape', ['x'], 'shape');
  add('Gather', ['shape', 'zero'], 'batch');
  add('Unsqueeze', ['batch', 'axes'], 'list');
  add('Concat', ['list', 'rest'], 'target', { axis: 0 });
  add('Reshape', ['x', 'target'], 'y');
  expect(g.node('y').shape).toEqual(known);
  expect(g.compile({ outputs: ['y'] }).run({ x: counting([2, 3, 4]) }).y.shape).toEqual([2, 12]);
});
