// A Gather from a narrow table widens only the rows that it picks.
import { init, memory } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { opsOf } from '../graph/support.js';
import { expectError, expectTensor } from '../support/expect.js';
import { model, node, TYPES, tensorProto, valueInfo } from './writer.js';

beforeAll(() => init());

const ROWS = 20_000;
const raw = (name, dtype, dims, data) => tensorProto(name, dtype, dims, [9, data]);
const codes = raw(
  'table',
  'uint8',
  [ROWS, 2],
  new Uint8Array(2 * ROWS).map((_, at) => at % 4),
);
const lone = [
  raw('scale', 'float32', [], Float32Array.of(2)),
  raw('zero', 'uint8', [], Uint8Array.of(1)),
];
const byRow = raw(
  'scale',
  'float32',
  [ROWS],
  new Float32Array(ROWS).map((_, at) => at),
);
const byColumn = raw('scale', 'float32', [2], Float32Array.of(1, 10));
const pick = (table, output = 'y') => node('Gather', [table, 'ids'], output);

const load = (initializers, nodes) =>
  loadOnnx(model({ initializers, nodes, inputs: [valueInfo('ids', 'int64', ['n'])] }));

test.each([
  [
    'Gather, then DequantizeLinear',
    [codes, ...lone],
    [pick('table', 'rows'), node('DequantizeLinear', ['rows', 'scale', 'zero'], 'y')],
    [2, 4],
  ],
  [
    'DequantizeLinear, then Gather',
    [codes, ...lone],
    [node('DequantizeLinear', ['table', 'scale', 'zero'], 'wide'), pick('wide')],
    [2, 4],
  ],
  [
    'a scale for each row',
    [codes, byRow],
    [node('DequantizeLinear', ['table', 'scale'], 'wide', { axis: 0 }), pick('wide')],
    [2 * (ROWS - 1), 3 * (ROWS - 1)],
  ],
  [
    'Cast from float16, then Gather',
    [raw('table', 'float16', [ROWS, 2], new Uint16Array(2 * ROWS).fill(0x3e00))],
    [node('Cast', ['table'], 'wide', { to: TYPES.float32 }), pick('wide')],
    [1.5, 1.5],
  ],
])('%s', (_, initializers, nodes, last) => {
  const graph = load(initializers, nodes);
  const before = memory().bytes;
  const program = graph.compile();
  expectTensor(program.run({ ids: [-1] }).y, [last], 'float32');
  expect(memory().bytes - before).toBeLessThan(10_000);
  expect(opsOf(program)).toHaveLength(1);
  expectError(() => program.run({ ids: [ROWS] }), 'index', `${ROWS}`);
});

test('a scale for each column is not taken for one of rows', () => {
  const square = raw('table', 'uint8', [2, 2], Uint8Array.of(1, 2, 3, 4));
  const nodes = [node('DequantizeLinear', ['table', 'scale'], 'wide'), pick('wide')];
  expectTensor(
    load([square, byColumn], nodes)
      .compile()
      .run({ ids: [1] }).y,
    [[3, 40]],
  );
});

test.each([
  ['before', [pick('table', 'rows'), node('DequantizeLinear', ['rows', 'scale', 'zero'], 'x')]],
  ['after', [node('DequantizeLinear', ['table', 'scale', 'zero'], 'wide'), pick('wide', 'x')]],
])('a mean of rows gathered %s DequantizeLinear is pooled from the codes', (_, nodes) => {
  const mean = node('ReduceMean', ['x', 'axes'], 'y', { keepdims: 0 });
  const axes = raw('axes', 'int64', [1], BigInt64Array.of(0n));
  const program = load([codes, ...lone, axes], [...nodes, mean]).compile();
  expectTensor(program.run({ ids: [0, 1] }).y, [0, 2]);
  expect(opsOf(program)).toEqual(['embeddingBag']);
});

test('a table that is read whole has its zero point subtracted before it is scaled', () => {
  const scale = Math.fround(0.1);
  const initializers = [
    raw('table', 'uint8', [1, 3], Uint8Array.of(129, 131, 0)),
    raw('scale', 'float32', [], Float32Array.of(scale)),
    raw('zero', 'uint8', [], Uint8Array.of(128)),
  ];
  const graph = load(initializers, [node('DequantizeLinear', ['table', 'scale', 'zero'], 'y')]);
  expectTensor(graph.compile().run().y, [[1, 3, -128].map((x) => Math.fround(x * scale))]);
});
