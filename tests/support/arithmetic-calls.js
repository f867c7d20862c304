// For each shape and arithmetic op, a function from a `Draw` to random arguments.

import { isFloat, isSigned, storeAs } from '../reference/dtypes.js';
import { broadcastShapes, range, sizeOf } from '../reference/plain.js';

export const isNumeric = (dtype) => dtype !== 'bool';

/** A shape that broadcasts to `shape`. */
export function narrowed(draw, shape) {
  if (!draw.onceIn(2)) return shape;
  const dropped = draw.onceIn(2) ? draw.int(0, shape.length) : 0;
  return shape.slice(dropped).map((dim) => (draw.onceIn(3) ? 1 : dim));
}

/** Tensors of these shapes, now and then of mixed dtypes. */
export function operands(draw, shapes, { allows = () => true, style } = {}) {
  const first = draw.dtype(allows);
  if (!draw.onceIn(4)) return shapes.map((shape) => draw.tensor(first, shape, style));
  const promotes = (dtype) => allows(dtype) && !(draw.valid && isSigned(dtype));
  const other = draw.valid && isSigned(first) ? first : draw.dtype(promotes);
  return shapes.map((shape, i) => draw.tensor(i === 0 ? first : other, shape, 'exact'));
}

export function pair(draw, allows) {
  const shape = draw.shape();
  return operands(draw, [narrowed(draw, shape), narrowed(draw, shape)], { allows });
}

const binary = (draw) => pair(draw);
export const boolRefused = (draw) => (draw.valid ? isNumeric : undefined);

export function mapped(x, change) {
  const store = storeAs(x.dtype);
  return { ...x, data: x.data.map((value) => store(change(value))) };
}

function division(draw) {
  const [x, y] = pair(draw, boolRefused(draw));
  const allowsZero = isFloat(y.dtype) && !draw.finiteOnly;
  return [x, allowsZero ? y : mapped(y, (value) => value || 1)];
}

export const unary = (draw, allows = isNumeric) => [
  draw.tensor(draw.dtype(allows), draw.shape(), draw.pick(['rough', 'wide', 'extreme'])),
];

function ofPositives(draw) {
  const [x] = unary(draw);
  const keepsSigns = !draw.style && !draw.finiteOnly && draw.onceIn(3);
  return [keepsSigns ? x : mapped(x, (value) => (value < 0 ? -value : value) || 1)];
}

/** A shape for ops that refuse an empty axis, or give NaN for it. */
function reducibleShape(draw, lowestRank) {
  const shape = draw.shape(lowestRank);
  return draw.valid || draw.finiteOnly ? shape.map((dim) => dim || 1) : shape;
}

function reduction(draw, dtype, shape = reducibleShape(draw, 0)) {
  const rank = shape.length;
  const chosen = draw.shuffle(range(rank).filter(() => draw.onceIn(2)));
  const list = chosen.map((axis) => draw.spell(axis, rank));
  const axes = list.length === 1 && draw.onceIn(2) ? list[0] : list;
  const options = { keepDims: draw.onceIn(2), ...(!draw.onceIn(5) && { axes }) };
  return [draw.tensor(dtype, shape), options];
}

export function alongOneAxis(draw, dtype, shape, style) {
  const axis = draw.spell(draw.int(0, shape.length - 1), shape.length);
  return [draw.tensor(dtype, shape, style), draw.onceIn(3) ? {} : { axis }];
}

const normalisation = (draw) => alongOneAxis(draw, draw.dtype(isNumeric), draw.shape(1), 'rough');

