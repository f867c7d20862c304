// Writes .tflite files. A table is a list of its fields in the schema's order, with holes.
import { Builder } from 'flatbuffers';

export const TYPES = {
  float32: 0,
  float16: 1,
  int32: 2,
  uint8: 3,
  int64: 4,
  string: 5,
  bool: 6,
  int16: 7,
  int8: 9,
  int4: 17,
  bfloat16: 18,
};

/** From BuiltinOperator. */
const CODES = {
  ADD: 0,
  CONCATENATION: 2,
  CONV_2D: 3,
  DEQUANTIZE: 6,
  EMBEDDING_LOOKUP: 7,
  FULLY_CONNECTED: 9,
  L2_NORMALIZATION: 11,
  LOGISTIC: 14,
  LSTM: 16,
  MUL: 18,
  RELU: 19,
  RESHAPE: 22,
  SOFTMAX: 25,
  TANH: 28,
  CUSTOM: 32,
  GATHER: 36,
  TRANSPOSE: 39,
  MEAN: 40,
  SUB: 41,
  DIV: 42,
  SQUEEZE: 43,
  STRIDED_SLICE: 45,
  TOPK_V2: 48,
  CAST: 53,
  MAXIMUM: 55,
  MINIMUM: 57,
  GREATER: 61,
  GREATER_EQUAL: 62,
  LESS_EQUAL: 63,
  SELECT: 64,
  EXPAND_DIMS: 70,
  EQUAL: 71,
  SUM: 74,
  SQRT: 75,
  SHAPE: 77,
  REDUCE_PROD: 81,
  REDUCE_MAX: 82,
  PACK: 83,
  REDUCE_MIN: 89,
  GATHER_ND: 107,
  BATCH_MATMUL: 126,
  GELU: 150,
  UNSORTED_SEGMENT_MAX: 154,
  UNSORTED_SEGMENT_MIN: 157,
  STABLEHLO_SCATTER: 190,
};

export const byte = (value) => ({ add: 'addFieldInt8', value });
export const int = (value) => ({ add: 'addFieldInt32', value });
export const float = (value) => ({ add: 'addFieldFloat32', value });
const long = (value) => ({ add: 'addFieldInt64', value: BigInt(value) });
export const ints = (values) => Int32Array.from(values);
const tables = (items) => ({ items });

