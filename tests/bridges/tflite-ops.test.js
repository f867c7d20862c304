// The TFLite ops that models are made of, beyond the indexing ones of tflite.test.js.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { init, scope, tensor, zeros } from 'strew';
import { counting } from '../graph/support.js';
import { seededChoices } from '../support/draw.js';
import { expectTensor } from '../support/expect.js';
import { convertAndRun, expectFailure, int32, int64, KNOWLEDGE } from './support.js';

beforeAll(() => init());

const FLOAT_MAX = (2 - 2 ** -23) * 2 ** 127;
const bools = (data) => tensor(data, { dtype: 'bool' });
const shapeAndData = (t) => [t.shape, Array.from(t.data())];

/** The positions that Python's `begin:end:step` picks, where an end may be left out. */
function pythonRange(size, begin, end, step) {
  const [least, most] = step > 0 ? [0, size] : [-1, size - 1];
  const clamp = (at) => Math.min(Math.max(at < 0 ? at + size : at, least), most);
  const stop = end === undefined ? (step > 0 ? most : least) : clamp(end);
  const positions = [];
  let at = begin === undefined ? (step > 0 ? least : most) : clamp(begin);
  for (; step > 0 ? at < stop : at > stop; at += step) positions.push(at);
  return positions;
}

/** A random NumPy subscript of `shape` as STRIDED_SLICE spells it, and what it picks. */
function drawSubscript(shape, int) {
  const lists = [[], [], []];
  const attrs = { begin_mask: 0, end_mask: 0, ellipsis_mask: 0, new_axis_mask: 0 };
  attrs.shrink_axis_mask = 0;
  const add = (values, ...masks) => {
    for (const mask of masks) if (mask) attrs[mask] |= 1 << lists[0].length;
    for (const [at, list] of lists.entries()) list.push(values[at]);
  };
  const named = int(0, shape.length);
  const before = int(0, 1) ? int(0, named) : undefined;
  const picks = [];
  const resultShape = [];
  const pick = (positions) => picks.push(positions) && resultShape.push(positions.length);
  const pickSpare = () => {
    for (let left = shape.length - named; left > 0; left--)
      pick(pythonRange(shape[picks.length], undefined, undefined, 1));
  };
  for (let entry = 0; entry <= named; entry++) {
    if (int(0, 3) === 0) {
      add([int(-2, 2), 0, 1], 'new_axis_mask');
      resultShape.push(1);
    }
    if (entry === before) add([0, int(-2, 2), 1], 'ellipsis_mask');
    if (entry === (before ?? named)) pickSpare();
    if (entry === named) break;
    const size = shape[picks.length];
    if (size > 0 && int(0, 3) === 0) {
      const at = int(-size, size - 1);
      add([at, at + 1, 1], 'shrink_axis_mask');
      picks.push([at < 0 ? at + size : at]);
    } else {
      const [begin, end, step] = [int(-6, 6), int(-6, 6), [1, 1, 2, -1, -3][int(0, 4)]];
      const [noBegin, noEnd] = [int(0, 1), int(0, 1)];
      add([begin, end, step], noBegin && 'begin_mask', noEnd && 'end_mask');
      pick(pythonRange(size, noBegin ? undefined : begin, noEnd ? undefined : end, step));
    }
  }
  const data = picks.reduce(
    (offsets, positions, axis) =>
      offsets.flatMap((offset) => positions.map((at) => offset * shape[axis] + at)),
    [0],
  );
  return { lists, attrs, expected: [resultShape, data] };
}

