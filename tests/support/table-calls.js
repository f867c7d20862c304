// Random calls of the ops on quantised tables, and of other ops with such a table or with `dtype`.

import { isFloat } from '../reference/dtypes.js';
import { range, sizeOf } from '../reference/plain.js';
import { ARITHMETIC_CALLS } from './arithmetic-calls.js';
import { INDEXING_CALLS } from './indexing-calls.js';
import { ORDER_CALLS } from './order-calls.js';

/** With small codes, and scales that are eighths, sums are exact in any order. */
export function quantised(draw, rows, width) {
  const bits = width % 2 === 0 && draw.onceIn(3) ? 4 : 8;
  const dtype = bits === 8 && draw.onceIn(2) ? 'int8' : 'uint8';
  const shape = [rows, (width * bits) / 8];
  const random = draw.random();
  const data = range(sizeOf(shape)).map(
    () => Math.floor(random() * 256) - (dtype === 'int8' ? 128 : 0),
  );
  const factors = (divisor) => {
    const type = draw.onceIn(4) ? draw.dtype(isFloat) : 'float32';
    const values = draw.tensor(type, draw.pick([[rows], [rows], [rows, 1], []]), 'exact');
    return { ...values, data: values.data.map((value) => value / divisor) };
  };
  const scales = factors(bits === 8 ? 64 : 4);
  return {
    codes: { dtype, shape, data },
    scales,
    bits,
    ...(draw.onceIn(2) && { biases: factors(1) }),
  };
}

const widthOf = (draw) => draw.row()[0] ?? 6;

/** Ids of rows in one of their three forms, for queries of the shape `each`. */
function rowIds(draw, each, rows, bounds) {
  const form = draw.pick(['shared', 'padded', 'bags']);
  const length = rows === 0 ? 0 : draw.int(0, Math.min(2 * rows, 40));
  const ids = draw.indices(form === 'padded' ? [...each, length] : [length], [rows], bounds);
  if (ids.dtype === 'int32') ids.data = ids.data.map((id, at) => (at % 5 === 3 ? -1 : id));
  if (form !== 'bags' || sizeOf(each) === 0) return ids;
  const starts = range(sizeOf(each)).map((query) => query && draw.int(0, length));
  const data = starts.sort((a, b) => a - b);
  return { ids, offsets: { dtype: 'int32', shape: [data.length], data } };
}

function filterOf(draw, each, rows) {
  const bounds = draw.bounds(rows);
  const perhaps = (make) => (draw.onceIn(3) ? make() : undefined);
  return {
    mask: perhaps(() => draw.tensor('bool', draw.pick([[rows], [...each, rows]]))),
    among: perhaps(() => rowIds(draw, each, rows, bounds)),
    exclude: perhaps(() => rowIds(draw, each, rows, bounds)),
    bounds,
  };
}

function nearest(draw) {
  const metric = draw.pick(['dot', 'l2', 'cosine']);
  // Rows that are parallel have cosines that only rounding sets apart.
  const width = metric === 'cosine' || draw.style ? 16 + draw.int(0, 40) : widthOf(draw);
  const rows = draw.length(Math.max(width, 1));
  const style = metric === 'cosine' ? 'rough' : draw.onceIn(4) ? 'extreme' : 'exact';
  const dtype = draw.dtype((type) => isFloat(type) || (metric !== 'cosine' && style === 'exact'));
  const table = draw.onceIn(2)
    ? quantised(draw, rows, width)
    : draw.tensor(dtype, [rows, width], style);
  const queries = draw.tensor(draw.dtype(isFloat), [...draw.dims(0, 1), width], style);
  // An unfilled place is infinite, and so has no finite difference.
  const k = draw.valid ? Math.min(rows, draw.int(0, 5)) : draw.int(draw.onceIn(12) ? -1 : 0, 12);
  const filter = draw.valid ? {} : filterOf(draw, queries.shape.slice(0, -1), rows);
  return [table, queries, k, { metric, ...filter }];
}

