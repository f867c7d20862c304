// Tables of 4-bit codes, and tables with a scale for each block.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { init, memory, scope } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { opsOf, withRoomFor } from '../graph/support.js';
import { SEED, seededChoices } from '../support/draw.js';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';
import { contrib, drawLookup, drawProduct, raw } from './block-models.js';
import { body, integers, model, node, TYPES, tensorProto, valueInfo } from './writer.js';

beforeAll(() => init());

test.each([
  ['lookups', drawLookup, 150],
  ['products', drawProduct, 30],
])('random %s are exact', (_, draw, count) => {
  const int = seededChoices(SEED);
  for (let trial = 0; trial < count; trial++) {
    const { file, feeds, y: expected } = draw(int);
    expectNoLeak(() => {
      const { y } = loadOnnx(file).compile().run(feeds);
      const data = [y.toArray()].flat(3);
      expect({ trial, dtype: y.dtype, shape: [...y.shape], data }).toEqual({ trial, ...expected });
    });
  }
});

const load = (initializers, nodes) =>
  loadOnnx(model({ opset: 21, initializers, nodes, inputs: [valueInfo('ids', 'int64', ['n'])] }));
const pick = (table, output = 'y') => node('Gather', [table, 'ids'], output);
const dequantize = (attrs, codes = 'codes', output = 'wide') =>
  node('DequantizeLinear', [codes, 'scales'], output, attrs);
const lookUp = (attrs, codes = 'codes', output = 'y') =>
  contrib('GatherBlockQuantized', [codes, 'ids', 'scales'], output, { block_size: 32, ...attrs });

describe('a large table', () => {
  const [ROWS, WIDTH] = [4000, 64];
  const bytes = new Uint8Array((ROWS * WIDTH) / 2).fill(0x33);
  const codes = raw('codes', 'int4', [ROWS, WIDTH], bytes);
  const scales = (...shape) =>
    raw('scales', 'float32', shape, new Float32Array(shape.reduce((a, b) => a * b, 1)).fill(2));
  const blocks = scales(ROWS, 2);
  const halves = raw('scales', 'float16', [ROWS, 2], new Uint16Array(2 * ROWS).fill(0x4000));
  const inBytes = (...shape) =>
    raw('codes', 'uint8', shape, new Uint8Array(bytes.length).fill(0xbb));
  const branch = (name) => body([], [lookUp({}, 'codes', name)], [name]);

  test.each([
    ['GatherBlockQuantized', [codes, blocks], [lookUp()]],
    ['that, of uint8', [inBytes(ROWS, WIDTH / 2), blocks], [lookUp()]],
    [
      'that, of the bytes of a tied layer',
      [inBytes(ROWS, 2, WIDTH / 4), blocks, integers('shape', [ROWS, -1])],
      [node('Reshape', ['codes', 'shape'], 'flat'), lookUp({}, 'flat')],
    ],
    [
      'that, of a Constant under another name',
      [blocks],
      [
        node('Constant', [], 'first', { value: { tensor: codes } }),
        node('Identity', ['first'], 'codes'),
        lookUp(),
      ],
    ],
    [
      'that, within a branch',
      [codes, blocks],
      [
        node('Cast', ['ids'], 'flag', { to: TYPES.bool }),
        node('If', ['flag'], 'y', { then_branch: branch('a'), else_branch: branch('b') }),
      ],
    ],
    ['DequantizeLinear by blocks', [codes, blocks], [dequantize({ block_size: 32 }), pick('wide')]],
    [
      'that, to float16 and then cast',
      [codes, halves],
      [
        dequantize({ block_size: 32 }),
        node('Cast', ['wide'], 'wider', { to: TYPES.float32 }),
        pick('wider'),
      ],
    ],
    ['DequantizeLinear by rows', [codes, scales(ROWS)], [dequantize({ axis: 0 }), pick('wide')]],
    ['DequantizeLinear by columns', [codes, scales(WIDTH)], [dequantize(), pick('wide')]],
    ['DequantizeLinear with one scale', [codes, scales()], [dequantize(), pick('wide')]],
    ['that, after the Gather', [codes, scales()], [pick('codes', 'x'), dequantize({}, 'x', 'y')]],
  ])('stays narrow for %s', async (_, initializers, nodes) => {
    const before = memory().bytes;
    const program = load(initializers, nodes).compile();
    const { y } = await withRoomFor(bytes.length / 4, () => program.run({ ids: [-1] }));
    expectTensor(y, [Array(WIDTH).fill(6)], 'float32');
    expect(memory().bytes - before).toBeLessThan(1.5 * bytes.length);
    expectError(() => program.run({ ids: [ROWS] }), 'index', `${ROWS}`);
  });
});

