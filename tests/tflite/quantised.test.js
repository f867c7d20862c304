// Each op reads quantised tensors as LiteRT's kernel for it does, or the file is refused.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { init, memory } from 'strew';
import { loadTflite } from 'strew/tflite';
import { expectError, expectTensor } from '../support/expect.js';
import { byte, floats, integers, model } from './writer.js';

beforeAll(() => init());

/** As int8 its rows are [1, -2] and [3, -128]. */
const data = Uint8Array.of(1, 254, 3, 128);
const table = (type, quantisation) => ({ type, shape: [2, 2], data, scale: [2], ...quantisation });
/** Its rows are [1, -2, 3, -8] and [7, 0, -1, 2]. */
const nibbles = { type: 'int4', shape: [2, 4], data: Uint8Array.of(0xe1, 0x83, 0x07, 0x2f) };
const blocks = { scales: 'scales', size: 2 };
const constants = {
  ids: integers([1], 1),
  x: floats([1, 2], 1, 1),
  // 1, 2, 0.5 and 4.
  scales: { type: 'float16', shape: [2, 2], data: Uint16Array.of(0x3c00, 0x4000, 0x3800, 0x4400) },
};

const LOOKUP = [['EMBEDDING_LOOKUP', ['ids', 't'], ['y']]];
const DENSE = [['FULLY_CONNECTED', ['x', 't'], ['y']]];
const PRODUCT = [['BATCH_MATMUL', ['x', 't'], ['y'], [101, byte(0), byte(1)]]];
const DEQUANTIZE = [['DEQUANTIZE', ['t'], ['y']]];
const gatherThen = (type) => [
  ['GATHER', ['t', 'ids'], ['rows']],
  [type, ['rows'], ['y']],
];

const load = (ops, tensors) =>
  loadTflite(model({ tensors: { ...constants, y: {}, ...tensors }, ops, inputs: [] }));
const resultOf = (ops, tensors) => load(ops, tensors).compile().run().y;

test.each([
  ['a lookup reads uint8 as int8', LOOKUP, { t: table('uint8') }, [6, -256]],
  ['so does a dense layer', DENSE, { t: table('uint8') }, [-2, -250]],
  ['which ignores its zero point', DENSE, { t: table('uint8', { zeroPoint: [128] }) }, [-2, -250]],
  ['a product has a scale a column', PRODUCT, { t: table('int8', { scale: [1, 2] }) }, [-1, -250]],
  [
    'int16 may have a zero point',
    DEQUANTIZE,
    { t: table('int16', { shape: [1, 2], data: Int16Array.of(-300, 7), zeroPoint: [7] }) },
    [-614, 0],
  ],
  ['a lookup of int4 has blocks', LOOKUP, { t: { ...nibbles, blocks } }, [3.5, 0, -4, 8]],
  [
    'so has a dense layer',
    DENSE,
    { t: { ...nibbles, blocks }, x: floats([1, 4], 1, 1, 1, 1) },
    [-11, 7.5],
  ],
  [
    'CAST gives the codes',
    gatherThen('CAST'),
    { t: table('uint8'), rows: { type: 'uint8', scale: [2], zeroPoint: [1] } },
    [3, 128],
  ],
  [
    "gathered codes have their own scale, not the table's",
    gatherThen('DEQUANTIZE'),
    { t: table('int8'), rows: { type: 'int8', scale: [0.5], zeroPoint: [1] } },
    [1, -64.5],
  ],
  [
    'so have those of int4',
    gatherThen('DEQUANTIZE'),
    { t: { ...nibbles, scale: [9] }, rows: { type: 'int4', scale: [2] } },
    [14, 0, -2, 4],
  ],
])('%s', (_, ops, tensors, row) => expectTensor(resultOf(ops, tensors), [row], 'float32'));

test('a lookup may give float16, or codes', () => {
  const t = table('int8');
  expectTensor(resultOf(LOOKUP, { t, y: { type: 'float16' } }), [[6, -256]], 'float16');
  expectTensor(resultOf(LOOKUP, { t, y: { type: 'int8', scale: [2] } }), [[3, -128]], 'int8');
});