describe.each(KNOWLEDGE)('knowing the %s of the inputs', (knowledge) => {
  const convert = (type, inputs, attrs, outputs) =>
    convertAndRun(knowledge, 'tflite', { type, inputs, attrs, outputs });
  const run = (...args) => convert(...args).y;
  const flat = (...args) => shapeAndData(run(...args));

  test('STRIDED_SLICE agrees with NumPy on random subscripts', () => {
    const int = seededChoices(1);
    for (let round = 0; round < 300; round++) {
      const shape = Array.from({ length: int(0, 3) }, () => int(0, 4));
      const { lists, attrs, expected } = drawSubscript(shape, int);
      const inputs = () => [counting(shape), ...lists.map((list) => int32(list))];
      const actual = scope(() => flat('STRIDED_SLICE', inputs(), attrs));
      expect({ shape, lists, attrs, actual }).toEqual({ shape, lists, attrs, actual: expected });
    }
  });

  test('STRIDED_SLICE takes an end as an offset, and checks its entries', () => {
    const slice = (attrs, ...lists) =>
      run('STRIDED_SLICE', [counting([6]), ...lists.map((list) => int32(list))], attrs);
    expectTensor(slice({ offset: true }, [-4], [3], [1]), [2, 3, 4]);
    expectTensor(slice({ offset: true }, [4], [-2], [-1]), [4, 3]);
    expectFailure(() => slice({ shrink_axis_mask: 1 }, [6], [7], [1]), 'index', 'size 6');
    expectFailure(() => slice({}, [0], [1], [0]), 'argument', 'step');
    expectFailure(() => slice({}, [0], [1, 1], [1]), 'shape', 'do not fit');
    expectFailure(() => slice({}, [0, 0], [1, 1], [1, 1]), 'shape', 'do not fit');
    expectFailure(() => slice({ ellipsis_mask: 3 }, [0, 0], [1, 1], [1, 1]), 'shape', 'masks');
  });

  test.each([
    ['SUB', [-9, 0, 5]],
    ['MUL', [-14, 4, 14]],
    ['DIV', [-3, 1, 3]],
    ['MAXIMUM', [2, 2, 7]],
    ['MINIMUM', [-7, 2, 2]],
    ['EQUAL', [false, true, false]],
    ['NOT_EQUAL', [true, false, true]],
    ['LESS', [true, false, false]],
    ['LESS_EQUAL', [true, true, false]],
    ['GREATER', [false, false, true]],
    ['GREATER_EQUAL', [false, true, true]],
  ])('%s broadcasts operands of one dtype', (type, expected) => {
    expectTensor(run(type, [int32([-7, 2, 7]), int32(2)]), expected);
    expectFailure(() => run(type, [int32([1]), [1]]), 'dtype', 'the same');
  });

  test.each([
    ['ABS', Math.abs],
    ['EXP', Math.exp],
    ['LOG', Math.log],
    ['LOGISTIC', (x) => 1 / (1 + Math.exp(-x))],
    ['NEG', (x) => -x],
    ['RELU', (x) => Math.max(x, 0)],
    ['RELU6', (x) => Math.min(Math.max(x, 0), 6)],
    ['RELU_N1_TO_1', (x) => Math.min(Math.max(x, -1), 1)],
    ['SQRT', Math.sqrt],
    ['TANH', Math.tanh],
  ])('%s', (type, reference) => {
    const x = [-2, 0.5, 7];
    const expected = x.map(reference).map((y) => (Number.isNaN(y) ? y : expect.closeTo(y, 3)));
    expect(run(type, [x]).toArray()).toEqual(expected);
  });

  test('CAST and SHAPE take a type by name or number', () => {
    expectTensor(run('CAST', [[-1.9, 2]], { out_data_type: 'INT32' }), [-1, 2], 'int32');
    expectTensor(run('CAST', [[0, 2]], { in_data_type: 0, out_data_type: 6 }), [false, true]);
    expectFailure(() => run('CAST', [[1]], { out_data_type: 'STRING' }), 'dtype', 'out_data_type');
    expectFailure(() => run('CAST', [[1]]), 'graph', 'missing');
    expectTensor(run('SHAPE', [zeros([2, 0])]), [2, 0], 'int32');
    expectTensor(run('SHAPE', [[1]], { out_type: 'INT64' }), [1n]);
  });

  test('CONCATENATION, PACK, EXPAND_DIMS, SQUEEZE, TRANSPOSE and FILL', () => {
    const pair = [int32([1, -2]), int32([3, 4])];
    const relu = { axis: -1, fused_activation_function: 'RELU' };
    expectTensor(run('CONCATENATION', pair, relu), [1, 0, 3, 4], 'int32');
    expect(run('PACK', pair, { values_count: 2 }).toArray().join(';')).toBe('1,-2;3,4');
    expect(run('PACK', pair, { axis: -1 }).toArray().join(';')).toBe('1,3;-2,4');
    expectTensor(run('PACK', [int32(5), int32(6)]), [5, 6]);
    expectFailure(() => run('PACK', pair, { values_count: 3 }), 'graph', 'values_count');
    expectFailure(() => run('PACK', [[1], [1, 2]]), 'shape');
    expect(run('EXPAND_DIMS', [[1, 2], int32([-1])]).shape).toEqual([2, 1]);
    expect(run('EXPAND_DIMS', [[1, 2], int64(0)]).shape).toEqual([1, 2]);
    expect(run('SQUEEZE', [zeros([1, 2, 1])], { squeeze_dims: [] }).shape).toEqual([2]);
    expect(run('SQUEEZE', [zeros([1, 2, 1])], { squeeze_dims: [-1] }).shape).toEqual([1, 2]);
    expectTensor(run('TRANSPOSE', [[[1, 2]], int32([-1, 0])]), [[1], [2]]);
    expectTensor(run('FILL', [int64([1, 2]), int32(7)]), [[7, 7]], 'int32');
    expectFailure(() => run('FILL', [int32([2]), [1, 2]]), 'shape');
    expectFailure(() => run('FILL', [int32([-1]), 1]), 'shape');
  });

  test('FULLY_CONNECTED cuts its input into rows, unless it keeps the axes', () => {
    const weights = [[1, 10]];
    const product = (shape, attrs, bias) =>
      run('FULLY_CONNECTED', [counting(shape), weights, bias], attrs);
    expectTensor(product([4]), [[10], [32]]);
    expectTensor(product([1, 4], {}, [-11]), [[-1], [21]]);
    expectTensor(product([1, 2, 2], { fused_activation_function: 'RELU6' }, [-11]), [[0], [6]]);
    expectTensor(product([1, 2, 2], { keep_num_dims: true }), [[[10], [32]]]);
    expect(product([0, 2]).shape).toEqual([0, 1]);
    expectFailure(() => product([3]), 'shape');
    expectFailure(() => product([1, 4], { keep_num_dims: true }), 'shape');
    expectFailure(() => product([2], { weights_format: 1 }), 'graph', 'weights_format');
    expectTensor(run('BATCH_MATMUL', [[[1], [2]], weights], { adj_x: 1, adj_y: 1 }), [[21]]);
  });

  test('DEQUANTIZE and EMBEDDING_LOOKUP', () => {
    const stored = tensor([-128, 127], { dtype: 'int8' });
    expectTensor(run('DEQUANTIZE', [stored], { scale: [0.5, 2], zero_point: 1 }), [-64.5, 252]);
    expectTensor(run('DEQUANTIZE', [tensor([1.5], { dtype: 'float16' })]), [1.5], 'float32');
    expectTensor(run('EMBEDDING_LOOKUP', [int32([1, 0]), [[5], [6]]]), [[6], [5]]);
    expectFailure(() => run('EMBEDDING_LOOKUP', [int32([-1]), [[5]]]), 'index', '-1');
  });

  test('SOFTMAX scales by beta, and L2_NORMALIZATION divides by at least 1e-6', () => {
    const close = (...values) => values.map((value) => expect.closeTo(value, 5));
    const logits = [0, Math.log(3)];
    expect(run('SOFTMAX', [logits]).toArray()).toEqual(close(0.25, 0.75));
    expect(run('SOFTMAX', [logits], { beta: 2 }).toArray()).toEqual(close(0.1, 0.9));
    expect(run('LOG_SOFTMAX', [logits]).toArray()).toEqual(close(...[0.25, 0.75].map(Math.log)));
    const rows = tensor([3, -4, 0, 0, 1e-7, 0], { shape: [3, 2] });
    expect(flat('L2_NORMALIZATION', [rows])).toEqual([[3, 2], close(0.6, -0.8, 0, 0, 0.1, 0)]);
  });

  test('reductions', () => {
    const x = counting([2, 3]);
    expectTensor(run('SUM', [x, int32(-1)]), [3, 12]);
    expectTensor(run('SUM', [x, int32([0, 1])], { keep_dims: true }), [[15]]);
    expectTensor(run('SUM', [x, int32([])]), x.toArray());
    expectTensor(run('MEAN', [x, int32([0])]), [1.5, 2.5, 3.5]);
    expectTensor(run('MEAN', [int32([-1, -2]), int32([0])]), -1, 'int32');
    expectTensor(run('REDUCE_MAX', [x, int32([1])]), [2, 5]);
    expectTensor(run('REDUCE_MIN', [x, int32([1])]), [0, 3]);
    expectTensor(run('REDUCE_PROD', [x, int32([1])]), [0, 60]);
    expectFailure(() => run('SUM', [x, int32([2])]), 'shape', 'axis');
    if (knowledge === 'values') expectTensor(run('MEAN', [x, int32([1, -1, 1])]), [1, 4]);
  });

  test('SELECT chooses rows by a vector, and SELECT_V2 broadcasts', () => {
    const operands = [counting([2, 2]), tensor([9, 9, 9, 9], { shape: [2, 2] })];
    const select = (type, condition) => flat(type, [bools(condition), ...operands])[1];
    expect(select('SELECT', [true, false])).toEqual([0, 1, 9, 9]);
    expect(select('SELECT_V2', [true, false])).toEqual([0, 9, 2, 9]);
    expect(select('SELECT', false)).toEqual([9, 9, 9, 9]);
    expectTensor(run('SELECT', [bools([false, true]), [1, 2], [3, 4]]), [3, 2]);
    expectFailure(() => run('SELECT_V2', [[1], [1], [1]]), 'dtype', 'condition');
  });

  test('SEGMENT_SUM has a row for each id up to the last', () => {
    expectTensor(run('SEGMENT_SUM', [[1, 2, 4], int32([0, 0, 2])]), [3, 0, 4]);
    expect(run('SEGMENT_SUM', [zeros([0, 2]), int32([])]).shape).toEqual([0, 2]);
    expectFailure(() => run('SEGMENT_SUM', [[1, 2], int32([1, 0])]), 'index');
    expectFailure(() => run('SEGMENT_SUM', [[1, 2], int32([-1, 0])]), 'index');
  });

  test.each([
    ['SUM', [-3, 0, 8], 0],
    ['MAX', [-1, -FLOAT_MAX, 8], -(2 ** 31)],
    ['MIN', [-2, FLOAT_MAX, 8], 2 ** 31 - 1],
  ])('UNSORTED_SEGMENT_%s drops negative ids and refuses large ones', (name, expected, empty) => {
    const reduce = (...inputs) => run(`UNSORTED_SEGMENT_${name}`, inputs);
    const [data, ids] = [
      [8, -1, 99, -2],
      [2, 0, -1, 0],
    ];
    expectTensor(reduce(data, int32(ids), int32(3)), expected);
    expectTensor(reduce(tensor(data, { shape: [2, 2] }), int32(ids, [2, 2]), int32([3])), expected);
    expectTensor(reduce(int32([]), int32([]), int32(1)), [empty], 'int32');
    expectFailure(() => reduce(data, int32(ids), int32(2)), 'index', 'an id is 2');
  });

  test('TOPK_V2 puts the first of equal values first', () => {
    const top = (k, attrs) => convert('TOPK_V2', [[[1, 5, 3, 5]], int32(k)], attrs, ['y', 'at']);
    expectTensor(top(3).y, [[5, 5, 3]]);
    expectTensor(top(3).at, [[1, 3, 2]], 'int32');
    expectTensor(top(0, { output_type: 'INT16' }).at, [[]], 'int16');
    expectFailure(() => top(5), ['shape', 'argument'], 'k');
  });
});