test('the weights of a MatMulNBits are decoded once, and its result has the dtype of A', () => {
  const [N, K] = [64, 40];
  const file = model({
    initializers: [
      raw('codes', 'uint8', [N, 2, 16], new Uint8Array(N * 32).fill(0xbb)),
      raw('scales', 'float16', [N, 2], new Uint16Array(N * 2).fill(0x4000)),
    ],
    inputs: [valueInfo('x', 'float16', ['n', K])],
    nodes: [contrib('MatMulNBits', ['x', 'codes', 'scales'], 'y', { N, K, block_size: 32 })],
  });
  const program = loadOnnx(file).compile();
  expectTensor(program.run({ x: [Array(K).fill(1)] }).y, [Array(N).fill(6 * K)], 'float16');
  expect(opsOf(program).filter((op) => op !== 'cast')).toEqual(['matmul']);
});

test('4-bit codes may be in the typed field, and other ops read them as bytes', () => {
  const codes = tensorProto('codes', 'int4', [3], [5, 0x87], [5, 0x0f]);
  const graph = load([codes], [node('Cast', ['codes'], 'y', { to: TYPES.float32 })]);
  expectTensor(graph.compile().run().y, [7, -8, -1]);
});

describe('what does not fit is refused', () => {
  const codes = raw('codes', 'uint4', [2, 64], new Uint8Array(64));
  const scales = raw('scales', 'float32', [2, 2], new Float32Array(4));
  const bytes = raw('codes', 'uint8', [2, 32], new Uint8Array(64));

  test.each([
    ['format', 'does not fit', [raw('codes', 'int4', [2, 64], new Uint8Array(128))], lookUp()],
    ['shape', 'need [2, 4]', [codes], lookUp({ block_size: 16 })],
    ['shape', 'need [2, 1]', [codes], dequantize({ block_size: 64 }, 'codes', 'y')],
    ['shape', 'axis is 2', [codes], lookUp({ quantize_axis: 2 })],
    ['graph', 'block_size', [codes], lookUp({ block_size: 0 })],
    ['graph', 'block_size', [codes], dequantize({ block_size: -1 }, 'codes', 'y')],
    ['graph', 'bits', [codes], lookUp({ bits: 8 })],
    ['graph', 'bits is 2', [bytes], lookUp({ bits: 2 })],
    ['dtype', 'data must be', [raw('codes', 'int8', [2, 64], new Int8Array(128))], lookUp()],
  ])('%s: %s', (code, part, initializers, op) => {
    expectError(() => scope(() => load([...initializers, scales], [op])), code, part);
  });

  test('4-bit codes that an op has moved are not taken for bytes', () => {
    const nodes = [node('Transpose', ['codes'], 'moved'), lookUp({}, 'moved')];
    expectError(() => load([codes, scales], nodes), 'dtype', 'data must be');
  });

  test('4-bit codes cannot be an input', () => {
    const file = model({ inputs: [valueInfo('y', 'int4')] });
    expectError(() => loadOnnx(file), 'format', "'y' holds 4-bit codes");
  });
});
