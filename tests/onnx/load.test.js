import { beforeAll, describe, expect, test } from '@jest/globals';
import { full, init, registerBridge } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { opsOf, withRoomFor } from '../graph/support.js';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';
import { encode, messagePassing, model, node, tensorProto, valueInfo, varint } from './writer.js';

beforeAll(() => init());

const x = valueInfo('x', 'float32', [2]);
const holding = (...args) => model({ initializers: [tensorProto('y', ...args)] });

describe('initializers', () => {
  const packed = (...values) => Uint8Array.from(values.flatMap(varint));

  test.each([
    ['float32', [[9, Float32Array.of(1.5, -2)]], [1.5, -2]],
    ['float32', [[4, Float32Array.of(1.5, -2)]], [1.5, -2]],
    [
      'float32',
      [
        [4, { float: 1.5 }],
        [4, { float: -2 }],
      ],
      [1.5, -2],
    ],
    ['float64', [[10, Float64Array.of(0.1, 1e300)]], [0.1, 1e300]],
    ['float16', [[5, packed(0x3c00, 0xc000)]], [1, -2]],
    ['float16', [[9, Uint16Array.of(0x3c00, 0xc000)]], [1, -2]],
    ['bool', [[5, packed(1, 0)]], [true, false]],
    ['bool', [[9, Uint8Array.of(7, 0)]], [true, false]],
    ['int8', [[5, packed(-128, 127)]], [-128, 127]],
    [
      'uint16',
      [
        [5, 65535],
        [5, 1],
      ],
      [65535, 1],
    ],
    ['int32', [[5, packed(-(2 ** 31), 5)]], [-(2 ** 31), 5]],
    ['uint32', [[11, packed(2 ** 32 - 1, 0)]], [2 ** 32 - 1, 0]],
    [
      'int64',
      [[7, packed(2n ** 63n - 1n, -(2n ** 53n) - 1n)]],
      [2n ** 63n - 1n, -(2n ** 53n) - 1n],
    ],
    ['uint64', [[11, packed(2n ** 64n - 1n, 2n ** 63n + 1n)]], [2n ** 64n - 1n, 2n ** 63n + 1n]],
  ])('%s, case %#', (dtype, data, expected) => {
    expectTensor(
      loadOnnx(holding(dtype, [2], ...data))
        .compile()
        .run().y,
      expected,
      dtype,
    );
  });

  test.each([
    ['too little data', ['float32', [3], [9, new Float32Array(2)]], 'does not fit'],
    ['a vast shape', ['float32', [2 ** 31, 2 ** 31], [9, new Float32Array(2)]], '2147483648'],
    ['a negative size', ['int32', [-1, -1], [5, 1]], '-1'],
    ['external data', ['float32', [1], [14, 1]], 'another file'],
    ['strings', ['string', [1], [6, 'a']], 'holds strings'],
  ])('one with %s is a format error', (_, args, part) => {
    expectError(() => loadOnnx(holding(...args)), 'format', "'y'", part);
  });
});

test('an input of strings is named as such', () => {
  const file = model({ inputs: [valueInfo('y', 'string')] });
  expectError(() => loadOnnx(file), 'format', "'y' holds strings");
});

test('inputs and outputs are in order, and leave out the initializers', () => {
  const bytes = model({
    inputs: [valueInfo('b', 'float32', ['n', 2]), valueInfo('w'), valueInfo('a', 'int8')],
    initializers: [tensorProto('w', 'float32', [], [4, { float: 3 }])],
    nodes: [node('Mul', ['b', 'w'], 'z')],
    outputs: ['z', 'a'],
  });
  const padded = Uint8Array.of(9, ...bytes, 9);
  for (const source of [bytes.slice().buffer, new DataView(padded.buffer, 1, bytes.length)]) {
    const graph = loadOnnx(source);
    expect([graph.inputs, graph.outputs]).toEqual([
      ['b', 'a'],
      ['z', 'a'],
    ]);
    expect([graph.node('z').shape, graph.node('a').shape]).toEqual([[null, 2], null]);
    const outputs = graph.compile().run({ b: [[1, 2]], a: 5 });
    expect(Object.values(outputs).map((t) => t.toArray())).toEqual([[[3, 6]], 5]);
  }
});

test('message passing never holds the gathered rows', async () => {
  const [nodes, edges, width] = [100, 20_000, 64];
  const program = loadOnnx(messagePassing(width)).compile();
  const ends = BigInt64Array.from({ length: edges }, (_, e) => BigInt((e % nodes) - 50));
  const feeds = { x: full([nodes, width], 3), from: ends, to: ends };
  const { y } = await withRoomFor(edges * width, () => program.run(feeds));
  expect(new Set(y.data())).toEqual(new Set([300]));
  expect(opsOf(program).at(-1)).toBe('gatherReduce');
});

test('the opset reaches the bridges, and one before 7 is refused', () => {
  const load = (opset) =>
    loadOnnx(model({ opset, inputs: [valueInfo('x')], nodes: [node('Softmax', ['x'], 'y')] }));
  const first = (opset) =>
    load(opset)
      .compile()
      .run({ x: full([1, 2, 2], 0) })
      .y.data()[0];
  expect([7, 11, 13, 25].map(first)).toEqual([0.25, 0.25, 0.5, 0.5]);
  expectError(() => load(6), 'format', 'opset 6');
});