export const ARITHMETIC_CALLS = {
  add: binary,
  mul: binary,
  minimum: binary,
  maximum: binary,
  less: binary,
  greater: binary,
  equal: binary,
  sub: (draw) => pair(draw, boolRefused(draw)),

  div: (draw) => [...division(draw), draw.onceIn(3) ? { rounding: 'trunc' } : {}],
  floorDiv: division,
  mod: division,
  atan2: binary,
  isNaN: (draw) => unary(draw, () => true),

  addGrad(draw) {
    const shape = draw.shape();
    const shapes = [narrowed(draw, shape), narrowed(draw, shape)];
    return [draw.tensor(draw.dtype(isFloat), broadcastShapes(...shapes)), ...shapes];
  },

  where(draw) {
    const shape = draw.shape();
    const [mask, ...branches] = range(3).map(() => narrowed(draw, shape));
    return [draw.tensor('bool', mask), ...operands(draw, branches)];
  },

  neg: (draw) => unary(draw, boolRefused(draw) ?? (() => true)),
  relu: unary,
  floor: unary,
  sigmoid: unary,
  tanh: unary,
  sin: unary,
  cos: unary,
  exp: (draw) => (draw.finiteOnly ? unary(draw, isFloat) : unary(draw)),
  log: ofPositives,
  sqrt: ofPositives,
  cast: (draw) => [...unary(draw, () => true), draw.pick(draw.dtypes)],

  sum: (draw) => reduction(draw, draw.dtype(), draw.shape()),
  mean: (draw) => reduction(draw, draw.dtype(draw.valid || !draw.onceIn(8) ? isFloat : undefined)),
  max: (draw) => reduction(draw, draw.dtype()),
  min: (draw) => reduction(draw, draw.dtype()),
  argmax: (draw) => alongOneAxis(draw, draw.dtype(), reducibleShape(draw, 1)),
  softmax: normalisation,
  logSoftmax: normalisation,

  norm(draw) {
    const [x, options] = normalisation(draw);
    return [x, { ...options, keepDims: draw.onceIn(2) }];
  },

  matmul(draw) {
    const longest = draw.elements ? Math.ceil(Math.sqrt(draw.elements) / 2) : 9;
    const side = () => (draw.onceIn(3) ? draw.dim() : draw.int(1, longest));
    const [rows, depth, columns] = [side(), side(), side()];
    const batch = draw.onceIn(3) ? draw.dims(1, 2) : [];
    const left = draw.onceIn(8) ? [depth] : [...narrowed(draw, batch), rows, depth];
    const right = draw.onceIn(8) ? [depth] : [...narrowed(draw, batch), depth, columns];
    return operands(draw, [left, right], { allows: isNumeric });
  },

  reshape(draw) {
    const x = draw.tensor(draw.dtype(), draw.shape());
    const dims = draw.shuffle([...x.shape, 1]);
    const merged = draw.int(1, dims.length);
    const target = [sizeOf(dims.slice(0, merged)), ...dims.slice(merged)];
    if (target.includes(0)) return [x, target, { allowZero: true }];
    const copied = target.map((dim, axis) => (dim === x.shape[axis] && draw.onceIn(2) ? 0 : dim));
    return [x, draw.onceIn(2) ? copied.with(draw.int(0, copied.length - 1), -1) : copied];
  },

  transpose(draw) {
    const x = draw.tensor(draw.dtype(), draw.shape(), 'wide');
    return draw.onceIn(4) ? [x] : [x, draw.shuffle(range(x.shape.length))];
  },

  concat(draw) {
    const shape = draw.shape(1);
    const axis = draw.int(0, shape.length - 1);
    const shapes = range(draw.int(1, 4)).map(() => shape.with(axis, draw.int(0, shape[axis] + 1)));
    return [operands(draw, shapes, { style: 'wide' }), { axis: draw.spell(axis, shape.length) }];
  },

  stack(draw) {
    const shape = draw.shape().slice(0, 7);
    const shapes = range(draw.int(1, 4)).map(() => shape);
    const axis = draw.spell(draw.int(0, shape.length), shape.length + 1);
    return [operands(draw, shapes, { style: 'wide' }), { axis }];
  },

  expandDims(draw) {
    const x = draw.tensor(draw.dtype(), draw.shape().slice(0, 6));
    const count = draw.int(1, 2);
    const rank = x.shape.length + count;
    const axes = draw
      .shuffle(range(rank))
      .slice(0, count)
      .map((axis) => draw.spell(axis, rank));
    return [x, count === 1 ? axes[0] : axes];
  },

  slice(draw) {
    const x = draw.tensor(draw.dtype(), draw.shape(1), 'wide');
    const dims = x.shape.slice(0, draw.int(1, x.shape.length));
    const position = (dim, low, high) =>
      draw.onceIn(4) ? draw.int(-dim - 2, dim + 2) : draw.int(low, high);
    const begin = dims.map((dim) => position(dim, 0, dim >> 1));
    return [x, begin, dims.map((dim) => position(dim, (dim + 1) >> 1, dim))];
  },
};