test('one uint8 table is signed for a lookup, and unsigned for DEQUANTIZE', () => {
  const ops = [
    ['EMBEDDING_LOOKUP', ['ids', 't'], ['signed']],
    ['DEQUANTIZE', ['t'], ['unsigned']],
    ['SUB', ['unsigned', 'signed'], ['y']],
  ];
  const y = resultOf(ops, { t: table('uint8'), signed: {}, unsigned: {} });
  expect(y.toArray().flat()).toEqual([-4, 764, 0, 512]);
});

test.each([
  ['a zero point', LOOKUP, { t: table('int8', { zeroPoint: [1] }) }],
  ['a zero point', DENSE, { t: table('int8', { zeroPoint: [1] }) }],
  ['another axis than 0', LOOKUP, { t: table('int8', { scale: [1, 2], axis: 1 }) }],
  ['another axis than 0', DENSE, { t: table('int8', { scale: [1, 2], axis: 1 }) }],
  ['the type uint8', PRODUCT, { t: table('uint8') }],
  ['the type int16', LOOKUP, { t: table('int16', { shape: [2, 1] }) }],
  ['no scale', LOOKUP, { t: table('int8', { scale: undefined }) }],
  ['no scale', DEQUANTIZE, { t: table('int8', { scale: undefined }) }],
  ['odd length', LOOKUP, { t: table('int4', { shape: [8, 1] }) }],
  ['no float result', LOOKUP, { t: table('int8', { scale: [1, 2] }), y: { type: 'int8' } }],
  ['unlike its result', [['GATHER', ['t', 'ids'], ['y']]], { t: table('int8') }],
  ['full-integer', [['ADD', ['x', 't'], ['y']]], { t: table('int8') }],
  ['int4 that CAST computes', [['CAST', ['x'], ['y']]], { y: { type: 'int4' } }],
  ['scales by blocks', DEQUANTIZE, { t: { ...nibbles, blocks } }],
  ['int8 codes with scales by blocks', LOOKUP, { t: table('int8', { blocks }) }],
  ['blocks of 3', LOOKUP, { t: { ...nibbles, blocks: { ...blocks, size: 3 } } }],
  ['does not fit', LOOKUP, { t: { ...nibbles, blocks: { ...blocks, size: 4 } } }],
  ['float32 scales', LOOKUP, { t: { ...nibbles, blocks: { ...blocks, scales: 'x' } } }],
  ['zero points', LOOKUP, { t: { ...nibbles, blocks: { ...blocks, zeroPoints: 'x' } } }],
])('refused, case %#: %s', (cause, ops, tensors) => {
  expectError(() => load(ops, tensors), 'format', cause);
});

describe('a large table stays as it is stored', () => {
  const [ROWS, WIDTH] = [4000, 64];
  const bytes = new Uint8Array((ROWS * WIDTH) / 2).fill(0x33);
  const packed = { type: 'int4', shape: [ROWS, WIDTH], data: bytes };
  const rowScales = Array(ROWS).fill(2);

  test.each([
    ['int4 by blocks', LOOKUP, { ...packed, blocks: { scales: 'scales', size: 32 } }, 6],
    ['int4 by rows', LOOKUP, { ...packed, scale: rowScales }, 6],
    ['int4, by GATHER', gatherThen('DEQUANTIZE'), { ...packed, scale: [2] }, 6],
    ['uint8', LOOKUP, { ...packed, type: 'uint8', shape: [ROWS / 2, WIDTH], scale: [2] }, 102],
  ])('%s', (_, ops, t, value) => {
    const tensors = {
      ids: { type: 'int32', shape: [null] },
      t,
      scales: { type: 'float16', shape: [ROWS, 2], data: new Uint16Array(2 * ROWS).fill(0x4000) },
      rows: { type: 'int4', scale: [2] },
      y: {},
    };
    const before = memory().bytes;
    const program = loadTflite(model({ tensors, ops, inputs: ['ids'] })).compile();
    expectTensor(program.run({ ids: [5] }).y, [Array(WIDTH).fill(value)]);
    expect(memory().bytes - before).toBeLessThan(1.5 * bytes.length);
    expectError(() => program.run({ ids: [-1] }), 'index', '-1');
  });
});