function within(draw) {
  const [table, queries, k, options] = nearest(draw);
  const everything = options.metric === 'l2' ? Infinity : -Infinity;
  const some = { l2: [0, 3.3, 20.3], dot: [-1.3, 5.3], cosine: [0.1] }[options.metric];
  // In a long list, some scores differ only by rounding.
  const isLong = (table.codes ?? table).shape[0] > 40;
  // The number of matches must not change under a finite difference.
  const radius = draw.valid ? everything : draw.pick([everything, ...some]);
  return [
    table,
    queries,
    radius,
    { ...options, limit: draw.valid || isLong || draw.onceIn(2) ? k : undefined },
  ];
}

export const TABLE_CALLS = {
  nearest,
  within,
  quantize(draw) {
    const width = widthOf(draw) * (draw.valid ? 2 : 1) || (draw.valid ? 2 : 0);
    const x = draw.tensor(draw.dtype(), [draw.length(width || 1), width], 'rough');
    return [x, { bits: draw.pick([8, 4]) }];
  },
  dequantize(draw) {
    const width = widthOf(draw);
    return [quantised(draw, draw.length(width || 1), width)];
  },
};

/** A call of `op` with a quantised table in the place of some of the arguments in `slots`. */
const onCodes = (op, slots) => (draw) => {
  const args = INDEXING_CALLS[op](draw);
  const width = widthOf(draw);
  const chosen = slots.length > 1 && draw.onceIn(2) ? [draw.pick(slots)] : slots;
  for (const slot of slots) {
    const rows = args[slot].shape[0];
    args[slot] = chosen.includes(slot)
      ? quantised(draw, rows, width)
      : draw.tensor('float32', [rows, width], 'exact');
  }
  const options = args.at(-1);
  if (options.reduce === 'prod') options.reduce = 'sum';
  if (options.weights) options.weights = draw.tensor('float32', args[1].shape, 'exact');
  if ('fill' in options) options.fill = 2;
  return args;
};

function gatherCodes(draw) {
  const width = widthOf(draw);
  const [rows, picks] = [draw.length(width || 1), draw.length(width || 1)];
  const bounds = draw.bounds(rows);
  const indices = draw.indices([...draw.dims(0, 1), picks], [rows], bounds);
  return [quantised(draw, rows, width), indices, { bounds, fill: draw.pick([undefined, -1.5]) }];
}

/** A call of `op`, which has `count` arguments before its options, with the option `dtype`. */
const inDType =
  (calls, op, count, operands = [0]) =>
  (draw) => {
    const args = calls[op](draw);
    // Wide integers lose digits as floats, and products overflow at other places.
    for (const [slot, x] of args.entries()) {
      if (operands.includes(slot)) args[slot] = draw.tensor(x.dtype, x.shape, 'exact');
    }
    const options = { ...args[count], dtype: draw.dtype() };
    if (options.reduce === 'prod') options.reduce = 'sum';
    if (options.weights)
      options.weights = draw.tensor(options.weights.dtype, options.weights.shape, 'exact');
    if ('fill' in options) options.fill = 1;
    return [...args.slice(0, count), options];
  };

/** The first word of each name is the op's. */
export const TABLE_VARIANTS = {
  'gather of codes': gatherCodes,
  'embeddingBag of codes': onCodes('embeddingBag', [0]),
  'gatherReduce of codes': onCodes('gatherReduce', [0]),
  'gatherDot of codes': onCodes('gatherDot', [0, 2]),
  'sum in a dtype': inDType(ARITHMETIC_CALLS, 'sum', 1),
  'mean in a dtype': inDType(ARITHMETIC_CALLS, 'mean', 1),
  'matmul in a dtype': inDType(ARITHMETIC_CALLS, 'matmul', 2, [0, 1]),
  'cumsum in a dtype': inDType(ORDER_CALLS, 'cumsum', 1),
  'segmentReduce in a dtype': inDType(INDEXING_CALLS, 'segmentReduce', 3),
  'gatherReduce in a dtype': inDType(INDEXING_CALLS, 'gatherReduce', 4),
  'embeddingBag in a dtype': inDType(INDEXING_CALLS, 'embeddingBag', 2),
  'gatherDot in a dtype': inDType(INDEXING_CALLS, 'gatherDot', 4, [0, 2]),
  'histogram in a dtype': inDType(ORDER_CALLS, 'histogram', 1, []),
};