const bytesOf = (array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/** An object that appears twice is written once, and so is a string. */
function serialise(root) {
  const builder = new Builder();
  const offsets = new Map();
  function vector(size, length, addAll) {
    builder.startVector(size, length, Math.max(size, 4));
    addAll();
    return builder.endVector();
  }
  function writeNew(value) {
    if (typeof value === 'string') return builder.createString(value);
    if (ArrayBuffer.isView(value)) {
      return vector(value.BYTES_PER_ELEMENT, value.length, () => {
        for (const one of bytesOf(value).toReversed()) builder.writeInt8(one);
      });
    }
    if (value.items) {
      const items = value.items.map(write);
      return vector(4, items.length, () => {
        for (const item of items.reverse()) builder.addOffset(item);
      });
    }
    const children = value.map((field) => (field === undefined || field.add ? 0 : write(field)));
    builder.startObject(value.length);
    value.forEach((field, at) => {
      if (field?.add) builder[field.add](at, field.value, 0);
      else builder.addFieldOffset(at, children[at], 0);
    });
    return builder.endObject();
  }
  function write(value) {
    if (!offsets.has(value)) offsets.set(value, writeNew(value));
    return offsets.get(value);
  }
  builder.finish(write(root), 'TFL3');
  return builder.asUint8Array().slice();
}

const fields = (byPosition) => Object.assign([], byPosition);

function codeTable(type, style) {
  if (!(type in CODES)) return [byte(CODES.CUSTOM), type];
  const code = CODES[type];
  return fields({
    0: style === 'new' ? undefined : byte(Math.min(code, 127)),
    3: style === 'old' ? undefined : int(code),
  });
}

/**
 * `tensors` has `{ type?, shape?, data?, scale?, zeroPoint?, axis?, blocks?, name?, extra? }` by key,
 * with null for an open size. `blocks` is `{ scales, zeroPoints?, size, shape? }`, and the first two
 * are keys. An op is `[type, inputs, outputs, [kind, ...options]?]`, by those keys.
 * `codes` is 'old', 'new' or 'both'. With `trailing`, data lies after the flatbuffer.
 */
export function model({ tensors, ops, inputs, outputs = ['y'], signature, codes, trailing }) {
  const keys = new Map(Object.keys(tensors).map((key, at) => [key, at]));
  const indexOf = (key) => (typeof key === 'number' ? key : (keys.get(key) ?? -1));
  const lists = new Map();
  const indices = (list) => lists.get(list) ?? lists.set(list, ints(list.map(indexOf))).get(list);
  const stored = [...new Set(Object.values(tensors).flatMap(({ data }) => (data ? [data] : [])))];
  const types = [...new Set(ops.map(([type]) => type))];

  const quantisationTable = ({ scale, zeroPoint, axis, blocks }) => {
    if (blocks) {
      const { scales, zeroPoints, size, shape } = blocks;
      const details = [int(indexOf(scales)), int(indexOf(zeroPoints)), int(size), shape];
      return fields({ 4: byte(2), 5: details, 6: int(axis ?? 0) });
    }
    return (
      scale &&
      fields({
        2: Float32Array.from(scale),
        3: zeroPoint && BigInt64Array.from(zeroPoint, BigInt),
        6: int(axis ?? 0),
      })
    );
  };
  const tensorTable = ([key, tensor]) => {
    const { type = 'float32', shape, data, name = key, extra } = tensor;
    return fields({
      0: ints(shape?.map((size) => size ?? 1) ?? []),
      1: byte(TYPES[type]),
      2: int(stored.indexOf(data) + 1),
      3: name,
      4: quantisationTable(tensor),
      7: shape?.includes(null) ? ints(shape.map((size) => size ?? -1)) : undefined,
      8: byte(shape ? 1 : 0),
      ...extra,
    });
  };
  const opTable = ([type, reads, writes, [kind = 0, ...options] = []]) => [
    int(types.indexOf(type)),
    indices(reads),
    indices(writes),
    byte(kind),
    kind ? options : undefined,
  ];
  const named = (map) =>
    tables(Object.entries(map).map(([name, key]) => [name, int(indexOf(key))]));
  const graph = [
    tables(Object.entries(tensors).map(tensorTable)),
    indices(inputs),
    indices(outputs),
    tables(ops.map(opTable)),
  ];
  const fileWith = (buffers) =>
    serialise(
      fields({
        0: int(3),
        1: tables(types.map((type) => codeTable(type, codes))),
        2: tables([graph]),
        4: tables([[], ...buffers]),
        7: signature && tables([[named(signature.inputs), named(signature.outputs), 'serve']]),
      }),
    );
  if (!trailing) return fileWith(stored.map((data) => [bytesOf(data)]));

  const placedFrom = (start) => {
    let end = start;
    return stored.map(({ byteLength }) => {
      end += byteLength;
      return [undefined, long(end - byteLength), long(byteLength)];
    });
  };
  const head = fileWith(placedFrom(fileWith(placedFrom(2)).length));
  return new Uint8Array(Buffer.concat([head, ...stored.map(bytesOf)]));
}

export const floats = (shape, ...values) => ({ shape, data: Float32Array.from(values) });
export const integers = (shape, ...values) => ({ type: 'int32', shape, data: ints(values) });

/** Looks up rows of a quantised table, averages them, and gives the best two of three scores. */
export const classifier = (settings) =>
  model({
    tensors: {
      ids: { type: 'int32', shape: [null, null], name: 'serve_ids:0' },
      table: { type: 'int8', shape: [3, 2], data: Int8Array.of(2, 4, -2, 0, 6, 8), scale: [0.5] },
      picked: { type: 'int8', scale: [0.5] },
      rows: {},
      axis: integers([], 1),
      mean: {},
      weights: floats([3, 2], 1, 0, 0, 1, -1, -1),
      bias: floats([3], 0, 0, 1),
      scores: {},
      k: integers([], 2),
      y: { name: 'call:0' },
      best: { type: 'int32', name: 'call:1' },
    },
    ops: [
      ['GATHER', ['table', 'ids'], ['picked'], [23, int(0)]],
      ['DEQUANTIZE', ['picked'], ['rows']],
      ['MEAN', ['rows', 'axis'], ['mean'], [27]],
      ['FULLY_CONNECTED', ['mean', 'weights', 'bias'], ['scores'], [8, byte(1)]],
      ['TOPK_V2', ['scores', 'k'], ['y', 'best']],
    ],
    inputs: ['ids'],
    outputs: ['y', 'best'],
    signature: { inputs: { ids: 'ids' }, outputs: { scores: 'y', classes: 'best' } },
    ...settings,
  });

/** The greatest message into each node, with the count of nodes read from the features' shape. */
export const messagePassing = (settings) =>
  model({
    tensors: {
      x: { shape: [null, 2] },
      from: { type: 'int32', shape: [null] },
      to: { type: 'int32', shape: [null] },
      shape: { type: 'int32' },
      zero: integers([1], 0),
      one: integers([1], 1),
      count: { type: 'int32' },
      rows: {},
      most: {},
      y: {},
    },
    ops: [
      ['SHAPE', ['x'], ['shape']],
      [
        'STRIDED_SLICE',
        ['shape', 'zero', 'one', 'one'],
        ['count'],
        [32, ...[0, 0, 0, 0, 1].map(int)],
      ],
      ['GATHER', ['x', 'from'], ['rows']],
      ['UNSORTED_SEGMENT_MAX', ['rows', 'to', 'count'], ['most']],
      ['CONCATENATION', ['x', 'most'], ['y'], [10, int(-1), byte(1)]],
    ],
    inputs: ['x', 'from', 'to'],
    ...settings,
  });
