// The ops whose meaning or parameters changed after opset 7, as ONNX's changelog has them, and the
// loose forms that onnxruntime accepts.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { full, Graph, init, tensor, zeros } from 'strew';
import { expectTensor } from '../support/expect.js';
import { convertAndRun, expectFailure, ints, KNOWLEDGE } from './support.js';

beforeAll(() => init());

const V = [4, 1, 9, 6];
const ROW = [V];
const LARGEST = (2 - 2 ** -23) * 2 ** 127;

describe.each(KNOWLEDGE)('knowing the %s of the inputs', (knowledge) => {
  const run = (type, opset, inputs, attrs, count = 1) => {
    const outputs = ['y', 'z'].slice(0, count);
    const results = convertAndRun(knowledge, 'onnx', { type, opset, inputs, attrs, outputs });
    return outputs.map((name) => results[name].toArray());
  };

  test.each([
    ['Clip', 7, [V], { min: 2, max: 5 }, [4, 2, 5, 5]],
    ['Clip', 10, [[-Infinity, 3, Infinity]], {}, [-LARGEST, 3, LARGEST]],
    ['Clip', 11, [[-Infinity, 3, Infinity]], {}, [-Infinity, 3, Infinity]],
    ['Slice', 7, [V], { starts: [1], ends: [-1] }, [1, 9]],
    ['Slice', 9, [ROW], { starts: [-2], ends: ints(2n ** 63n - 1n), axes: [1] }, [[9, 6]]],
    ['Slice', 10, [V, ints(1), ints(3)], {}, [1, 9]],
    ['Pad', 7, [V], { pads: [1, -2] }, [0, 4, 1]],
    ['Pad', 10, [V], { pads: [0, 1], value: 2.5 }, [4, 1, 9, 6, 2.5]],
    ['TopK', 9, [V], { k: 2 }, [9, 6], [2n, 3n]],
    ['TopK', 10, [V, ints(1)], {}, [9], [2n]],
    ['Split', 7, [V], { split: [1, 3] }, [4], [1, 9, 6]],
    ['Squeeze', 7, [ROW], { axes: [0] }, V],
    ['Unsqueeze', 7, [V], { axes: [0] }, ROW],
    ['ReduceSum', 7, [ROW], { axes: [1], keepdims: 0 }, [20]],
    ['Softmax', 7, [[[[1], [1]]]], {}, [[[0.5], [0.5]]]],
    ['Softmax', 13, [[[[1], [1]]]], {}, [[[1], [1]]]],
    ['OneHot', 9, [ints(-1), 2, [0, 1]], {}, [[0, 0]]],
    ['OneHot', 11, [ints(-1), 2, [0, 1]], {}, [[0, 1]]],
    ['Dropout', 7, [V], { ratio: 0.5 }, V, [1, 1, 1, 1]],
    ['Dropout', 10, [[3]], { ratio: 0.5 }, [3], [true]],
    [
      'BatchNormalization',
      7,
      [[ROW], [[1, 1, 2, 2]], [[0, 1, 0, 1]], [[4, 0, 0, 0]], [[1, 1, 4, 1]]],
      { spatial: 0, epsilon: 0 },
      [[[0, 2, 9, 13]]],
    ],
  ])('%s of opset %i, case %#', (type, opset, inputs, attrs, ...expected) => {
    expect(run(type, opset, inputs, attrs, expected.length)).toEqual(expected);
  });

  test.each([
    ['Clip', 10, [V, 2], {}, 'input 1'],
    ['Clip', 11, [V], { min: 2 }, 'attribute min'],
    ['Slice', 9, [V, ints(1), ints(3)], {}, 'attribute starts is missing'],
    ['Slice', 10, [V], { starts: [1], ends: [3] }, 'input 1 is missing'],
    ['Pad', 10, [V, ints(1, 1)], {}, 'attribute pads is missing'],
    ['TopK', 9, [V, ints(1)], {}, 'attribute k is missing'],
    ['BatchNormalization', 9, [ROW, V, V, V, V], { spatial: 0 }, 'attribute spatial'],
  ])("%s of opset %i refuses another opset's form", (type, opset, inputs, attrs, part) => {
    expectFailure(() => run(type, opset, inputs, attrs), 'graph', part);
  });

  test('an old BatchNormalization with the outputs of training is refused', () => {
    expectFailure(() => run('BatchNormalization', 7, [ROW, V, V, V, V], {}, 2), 'graph', 'output');
  });

  test('only from opset 18 on may the last part of a Split be shorter', () => {
    expect(run('Split', 18, [[1, 2, 3]], { num_outputs: 2 }, 2)).toEqual([[1, 2], [3]]);
    expectFailure(() => run('Split', 13, [[1, 2, 3]], {}, 2), 'shape', '2 equal parts');
  });

  test.each([
    ['Range', 27, [1, 4, 1], { stash_type: 1 }, [1, 2, 3]],
    ['Split', 11, [V], { split: [] }, [4, 1], [9, 6]],
    ['Split', 13, [V, ints()], {}, [4, 1], [9, 6]],
    ['ReduceSum', 11, [ROW], { axes: [1, 1, -1] }, [[20]]],
    ['ReduceMean', 18, [ROW, ints(-1, 1)], { keepdims: 0 }, [5]],
    ['ReduceMax', 18, [ROW, ints(0, 1, -2)], { keepdims: 0 }, 9],
    ['ReduceProd', 18, [ROW, ints(1, 1)], {}, [[216]]],
    ['ReduceL2', 18, [[3, 4], ints(0, 0)], {}, [5]],
    ['Squeeze', 13, [ROW, ints(0, -2)], {}, V],
    ['Clip', 13, [7, [0], [5]], {}, 5],
    ['Clip', 13, [[7], [0], [5]], {}, [5]],
  ])('a loose %s of opset %i, case %#', (type, opset, inputs, attrs, ...expected) => {
    expect(run(type, opset, inputs, attrs, expected.length)).toEqual(expected);
  });

  test('DequantizeLinear of a scalar is a scalar', () => {
    const inputs = [tensor(5, { dtype: 'uint8' }), [0.5], Uint8Array.of(2)];
    expect(run('DequantizeLinear', 13, inputs)).toEqual([1.5]);
  });

  test('a part of a Concat that has no length need not match the others', () => {
    const concat = (axis, ...parts) => run('Concat', 13, parts, { axis })[0];
    expect(concat(0, zeros([0, 0]), ROW, zeros([0, 7]), ROW)).toEqual([V, V]);
    expect(concat(1, ROW, zeros([0, 0]), [[2]])).toEqual([[...V, 2]]);
    expectFailure(() => concat(0, zeros([0, 0]), ROW, [[1]]), 'shape', 'list[2]');
    expectFailure(() => concat(0, zeros([5, 0]), ROW), 'shape', 'list[1]');
  });
});

test('a Concat with such a part fuses with its neighbours', () => {
  const graph = new Graph();
  for (const name of ['x', 'none']) graph.input(name, { shape: [null, null] });
  const convert = (type, inputs, output, attrs) =>
    graph.convert('onnx', { type, inputs, outputs: [output], attrs });
  convert('Neg', ['x'], 'minus');
  convert('Concat', ['none', 'minus', 'none', 'x'], 'both', { axis: 1 });
  convert('Relu', ['both'], 'y');
  const { y } = graph.compile({ outputs: 'y' }).run({ x: full([3000, 1], 2), none: zeros([0, 0]) });
  expectTensor(y, Array(3000).fill([0, 2]));
});