test.each([
  [
    0,
    [
      [5, 0],
      [0, 6],
    ],
    [[0, 1]],
  ],
  [
    1,
    [
      [6, 5],
      [0, 0],
    ],
    [[1, 0]],
  ],
])('Scatter of opset 10 loads, along axis %i', (axis, expected, ids) => {
  const inputs = [valueInfo('x'), valueInfo('ids', 'int64'), valueInfo('updates')];
  const nodes = [node('Scatter', ['x', 'ids', 'updates'], 'y', { axis })];
  const program = loadOnnx(model({ opset: 10, inputs, nodes })).compile();
  expectTensor(program.run({ x: full([2, 2], 0), ids, updates: [[5, 6]] }).y, expected);
});

test('one error lists every unsupported op, until bridges are registered', () => {
  const bytes = model({
    inputs: [x],
    nodes: [
      node('Twice', ['x'], 'a', { by: { float: 1.5 }, tag: 't', list: [1, 2] }),
      node('Twice', ['a'], 'b'),
      node('Add', ['b', 'b'], 'y', {}, [7, 'org.example']),
    ],
  });
  expectError(() => loadOnnx(bytes), 'graph', 'no bridge: Twice, org.example.Add;');
  const seen = [];
  for (const type of ['Twice', 'org.example.Add']) {
    registerBridge('onnx', type, (graph, { inputs, outputs, attrs }) => {
      seen.push(attrs);
      graph.op('add', [inputs[0], inputs[0]], outputs);
    });
  }
  expectTensor(
    loadOnnx(bytes)
      .compile()
      .run({ x: [1, 2] }).y,
    [8, 16],
  );
  expect(seen[0]).toEqual({ by: 1.5, tag: 't', list: [1, 2] });
});

test("an error in a node names it, and frees the graph's constants", () => {
  const bytes = model({
    inputs: [x],
    initializers: [tensorProto('w', 'float32', [3], [9, new Float32Array(3)])],
    nodes: [node('Add', ['x', 'w'], 'y', {}, [3, 'layer1/add'])],
  });
  expectNoLeak(() => expectError(() => loadOnnx(bytes), 'shape', "node 'layer1/add'", 'y_op_1'));
});

test.each([
  ['an undefined input', { nodes: [node('Neg', ['x'], 'y')] }],
  ['a cycle', { nodes: [node('Neg', ['y'], 'z'), node('Neg', ['z'], 'y')] }],
  [
    'a name defined twice',
    { inputs: [x], nodes: [node('Neg', ['x'], 'y'), node('Neg', ['x'], 'y')] },
  ],
  ['an undefined output', { inputs: [x] }],
])('%s is a format error', (_, parts) =>
  expectError(() => loadOnnx(model(parts)), 'format', 'defined'),
);

test('what is not a whole ONNX file is a format error', () => {
  const bytes = messagePassing(4);
  for (let length = 0; length < bytes.length; length++) {
    expectError(() => loadOnnx(bytes.subarray(0, length)), 'format', 'loadOnnx');
  }
  expectError(() => loadOnnx(new TextEncoder().encode('<!doctype html>')), 'format', 'not ONNX');
  expectError(() => loadOnnx('model.onnx'), 'argument', 'ArrayBuffer');
});

describe('the memory that parsing takes', () => {
  const repeated = (count, ...bytes) => Buffer.alloc(count * bytes.length, Buffer.from(bytes));
  const withList = (list) =>
    model({ inputs: [x], nodes: [node('Neg', ['x'], 'y', {}, [5, [[1, 'list'], list]])] });

  test.each([
    ['empty initializers', () => encode([[7, repeated(2 ** 20, 0x2a, 0)]]), '1048576 messages'],
    ["an attribute's integers", () => withList([8, repeated(2 ** 23, 1)]), '8388608 values'],
    ["an attribute's floats", () => withList([7, new Float32Array(2 ** 23)]), '8388608 values'],
    ['a name', () => model({ outputs: ['y'.repeat(20_000)] }), 'has 20000 bytes'],
  ])('is limited for %s', (_, file, part) => {
    expectError(() => loadOnnx(file()), 'format', part);
  });

  test("is no limit on a tensor's elements", () => {
    const count = 2 ** 23 + 1;
    expectNoLeak(() => {
      const { y } = loadOnnx(holding('int8', [count], [5, repeated(count, 3)]))
        .compile()
        .run();
      expect(Buffer.from(y.data().buffer).equals(repeated(count, 3))).toBe(true);
    });
  });
});

test('what is often downloaded in place of a model is named', () => {
  const load = (text) => () => loadOnnx(Buffer.from(text));
  expectError(load('version https://git-lfs.github.com/spec/v1\n'), 'format', 'Git LFS pointer');
  expectError(load('<!DOCTYPE html><title>404</title>'), 'format', 'HTML');
  expectError(load(''), 'format', 'it is empty');
});

test('a buffer that was transferred away is an argument error', () => {
  const buffer = new ArrayBuffer(8);
  structuredClone(buffer, { transfer: [buffer] });
  expectError(() => loadOnnx(buffer), 'argument', 'detached');
});
