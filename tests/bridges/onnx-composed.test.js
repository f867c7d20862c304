// The edges of ONNX's composed bridges, which its own operator tests leave out.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { bridges, Graph, init, registerBridge, tensor, zeros } from 'strew';
import { seededChoices } from '../support/draw.js';
import { expectError, expectTensor } from '../support/expect.js';
import { convertAndRun, expectFailure, int32, int64, ints, KNOWLEDGE } from './support.js';

beforeAll(() => init());

const X = [
  [1, 5],
  [3, 2],
];

describe.each(KNOWLEDGE)('knowing the %s of the inputs', (knowledge) => {
  const runAll = (type, inputs, attrs, outputs) =>
    convertAndRun(knowledge, 'onnx', { type, inputs, attrs, outputs });
  const run = (type, inputs, attrs) => runAll(type, inputs, attrs).y;

  test.each([
    [
      'And',
      [
        [true, true],
        [true, false],
      ],
      {},
      [true, false],
    ],
    ['Or', [[false, true], false], {}, [false, true]],
    ['Xor', [[false, true], true], {}, [true, false]],
    ['Not', [[false, true]], {}, [true, false]],
    ['ArgMin', [Int8Array.of(5, -128, 127, -128)], { select_last_index: 1 }, [3n]],
    ['ArgMin', [Uint8Array.of(5, 255, 0, 0)], { keepdims: 0 }, 2n],
    ['Ceil', [[-0.5, 1.25]], {}, [-0, 2]],
    ['Clip', [[1, 5], undefined, 2], {}, [1, 2]],
    ['Elu', [[-Infinity, 200]], { alpha: 2 }, [-2, 200]],
    ['Softplus', [[-200, 200]], {}, [0, 200]],
    ['Erf', [[-Infinity, 0, 1e30, Number.NaN]], {}, [-1, 0, 1, Number.NaN]],
    ['Mod', [[2 ** 100, -7.5], 7], { fmod: 1 }, [2, -0.5]],
    ['Mod', [ints(2n ** 62n + 1n, -7, 6), ints(-3)], {}, [-1n, -1n, 0n]],
    ['Pow', [Int32Array.of(9, 2), [0.5, 30]], {}, [3, 2 ** 30]],
    ['ReduceProd', [X, ints(-1, 0)], {}, [[30]]],
    ['ReduceProd', [X], { noop_with_empty_axes: 1 }, X],
    ['ReduceL2', [Int32Array.of(300_000, 400_000)], {}, [500_000]],
    ['Size', [7], {}, 1n],
    ['Tile', [X, ints(2, 0)], {}, [[], [], [], []]],
    [
      'Tile',
      [[[1], [2]], ints(2, 2)],
      {},
      [
        [1, 1],
        [2, 2],
        [1, 1],
        [2, 2],
      ],
    ],
    [
      'Pad',
      [X, ints(-1, 1, 1, -1), 9],
      {},
      [
        [9, 3],
        [9, 9],
      ],
    ],
    ['Pad', [[1, 2], ints(-3, 3)], {}, [0, 0]],
    ['Pad', [[1, 2], ints(3, -3)], {}, [0, 0]],
    [
      'CumSum',
      [X, ints(-2)],
      { reverse: 1, exclusive: 1 },
      [
        [3, 2],
        [0, 0],
      ],
    ],
    [
      'OneHot',
      [ints(2, -3, -1), 2, [0, 1]],
      {},
      [
        [0, 0],
        [0, 0],
        [0, 1],
      ],
    ],
    [
      'NonZero',
      [X.map((row) => row.map((x) => x > 2))],
      {},
      [
        [0n, 1n],
        [1n, 0n],
      ],
    ],
    ['Compress', [X, [false, false]], { axis: 1 }, [[], []]],
    [
      'BatchNormalization',
      [X, [2, 1], [0, 1], [1, 2], [4, 1]],
      { epsilon: 0 },
      [
        [0, 4],
        [2, 1],
      ],
    ],
    [
      'LayerNormalization',
      [X, [1, 2]],
      { axis: 1, epsilon: 0 },
      [
        [-1, 2],
        [1, -2],
      ],
    ],
    ['DequantizeLinear', [Int8Array.of(-128, 127), [0.5], Int8Array.of(1)], {}, [-64.5, 63]],
  ])('%s, case %#', (type, inputs, attrs, expected) => {
    expectTensor(run(type, inputs, attrs), expected);
  });

  test.each([
    ['And', [[1], [1]], {}, 'dtype', 'bool'],
    ['Mod', [ints(1), ints(0)], {}, 'argument', '0'],
    ['Tile', [X, ints(2)], {}, 'shape', 'one for each axis'],
    ['Tile', [X, ints(2, -1)], {}, 'shape', '-1'],
    ['Pad', [X, ints(1, 1)], {}, 'shape', 'two numbers'],
    ['Pad', [[1], ints(-1, -1)], {}, 'shape', '-1'],
    ['Pad', [[1], ints(1, 1)], { mode: 'edge' }, 'graph', 'edge'],
    ['Split', [X, ints(1)], {}, 'shape', 'do not add up'],
    ['Compress', [X, [false, false, true]], { axis: 0 }, 'index', '2'],
    ['Dropout', [X, 0.5, true], {}, 'graph', 'training_mode'],
    ['LayerNormalization', [X, 1], { axis: 2 }, ['index', 'shape'], '2'],
    ['DequantizeLinear', [Int8Array.of(1), 1], { block_size: 2, axis: 0 }, 'shape', 'blocks of 2'],
  ])('%s refuses case %#', (type, inputs, attrs, code, part) => {
    expectFailure(() => run(type, inputs, attrs), code, 'y_op_1', part);
  });

  test('Split has any number of parts', () => {
    const names = Array.from({ length: 12 }, (_, at) => `part${at}`);
    const x = Array.from({ length: 66 }, (_, at) => at);
    const parts = runAll('Split', [x, int64(names.map((_, at) => at))], {}, names);
    expect(names.map((name) => parts[name].size)).toEqual(names.map((_, at) => at));
    expect(names.flatMap((name) => parts[name].toArray())).toEqual(x);
    expectFailure(() => runAll('Split', [[1, 2], ints(3, -1)], {}, ['a', 'b']), 'shape');
  });

  test('Unique of nothing, and with only some of its outputs', () => {
    expectTensor(runAll('Unique', [zeros([0])], { sorted: 0 }, ['y', 'firsts']).firsts, []);
    expectTensor(runAll('Unique', [int32([4, 1, 4])], {}, ['y', 'firsts']).firsts, [1n, 0n]);
  });

  test('DynamicQuantizeLinear of zeros has the scale 1', () => {
    const outputs = runAll('DynamicQuantizeLinear', [[0, 0]], {}, ['y', 'scale', 'zero']);
    expect(Object.values(outputs).map((output) => output.toArray())).toEqual([[0, 0], 1, 0]);
  });

  test('MatMulInteger is exact, with a zero point for each row and column', () => {
    const int = seededChoices(1);
    const list = (length, make) => Array.from({ length }, (_, at) => make(at));
    const a = list(3, () => list(600, () => int(200, 255)));
    const b = list(600, () => list(2, () => int(100, 127)));
    const [aZero, bZero] = [
      [0, 9, 255],
      [-128, 3],
    ];
    const inputs = [a, b, aZero, bZero].map((x, at) =>
      tensor(x, { dtype: at % 2 ? 'int8' : 'uint8' }),
    );
    const dot = (i, j) =>
      a[i].reduce((sum, x, k) => sum + (x - aZero[i]) * (b[k][j] - bZero[j]), 0);
    expectTensor(
      run('MatMulInteger', inputs),
      list(3, (i) => list(2, (j) => dot(i, j))),
      'int32',
    );
  });
});

