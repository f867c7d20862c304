import { cast, loadAs, promote, requireFloat, storeAs } from './dtypes.js';
import { asFloat } from './elementwise.js';
import {
  at,
  broadcastCoords,
  broadcastShapes,
  build,
  mapCoords,
  normalAxis,
  offsetOf,
  Refusal,
  range,
  sizeOf,
} from './plain.js';
import { REDUCERS } from './reducers.js';

/** For each element of `shape`, the widened elements of `x` that it would broadcast to. */
function groupInto(x, shape) {
  const load = loadAs(x.dtype);
  const groups = range(sizeOf(shape)).map(() => []);
  mapCoords(x.shape, (coords) =>
    groups[offsetOf(shape, broadcastCoords(shape, coords))].push(load(at(x, coords))),
  );
  return groups;
}

function reduce(x, { axes, keepDims = false } = {}, fold, ofNothing, dtype = x.dtype) {
  const rank = x.shape.length;
  const reduced = [axes ?? range(rank)].flat().map((axis) => normalAxis(axis, rank));
  if (ofNothing === undefined && reduced.some((axis) => x.shape[axis] === 0)) {
    throw new Refusal('shape', 'nothing to choose from');
  }
  const kept = x.shape.map((dim, axis) => (reduced.includes(axis) ? 1 : dim));
  const store = storeAs(dtype);
  return {
    dtype,
    shape: keepDims ? kept : kept.filter((_, axis) => !reduced.includes(axis)),
    data: groupInto(x, kept).map((group) => store(group.length > 0 ? fold(group) : ofNothing)),
  };
}

export const sum = (x, options) =>
  reduce(x, options, REDUCERS.sum, 0, x.dtype === 'bool' ? 'int32' : x.dtype);
export const max = (x, options) => reduce(x, options, REDUCERS.max);
export const min = (x, options) => reduce(x, options, REDUCERS.min);

export function mean(x, options) {
  requireFloat(x.dtype);
  return reduce(x, options, REDUCERS.mean, NaN);
}

export function argmax(x, { axis = -1 } = {}) {
  const firstGreatest = (values) => {
    const greatest = REDUCERS.max(values);
    return values.findIndex((value) => value === greatest || Number.isNaN(value));
  };
  return reduce(x, { axes: axis }, firstGreatest, undefined, 'int32');
}

export function addGrad(dy, xShape, yShape) {
  requireFloat(dy.dtype);
  const store = storeAs(dy.dtype);
  return [xShape, yShape].map((shape) => ({
    dtype: dy.dtype,
    shape,
    data: groupInto(dy, shape).map((group) => store(REDUCERS.sum([0, ...group]))),
  }));
}

/** Gives the log-softmax of a member of `values`. */
export function logShareOf(values) {
  const greatest = REDUCERS.max(values);
  const logTotal = Math.log(REDUCERS.sum(values.map((value) => Math.exp(value - greatest))));
  return (value) => value - greatest - logTotal;
}

function normalise(input, { axis = -1 } = {}, finish) {
  const x = asFloat(input);
  const kept = x.shape.with(axis, 1);
  const logShares = groupInto(x, kept).map((group) => group.length > 0 && logShareOf(group));
  const store = storeAs(x.dtype);
  return build(x.dtype, x.shape, (coords) =>
    store(finish(logShares[offsetOf(kept, coords.with(axis, 0))](at(x, coords)))),
  );
}

export const softmax = (x, options) => normalise(x, options, Math.exp);
export const logSoftmax = (x, options) => normalise(x, options, (value) => value);

export function norm(input, { axis = -1, keepDims = false } = {}) {
  const { dtype } = asFloat(input);
  const kept = input.shape.with(axis, 1);
  const lengthOf = (group) => group.reduce((length, x) => Math.hypot(length, Number(x)), 0);
  const data = groupInto(input, kept).map((group) =>
    storeAs(dtype)(group.some(Number.isNaN) ? NaN : lengthOf(group)),
  );
  return { dtype, shape: keepDims ? kept : kept.toSpliced(axis, 1), data };
}

export function normalize(input, { axis = -1, epsilon = 1e-12 } = {}) {
  const x = asFloat(input);
  const kept = x.shape.with(axis, 1);
  const lengths = groupInto(x, kept).map((group) => Math.max(Math.hypot(...group), epsilon) || 1);
  const store = storeAs(x.dtype);
  return build(x.dtype, x.shape, (coords) =>
    store(at(x, coords) / lengths[offsetOf(kept, coords.with(axis, 0))]),
  );
}

export function matmul(left, right) {
  const dtype = promote(left.dtype, right.dtype);
  const [a, b] = [cast(left, dtype), cast(right, dtype)];
  const [rows, depth] = [1, ...a.shape].slice(-2);
  const columns = b.shape.length === 1 ? 1 : b.shape.at(-1);
  const [aBatch, bBatch] = [a.shape.slice(0, -2), b.shape.slice(0, -2)];
  const batch = broadcastShapes(aBatch, bBatch);
  const [load, store] = [loadAs(dtype), storeAs(dtype)];
  const data = mapCoords([...batch, rows, columns], (coords) => {
    const [matrix, [row, column]] = [coords.slice(0, -2), coords.slice(-2)];
    const aStart = (offsetOf(aBatch, broadcastCoords(aBatch, matrix)) * rows + row) * depth;
    const bStart = offsetOf(bBatch, broadcastCoords(bBatch, matrix)) * depth * columns + column;
    let total = load(0);
    for (let k = 0; k < depth; k++) {
      total += load(a.data[aStart + k]) * load(b.data[bStart + k * columns]);
    }
    return store(total);
  });
  const shape = [...batch, ...a.shape.slice(-2, -1), ...(b.shape.length > 1 ? [columns] : [])];
  return { dtype, shape, data };
}
