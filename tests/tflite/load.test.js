import { beforeAll, describe, expect, test } from '@jest/globals';
import { init, memory, registerBridge, tensor } from 'strew';
import { writeNpy } from 'strew/io';
import { loadOnnx } from 'strew/onnx';
import { loadTflite } from 'strew/tflite';
import { opsOf } from '../graph/support.js';
import { messagePassing as onnxFile } from '../onnx/writer.js';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';
import {
  byte,
  classifier,
  float,
  floats,
  int,
  integers,
  ints,
  messagePassing,
  model,
} from './writer.js';

beforeAll(() => init());

const run = (file, feeds) => loadTflite(file).compile().run(feeds);
const expectRefused = (file, ...parts) => expectError(() => loadTflite(file), 'format', ...parts);

/** A file of one op on constants. */
const single = (type, operands, options, y = {}) =>
  model({
    tensors: { ...operands, y },
    ops: [[type, Object.keys(operands), ['y'], options]],
    inputs: [],
  });
const resultOf = (...args) => run(single(...args)).y.toArray();

describe('a model', () => {
  test("lists the file's own ops", () => {
    const { modelOps } = loadTflite(classifier());
    expect(modelOps.map(({ type }) => type).join(' ')).toBe(
      'GATHER DEQUANTIZE MEAN FULLY_CONNECTED TOPK_V2',
    );
    expect(modelOps[4]).toEqual({
      type: 'TOPK_V2',
      inputs: [modelOps[3].outputs[0], 'k'],
      outputs: ['call:0', 'call:1'],
    });
  });

  test.each([{}, { codes: 'old' }, { codes: 'new' }, { trailing: true }])(
    'written with %j runs at any size from one program',
    (settings) => {
      const program = loadTflite(classifier(settings)).compile();
      const first = program.run({ 'serve_ids:0': [[0, 2]] });
      expectTensor(first['call:0'], [[3, 2]]);
      expectTensor(first['call:1'], [[1, 0]], 'int32');
      expect(
        program
          .run({ 'serve_ids:0': [[1], [0]] })
          ['call:0'].toArray()
          .flat(),
      ).toEqual([2, 0, 2, 1]);
    },
  );

  test('has the shapes of its signature', () => {
    const graph = loadTflite(messagePassing());
    expect(graph.inputs.map((name) => graph.node(name).shape)).toEqual([[null, 2], [null], [null]]);
    expect(loadTflite(classifier()).node('scores').shape).toEqual([null, 2]);
    const shapeOf = (x) =>
      loadTflite(model({ tensors: { x }, ops: [], inputs: ['x'], outputs: ['x'] })).node('x').shape;
    expect([shapeOf({ shape: [] }), shapeOf({})]).toEqual([[], null]);
  });

  test('has its gathers fused with their reductions', () => {
    const program = loadTflite(messagePassing()).compile();
    const x = tensor([1, 2, 3, -4], { shape: [2, 2] });
    const { y } = program.run({ x, from: [0, 1, 0], to: [0, 0, -1] });
    expect(y.toArray().flat()).toEqual([1, 2, 3, 2, 3, 0, 0, 0]);
    expect(opsOf(program)).toContain('gatherReduce');
    const bags = loadTflite(classifier()).compile();
    bags.run({ ids: [[0, 2]] });
    expect(opsOf(bags)).toContain('embeddingBag');
  });

  test('is read at any alignment, from shared memory too, and leaks nothing', () => {
    const file = classifier({ trailing: true });
    const shifted = new Uint8Array(new SharedArrayBuffer(file.length + 3), 3);
    shifted.set(file);
    expectNoLeak(() => expectTensor(run(shifted, { ids: [[0, 2]] }).scores, [[3, 2]]));
    expectError(() => loadTflite('model.tflite'), 'argument', 'loadTflite');
  });

  test('holds a buffer once, however many tensors share it', () => {
    const data = new Float32Array(4096).fill(1);
    const copies = Array.from({ length: 20 }, (_, at) => [`c${at}`, { shape: [4096], data }]);
    const before = memory().bytes;
    const graph = loadTflite(single('CONCATENATION', Object.fromEntries(copies)));
    expect(memory().bytes - before).toBeLessThan(2 * data.byteLength);
    expect(graph.node('y').shape).toEqual([20 * 4096]);
  });
});

