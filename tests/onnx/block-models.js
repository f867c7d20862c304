// Random models with codes that are quantised by blocks, and the answers that ONNX defines for them.
import { range, sizeOf } from '../reference/plain.js';
import { model, node, tensorProto, valueInfo } from './writer.js';

const LIMITS = { int4: [-8, 7], uint4: [0, 15], int8: [-128, 127], uint8: [0, 255] };
/** Powers of two, so that every value is exact in float16 too. */
const HALF_BITS = { 0.25: 0x3400, 0.5: 0x3800, 1: 0x3c00, 2: 0x4000 };

/** Two codes to a byte. Each run of `width` codes starts a new byte. */
function pack(codes, width = codes.length) {
  const bytes = [];
  for (const [at, code] of codes.entries()) {
    if ((at % width) % 2 === 0) bytes.push(code & 15);
    else bytes[bytes.length - 1] |= (code & 15) << 4;
  }
  return Uint8Array.from(bytes);
}

export const raw = (name, dtype, shape, data) => tensorProto(name, dtype, shape, [9, data]);
export const contrib = (type, inputs, output, attrs) =>
  node(type, inputs, output, attrs, [7, 'com.microsoft']);

/** Draws codes, scales and perhaps zero points. `values` is what they stand for. */
function drawTable(int, { type, shape, axis, size, defaultZero = 0 }) {
  const blocks = shape.with(axis, Math.ceil(shape[axis] / size));
  const drawCodes = (count) => range(count).map(() => int(...LIMITS[type]));
  const codes = drawCodes(sizeOf(shape));
  const scales = range(sizeOf(blocks)).map(() => 2 ** int(-2, 1));
  const zeros = int(0, 1) ? drawCodes(scales.length) : undefined;
  const inner = sizeOf(shape.slice(axis + 1));
  const values = codes.map((code, at) => {
    const line = Math.floor(at / inner);
    const [plane, position] = [Math.floor(line / shape[axis]), line % shape[axis]];
    const block = (plane * blocks[axis] + Math.floor(position / size)) * inner + (at % inner);
    return (code - (zeros?.[block] ?? defaultZero)) * scales[block];
  });
  return { type, shape, blocks, codes, scales, zeros, values };
}

/** With `inBytes`, 4-bit codes are stored as uint8, in onnxruntime's way. */
function initializersOf({ type, shape, blocks, codes, scales, zeros }, dtype, inBytes) {
  const stored = (name, dims, data) => {
    if (type.endsWith('8')) return raw(name, type, dims, Uint8Array.from(data));
    if (!inBytes) return raw(name, type, dims, pack(data));
    return raw(name, 'uint8', dims.with(-1, Math.ceil(dims.at(-1) / 2)), pack(data, dims.at(-1)));
  };
  const floats =
    dtype === 'float32' ? Float32Array.from(scales) : Uint16Array.from(scales, (x) => HALF_BITS[x]);
  return [
    stored('codes', shape, codes),
    raw('scales', dtype, blocks, floats),
    ...(zeros ? [stored('zeros', blocks, zeros)] : []),
  ];
}

/** A model that picks slices of a table, by `GatherBlockQuantized` or after `DequantizeLinear`. */
export function drawLookup(int) {
  const pick = (list) => list[int(0, list.length - 1)];
  const form = pick(['dequantize', 'gather', 'gather bytes']);
  const inBytes = form === 'gather bytes';
  const type = pick(
    { dequantize: Object.keys(LIMITS), gather: ['int4', 'uint4'] }[form] ?? ['uint4', 'uint8'],
  );
  const rank = int(2, 3);
  const [axis, gatherAxis] = inBytes ? [rank - 1, 0] : [int(0, rank - 1), int(0, rank - 1)];
  const length = pick([1, 7, 16, 33, 100, 531]) * (inBytes ? 2 : 1);
  const shape = range(rank).map((at) => (at === axis ? length : int(1, 5)));
  const size = pick(form === 'dequantize' ? [1, 3, 32, 1024] : [16, 32, 128]);
  const bits = Number(type.at(-1));
  const defaultZero = inBytes ? 2 ** (bits - 1) : 0;
  const table = drawTable(int, { type, shape, axis, size, defaultZero });
  const dtype = pick(['float32', 'float16']);

  const zeros = table.zeros ? ['zeros'] : [];
  const spelt = axis - pick([0, rank]);
  const attrs = { block_size: size, quantize_axis: spelt, gather_axis: gatherAxis, bits };
  const nodes =
    form === 'dequantize'
      ? [
          node('DequantizeLinear', ['codes', 'scales', ...zeros], 'wide', {
            block_size: size,
            axis: spelt,
          }),
          node('Gather', ['wide', 'ids'], 'y', { axis: gatherAxis }),
        ]
      : [contrib('GatherBlockQuantized', ['codes', 'ids', 'scales', ...zeros], 'y', attrs)];
  const file = model({
    opset: 21,
    initializers: initializersOf(table, dtype, inBytes),
    inputs: [valueInfo('ids', 'int64', ['n'])],
    outputs: [valueInfo('y', dtype)],
    nodes,
  });

  const count = shape[gatherAxis];
  const ids = range(int(0, 6)).map(() => int(-count, count - 1));
  const inner = sizeOf(shape.slice(gatherAxis + 1));
  const data = range(sizeOf(shape.slice(0, gatherAxis))).flatMap((plane) =>
    ids.flatMap((id) => {
      const start = (plane * count + ((id + count) % count)) * inner;
      return table.values.slice(start, start + inner);
    }),
  );
  return { file, feeds: { ids }, y: { dtype, shape: shape.with(gatherAxis, ids.length), data } };
}

/** A model that multiplies a vector by weights, with `MatMulNBits`. */
export function drawProduct(int) {
  const [N, K, size, bits] = [int(1, 5), int(1, 100), 16 * int(1, 2), 4 * int(1, 2)];
  const width = Math.ceil(K / size) * size;
  const layout = { shape: [N, width], axis: 1, size, defaultZero: 2 ** (bits - 1) };
  const table = drawTable(int, { type: `uint${bits}`, ...layout });
  const [, , ...zeros] = initializersOf(table, 'float32', true);
  const bytes = bits === 4 ? pack(table.codes) : Uint8Array.from(table.codes);
  const [x, bias] = [K, N].map((count) => range(count).map(() => int(-3, 3)));
  const inputs = ['x', 'codes', 'scales', table.zeros ? 'zeros' : '', '', 'bias'];
  const file = model({
    initializers: [
      raw('codes', 'uint8', [N, width / size, (size * bits) / 8], bytes),
      raw('scales', 'float32', [table.scales.length], Float32Array.from(table.scales)),
      raw('bias', 'float32', [N], Float32Array.from(bias)),
      ...zeros,
    ],
    inputs: [valueInfo('x', 'float32', ['n', K])],
    nodes: [contrib('MatMulNBits', inputs, 'y', { N, K, bits, block_size: size })],
  });
  const data = bias.map((first, row) =>
    x.reduce((sum, value, at) => sum + value * table.values[row * width + at], first),
  );
  return { file, feeds: { x: [x] }, y: { dtype: 'float32', shape: [1, N], data } };
}