test('Erf is within 4e-7 of its series, relatively', () => {
  const series = (x) => {
    let [sum, term] = [0, x];
    for (let n = 0; n < 200; n++) [sum, term] = [sum + term, (term * 2 * x * x) / (2 * n + 3)];
    return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
  };
  const x = Float32Array.from({ length: 1000 }, (_, at) => (at - 499.5) ** 3 / 2e7);
  const { y } = convertAndRun('shapes', 'onnx', { type: 'Erf', inputs: [x] });
  const errors = Array.from(y.data(), (value, at) => Math.abs(value / series(x[at]) - 1));
  expect(Math.max(...errors)).toBeLessThan(4e-7);
});

test("a caller's bridge takes the place of a built-in one, once", () => {
  const negate = (graph, { inputs, outputs }) => graph.op('neg', inputs, outputs);
  registerBridge('onnx', 'Round', negate);
  expect(bridges().filter(({ type }) => type === 'Round')).toHaveLength(1);
  const graph = new Graph();
  graph.constant('x', 1.5);
  graph.convert('onnx', { type: 'Round', inputs: ['x'], outputs: ['y'] });
  expectTensor(graph.compile({ outputs: 'y' }).run({}).y, -1.5);
  expectError(() => registerBridge('onnx', 'Round', negate), 'graph', 'already');
});