describe('names', () => {
  test("are the tensors', and the signature's serve as well", async () => {
    const graph = loadTflite(classifier());
    expect([graph.inputs, graph.outputs]).toEqual([['serve_ids:0'], ['call:0', 'call:1']]);
    expect([graph.node('ids').name, graph.node('scores').name]).toEqual(['serve_ids:0', 'call:0']);
    expect(graph.has('classes')).toBe(true);
    const program = graph.compile();
    for (const results of [program.run({ ids: [[1]] }), await program.runAsync({ ids: [[1]] })]) {
      expect(Object.keys(results)).toEqual(graph.outputs);
      expect(results.scores).toBe(results['call:0']);
      expect(results.classes).toBe(results['call:1']);
    }
    const chosen = graph.compile({ outputs: ['classes', 'call:1'] }).run({ ids: [[0, 2]] });
    expect(Object.keys(chosen)).toEqual(['classes', 'call:1']);
    for (const result of Object.values(chosen)) expectTensor(result, [[1, 0]]);
    expect(chosen.scores).toBeUndefined();
    expectError(() => program.run({ ids: [[1]], 'serve_ids:0': [[1]] }), 'graph', 'fed twice');
    expectError(() => program.run({ id: [[1]] }), 'graph', 'serve_ids:0, ids');
  });

  test('may be empty, repeated, or the same for an input and an output', () => {
    const file = model({
      tensors: { x: { name: '' }, a: { name: 't' }, b: { name: 't' }, y: { name: 't' } },
      ops: [
        ['ADD', ['x', 'x'], ['a']],
        ['MUL', ['a', 'a'], ['b']],
        ['SUB', ['b', 'a'], ['y']],
      ],
      inputs: ['x'],
      signature: { inputs: { v: 'x' }, outputs: { v: 'y' } },
    });
    const results = run(file, { v: [3] });
    expectTensor(results.t, [30]);
    expect(results.v).toBe(results.t);
  });
});

describe('options', () => {
  const row = floats([1, 2], -3, 8);
  const square = floats([2, 2], 1, 2, 3, 4);
  const pair = { row, twos: floats([], 2) };
  const last = integers([1], -1);

  test.each([
    ['ADD', pair, [11, byte(3)], [[0, 6]]],
    ['SUB', pair, [28, byte(1)], [[0, 6]]],
    ['MUL', pair, [21, byte(2)], [[-1, 1]]],
    ['DIV', pair, [29, byte(1)], [[0, 4]]],
    ['MINIMUM', pair, undefined, [[-3, 2]]],
    ['RELU', { row }, undefined, [[0, 8]]],
    ['LOGISTIC', { x: floats([], 0) }, undefined, 0.5],
    ['TANH', { x: floats([], 99) }, undefined, 1],
    ['L2_NORMALIZATION', { x: floats([2], 0, -5) }, [12], [0, -1]],
    ['SOFTMAX', { row }, [9, float(100)], [[0, 1]]],
    ['SOFTMAX', { row }, [9], [[0.5, 0.5]]],
    ['CONCATENATION', { row, again: row }, [10, int(1), byte(1)], [[0, 8, 0, 8]]],
    ['PACK', { row }, [59, int(1), int(2)], [[[-3], [8]]]],
    ['SUM', { square, last }, [27, byte(1)], [[3], [7]]],
    ['MEAN', { square, last }, [27], [1.5, 3.5]],
    ['REDUCE_MAX', { square, last }, [27, byte(1)], [[2], [4]]],
    ['REDUCE_PROD', { square, last }, [27, byte(1)], [[2], [12]]],
    ['REDUCE_MIN', { square, last }, [27, byte(1)], [[1], [3]]],
    ['GATHER', { square, at: integers([2], 1, 0) }, [23, int(1), int(1)], [2, 3]],
    ['RESHAPE', { square }, [17, ints([4])], [1, 2, 3, 4]],
    ['RESHAPE', { x: floats([1], 7), none: { type: 'int32', shape: [0] } }, [17], 7],
    ['SQUEEZE', { x: floats([1, 1], 7) }, [30, ints([0])], [7]],
    ['TRANSPOSE', { row, perm: integers([2], 1, 0) }, undefined, [[-3], [8]]],
    ['BATCH_MATMUL', { row, square }, [101, byte(0), byte(1)], [[13, 23]]],
    [
      'FULLY_CONNECTED',
      { x: floats([1, 1, 2], -3, 8), square },
      [8, byte(3), byte(0), byte(1)],
      [[[6, 6]]],
    ],
    [
      'STRIDED_SLICE',
      {
        square,
        begin: integers([3], 0, 0, 0),
        end: integers([3], 0, 0, 1),
        steps: integers([3], 1, 1, 1),
      },
      [32, int(0), int(0), int(2), int(1), int(0), byte(1)],
      [[[1], [3]]],
    ],
  ])('of %s are read', (type, operands, options, expected) => {
    expect(resultOf(type, operands, options)).toEqual(expected);
  });

  test.each([
    ['EQUAL', false, true],
    ['GREATER', false, false],
    ['GREATER_EQUAL', false, true],
    ['LESS_EQUAL', true, true],
  ])('%s is known by its code', (type, ...expected) => {
    const operands = { x: floats([2], 1, 2), two: floats([], 2) };
    expect(resultOf(type, operands, undefined, { type: 'bool' })).toEqual(expected);
  });

  test('a result has the type of its tensor', () => {
    expect(resultOf('CAST', { row }, undefined, { type: 'int64' })).toEqual([[-3n, 8n]]);
    expect(resultOf('SHAPE', { row }, undefined, { type: 'int64' })).toEqual([1n, 2n]);
    expectRefused(single('RELU', { row }, undefined, { type: 'int32' }), 'RELU gives float32');
  });

  test('an optional input is -1', () => {
    const tensors = { row, square, y: {} };
    const ops = [['FULLY_CONNECTED', ['row', 'square', -1], ['y']]];
    expectTensor(run(model({ tensors, ops, inputs: [] })).y, [[13, 23]]);
  });
});

