// Writes ONNX files for tests. A message is a list of `[field number, value]`.
import { PbfWriter } from 'pbf';

export const TYPES = {
  ...{ float32: 1, uint8: 2, int8: 3, uint16: 4, int16: 5, int32: 6, int64: 7, string: 8 },
  ...{ bool: 9, float16: 10, float64: 11, uint32: 12, uint64: 13, bfloat16: 16 },
  ...{ uint4: 21, int4: 22 },
};

/** Exact for every int64, which pbf's own writer is not. */
export function varint(value) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return [...bytes, Number(rest)];
}

/** A value is an integer, a string, bytes, a message, or `{ float }`. */
export function encode(fields) {
  const pbf = new PbfWriter();
  for (const [number, value] of fields) {
    if (typeof value === 'string') pbf.writeStringField(number, value);
    else if (Array.isArray(value)) pbf.writeBytesField(number, encode(value));
    else if (ArrayBuffer.isView(value))
      pbf.writeBytesField(number, new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    else if (typeof value === 'object') pbf.writeFloatField(number, value.float);
    else {
      pbf.writeTag(number, 0);
      const bytes = varint(value);
      pbf.realloc(bytes.length);
      for (const byte of bytes) pbf.buf[pbf.pos++] = byte;
    }
  }
  return pbf.finish();
}

const each = (number, values) => values.map((value) => [number, value]);

/** `data` are the fields that hold the elements. */
export const tensorProto = (name, dtype, dims, ...data) => [
  ...each(1, dims),
  [2, TYPES[dtype]],
  [8, name],
  ...data,
];

/** A size is a number or a symbol. */
export function valueInfo(name, dtype = 'float32', shape = undefined) {
  const dims = shape?.map((size) => [1, [[typeof size === 'string' ? 2 : 1, size]]]);
  return [
    [1, name],
    [2, [[1, [[1, TYPES[dtype]], ...(dims ? [[2, dims]] : [])]]]],
  ];
}

function attribute([name, value]) {
  if (typeof value === 'string')
    return [
      [1, name],
      [4, value],
      [20, 3],
    ];
  if (value.graph)
    return [
      [1, name],
      [6, graphProto(value.graph)],
      [20, 5],
    ];
  if (Array.isArray(value)) return [[1, name], ...each(8, value), [20, 7]];
  if (typeof value !== 'object')
    return [
      [1, name],
      [3, value],
      [20, 2],
    ];
  return [
    [1, name],
    ...(value.tensor
      ? [
          [5, value.tensor],
          [20, 4],
        ]
      : [
          [2, value],
          [20, 1],
        ]),
  ];
}

export const node = (type, inputs, output, attrs = {}, ...more) => [
  ...each(1, inputs),
  ...each(2, [output].flat()),
  [4, type],
  ...each(5, Object.entries(attrs).map(attribute)),
  ...more,
];

const graphProto = ({ nodes = [], initializers = [], inputs = [], outputs = ['y'] }) => [
  ...each(1, nodes),
  ...each(5, initializers),
  ...each(11, inputs),
  ...each(
    12,
    outputs.map((output) => (typeof output === 'string' ? valueInfo(output) : output)),
  ),
];

/** A graph as an attribute. Its inputs may be names alone, as exporters may leave them. */
export const body = (inputs, nodes, outputs) => ({
  graph: {
    inputs: inputs.map((input) => (typeof input === 'string' ? [[1, input]] : input)),
    nodes,
    outputs,
  },
});

/** An int64 scalar or vector. */
export const integers = (name, value) =>
  tensorProto(
    name,
    'int64',
    Array.isArray(value) ? [value.length] : [],
    ...each(7, [value].flat()),
  );

export function model({ opset = 18, ...parts }) {
  const graph = graphProto(parts);
  return encode([
    [1, 8],
    [7, graph],
    ...Object.entries({ 'com.microsoft': 1, '': opset }).map(([domain, version]) => [
      8,
      [
        [1, domain],
        [2, version],
      ],
    ]),
  ]);
}

/** Gather, scale, then ScatterND with add into zeros of the input's shape. */
export const messagePassing = (width) =>
  model({
    inputs: [
      valueInfo('x', 'float32', ['nodes', width]),
      valueInfo('from', 'int64', ['edges']),
      valueInfo('to', 'int64', ['edges']),
    ],
    initializers: [tensorProto('half', 'float32', [], [4, { float: 0.5 }])],
    nodes: [
      node('Constant', [], 'last', { value: { tensor: tensorProto('', 'int64', [1], [7, -1]) } }),
      node('Gather', ['x', 'from'], 'rows', { axis: 0 }),
      node('Mul', ['rows', 'half'], 'messages'),
      node('Unsqueeze', ['to', 'last'], 'column'),
      node('Shape', ['x'], 'shape'),
      node('ConstantOfShape', ['shape'], 'zeros'),
      node('ScatterND', ['zeros', 'column', 'messages'], 'y', { reduction: 'add' }),
    ],
  });
