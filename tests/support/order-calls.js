// For each op that orders, counts or bins, a function from a `Draw` to random arguments.

import { isFloat, isSigned, storeAs } from '../reference/dtypes.js';
import { sort } from '../reference/order.js';
import { range, sizeOf } from '../reference/plain.js';
import { maskedSegments, maskOption } from './statistic-calls.js';

/** Values with many ties, with few, and with the extremes of their dtype. */
const ordered = (draw, shape, dtype = draw.dtype()) =>
  draw.tensor(dtype, shape, draw.pick(['exact', 'extreme', 'rough', 'wide']));

function axisOf(draw, shape) {
  const longest = shape.indexOf(Math.max(...shape));
  return draw.spell(draw.onceIn(2) ? longest : draw.int(0, shape.length - 1), shape.length);
}

/** Now and then one long line. */
const linesShape = (draw) => (draw.onceIn(3) ? [draw.length(1)] : draw.shape(1));

function sorting(draw) {
  const shape = linesShape(draw);
  return [ordered(draw, shape), { axis: axisOf(draw, shape), descending: draw.onceIn(2) }];
}

function topk(draw) {
  const [x, { axis, descending }] = sorting(draw);
  const length = x.shape.at(axis);
  const isWrong = !draw.valid && draw.onceIn(12);
  const k = isWrong
    ? draw.pick([-1, length + 1])
    : draw.int(0, draw.onceIn(3) ? length : Math.min(length, 12));
  return [x, k, { axis, largest: descending }];
}

function unique(draw) {
  if (draw.onceIn(2)) return [ordered(draw, draw.shape())];
  const row = draw.onceIn(2) ? [draw.int(1, 3)] : draw.row();
  const shape = [draw.length(Math.max(sizeOf(row), 1)), ...row];
  return [ordered(draw, shape), { axis: draw.onceIn(3) ? axisOf(draw, shape) : 0 }];
}

function searchSorted(draw) {
  const sorted = sort(ordered(draw, [draw.length(50)]));
  const dtype = draw.onceIn(3) ? draw.dtype() : sorted.dtype;
  const x = ordered(draw, draw.elements ? [draw.length(10)] : draw.shape(), dtype);
  return [sorted, x, { side: draw.pick(['left', 'right']) }];
}

function cumsum(draw) {
  const shape = linesShape(draw);
  return [
    draw.tensor(draw.dtype(), shape),
    { axis: axisOf(draw, shape), exclusive: draw.onceIn(2) },
  ];
}

function repeat(draw) {
  const row = draw.row();
  const length = draw.length(Math.max(sizeOf(row), 1) * 3);
  const [dtype, random, most] = [draw.pick(draw.indexDtypes), draw.random(), draw.pick([2, 7])];
  const shape = draw.onceIn(5) ? [] : [length];
  const counts = range(sizeOf(shape)).map(() => Math.floor(random() * most));
  if (!draw.valid && isSigned(dtype) && counts.length > 0 && draw.onceIn(8)) {
    counts[draw.int(0, counts.length - 1)] = -1;
  }
  const store = storeAs(dtype);
  return [
    draw.tensor(draw.dtype(), [length, ...row]),
    { dtype, shape, data: counts.map((count) => store(count)) },
  ];
}

function segments(draw, idShape) {
  const count = draw.length(40);
  const bounds = draw.bounds(count);
  return [draw.indices(idShape, [count], bounds), count, { bounds }];
}

function segmentArgmax(draw) {
  const row = draw.row();
  const idShape = [...draw.dims(0, 1), draw.length(Math.max(sizeOf(row), 1))];
  return [ordered(draw, [...idShape, ...row]), ...segments(draw, idShape)];
}

const RANGES = [
  [-3, 3],
  [0, 1],
  [-1.1, 2.3],
  [0.1, 0.7],
  [-4, -0],
];

const EDGES = [
  [-2, 2],
  [-3, -1, 0, 0.1, 2.5],
  [-Infinity, -1, -1, 0.75, Infinity],
  [-3, -2.5, -2, -0.25, 0.3, 1, 1.25, 3, 3],
];

function histogram(draw) {
  const [rank, count] = [draw.int(1, 4), draw.length(4)];
  const eachOrAll = (next) => (draw.onceIn(3) ? next() : range(rank).map(next));
  const edges = () => (!draw.valid && draw.onceIn(20) ? [0, 2, 1] : draw.pick(EDGES));
  const even = {
    bins: eachOrAll(() => draw.pick(rank > 2 ? [1, 2, 3, 6] : [1, 3, 8, 24, 50])),
    range:
      !draw.valid && draw.onceIn(12)
        ? draw.pick([
            [1, 1],
            [2, -2],
          ])
        : eachOrAll(() => draw.pick(RANGES)),
  };
  const options = {
    ...(draw.onceIn(3) ? { edges: eachOrAll(edges) } : even),
    ...maskOption(draw, [count]),
  };
  // Counts are integers, so where only floats are wanted there are weights.
  if (draw.dtypes.every(isFloat) || !draw.onceIn(3)) {
    const dtype = draw.dtype();
    const reduce = draw.pick([
      'sum',
      'sum',
      'max',
      'min',
      'prod',
      'replace',
      ...(isFloat(dtype) ? ['mean'] : []),
    ]);
    const weights = draw.tensor(dtype, [count], reduce === 'prod' ? 'factors' : undefined);
    Object.assign(options, { weights, reduce });
  }
  if (draw.onceIn(3)) options.fill = 1;
  return [ordered(draw, rank === 1 && draw.onceIn(2) ? [count] : [count, rank]), options];
}

export const ORDER_CALLS = {
  sort: sorting,
  argsort: sorting,
  topk,
  unique,
  searchSorted,
  nonzero: (draw) => [draw.tensor(draw.dtype(), draw.shape())],
  cumsum,
  repeat,
  bincount: (draw) => maskedSegments(draw, draw.shape(), draw.length(40)),
  segmentArgmax,
  histogram,
};

/** Those that give only integers. */
export const COUNTING_OPS = ['argsort', 'searchSorted', 'nonzero', 'bincount', 'segmentArgmax'];

export const SHAPE_FROM_VALUES_OPS = ['unique', 'nonzero', 'repeat'];