describe('weights', () => {
  const int8 = (quantisation) => ({
    type: 'int8',
    shape: [2, 2],
    data: Int8Array.of(1, -2, 3, 127),
    ...quantisation,
  });

  test.each([
    ['one scale', int8({ scale: [0.5], zeroPoint: [0] }), [0.5, -1, 1.5, 63.5]],
    ['a zero point', int8({ scale: [2], zeroPoint: [-128] }), [258, 252, 262, 510]],
    ['a scale a row', int8({ scale: [1, 2], zeroPoint: [0, 0] }), [1, -2, 6, 254]],
    ['a scale a column', int8({ scale: [1, 2], zeroPoint: [1, 2], axis: 1 }), [0, -8, 2, 250]],
    [
      'uint8',
      { type: 'uint8', shape: [2], data: Uint8Array.of(0, 255), scale: [1], zeroPoint: [128] },
      [-128, 127],
    ],
    [
      'int4',
      { type: 'int4', shape: [3], data: Uint8Array.of(0x87, 0x0f), scale: [2] },
      [14, -16, -2],
    ],
    ['float16', { type: 'float16', shape: [2], data: Uint16Array.of(0x3e00, 0xc000) }, [1.5, -2]],
  ])('with %s are dequantised', (_, weights, expected) => {
    expect(resultOf('DEQUANTIZE', { weights }).flat()).toEqual(expected);
  });

  test('serve FULLY_CONNECTED and EMBEDDING_LOOKUP as they are', () => {
    const weights = int8({ scale: [1, 2] });
    expect(resultOf('FULLY_CONNECTED', { x: floats([1, 2], 1, 0.5), weights })).toEqual([[0, 133]]);
    expect(resultOf('EMBEDDING_LOOKUP', { ids: integers([1], 1), weights })).toEqual([[6, 254]]);
  });

  const shape = [20_000, 2];
  const codes = { type: 'int8', shape, data: new Int8Array(40_000).fill(3), scale: [2] };
  const lookUp = (table) => ['EMBEDDING_LOOKUP', ['ids', table], ['y']];
  test.each([
    ['codes', codes, [lookUp('table')], 6],
    [
      'codes, by GATHER',
      codes,
      [
        ['GATHER', ['table', 'ids'], ['rows']],
        ['DEQUANTIZE', ['rows'], ['y']],
      ],
      6,
    ],
    [
      'float16',
      { type: 'float16', shape, data: new Uint16Array(40_000).fill(0x3e00) },
      [['DEQUANTIZE', ['table'], ['wide']], lookUp('wide')],
      1.5,
    ],
  ])('a table of %s is never widened whole', (_, table, ops, value) => {
    const rows = { type: 'int8', scale: [2] };
    const tensors = { ids: { type: 'int32', shape: [null] }, table, rows, wide: {}, y: {} };
    const graph = loadTflite(model({ tensors, ops, inputs: ['ids'] }));
    const before = memory().bytes;
    const program = graph.compile();
    expectTensor(program.run({ ids: [5] }).y, [[value, value]]);
    expect(memory().bytes - before).toBeLessThan(10_000);
    expectError(() => program.run({ ids: [-1] }), 'index', '-1');
  });

  test('a quantised input is fed as it is stored', () => {
    const tensors = { x: { type: 'uint8', shape: [2], scale: [0.5], zeroPoint: [1] }, y: {} };
    const file = model({ tensors, ops: [['DEQUANTIZE', ['x'], ['y']]], inputs: ['x'] });
    expectTensor(run(file, { x: [0, 9] }).y, [-0.5, 4]);
  });

  test('must fit their quantisation, and results must not be quantised', () => {
    for (const misfit of [
      { scale: [1, 2, 3] },
      { scale: [1, 2], axis: 2 },
      { scale: [1], zeroPoint: [1, 2] },
    ]) {
      expectRefused(single('DEQUANTIZE', { weights: int8(misfit) }), 'does not fit');
    }
    const weights = int8({ scale: [1] });
    const quantised = { type: 'int8', scale: [1] };
    expectRefused(single('RELU', { weights }, undefined, quantised), 'full-integer');
  });
});

describe('what cannot load', () => {
  const x = floats([1], 1);

  test('one error lists all the ops without a bridge', () => {
    const types = ['CONV_2D', 'RELU', 'GELU', 'FlexErf', 'CONV_2D', 'STABLEHLO_SCATTER', 'LSTM'];
    const ops = types.map((type) => [type, ['x'], ['y']]);
    const file = model({ tensors: { x: { type: 'string' }, y: {} }, ops, inputs: ['x'] });
    const list = 'no bridge: CONV_2D, GELU, FlexErf, BUILTIN_190, LSTM; ';
    expectError(() => loadTflite(file), 'graph', list, "registerBridge('tflite'");
  });

  test('a registered bridge serves a custom op', () => {
    registerBridge('tflite', 'Negate', (graph, { inputs, outputs }) =>
      graph.op('neg', inputs, outputs),
    );
    expect(resultOf('Negate', { x })).toEqual([-1]);
  });

  test('a registered bridge replaces a built-in one', () => {
    const negate = (graph, { inputs, outputs }) => graph.op('neg', inputs, outputs);
    registerBridge('tflite', 'SQRT', negate);
    expect(resultOf('SQRT', { x })).toEqual([-1]);
    expectError(() => registerBridge('tflite', 'SQRT', negate), 'graph', 'already');
  });

  test("an op's own mistake names its node", () => {
    const file = single('ADD', { a: floats([2], 1, 2), b: floats([3], 1, 2, 3) });
    expectError(() => loadTflite(file), 'shape', "loadTflite: node 'y'");
  });

  test.each([
    ['holds strings', { ...x, type: 'string' }],
    ['a variable', { shape: [1], extra: { 5: byte(1) } }],
    ['sparse', { ...x, extra: { 6: [] } }],
    ['another file', { shape: [1], extra: { 10: int(1) } }],
    ['by blocks', { ...x, extra: { 4: Object.assign([], { 4: byte(2) }) } }],
    ['does not fit float32', { ...x, shape: [2] }],
    ['does not fit float32', { ...x, shape: [2 ** 31 - 1, 2 ** 31 - 1] }],
    ['dimensions run from 0', { ...x, shape: [-1, -1] }],
    ['9 axes', { ...x, shape: Array(9).fill(1) }],
    ['buffer 9', { ...x, extra: { 2: int(9) } }],
    ['used before it is defined', { shape: [1] }],
  ])('a tensor: %s', (cause, operand) => {
    expectRefused(single('RELU', { operand }), cause);
  });

  test.each([
    ['tensor 7', [['RELU', [7], ['y']]]],
    ['used before', [['RELU', ['y'], ['y']]]],
    ['defined twice', Array(2).fill(['RELU', ['x'], ['y']])],
    ["another op's options", [['ADD', ['x', 'x'], ['y'], [9, float(1)]]]],
  ])('wiring: %s', (cause, ops) => {
    expectRefused(model({ tensors: { x, y: {} }, ops, inputs: [] }), cause);
  });

  test.each([{}, { trailing: true }])('a file written with %j, cut anywhere', (settings) => {
    const file = classifier(settings);
    // The last bytes of a flatbuffer may be padding.
    for (let length = 0; length < file.length - (settings.trailing ? 0 : 4); length++) {
      expectRefused(file.subarray(0, length), 'loadTflite: the file is damaged or not TFLite');
    }
  });

  test('another kind of file is named', () => {
    expectRefused(onnxFile(4), 'it is an ONNX model; use loadOnnx');
    expectError(() => loadOnnx(classifier()), 'format', 'it is a TFLite model; use loadTflite');
    expectRefused(Buffer.from('<!doctype html><title>404</title>'), 'HTML');
    expectRefused(writeNpy(tensor([1])), 'readNpy');
    expectRefused(Buffer.from('some text'), 'it starts with "some text"');
  });

  test('a small file that stands for a vast one', () => {
    const many = Array(2000).fill('x');
    const name = 'n'.repeat(16_000);
    const named = Object.fromEntries(many.map((_, at) => [`t${at}`, { name }]));
    for (const parts of [
      { tensors: { x, y: {} }, ops: many.map(() => ['CONCATENATION', many, ['y']]) },
      { tensors: { ...named, y: x }, ops: [] },
      { tensors: { x: { name }, y: {} }, ops: [['CONCATENATION', many, ['y']]], inputs: ['x'] },
    ]) {
      expectRefused(model({ inputs: [], ...parts }), 'the same bytes over and over');
    }
  });
});
