import {
  alongAxis,
  byCoordinates,
  byElement,
  resolveAll,
  SKIPPED,
  withoutMasked,
} from './addresses.js';
import { cast, loadAs, promote, requireFloat, storeAs } from './dtypes.js';
import { mul, where } from './elementwise.js';
import { Refusal, range, sizeOf } from './plain.js';
import { REDUCERS } from './reducers.js';
import { logShareOf, sum } from './reductions.js';

const full = (dtype, shape, value) => ({
  dtype,
  shape,
  data: new Array(sizeOf(shape)).fill(storeAs(dtype)(value)),
});

function take(x, { shape, offsets }, fill = 0) {
  const skipped = storeAs(x.dtype)(fill);
  const data = offsets.map((offset) => (offset === SKIPPED ? skipped : x.data[offset]));
  return { dtype: x.dtype, shape, data };
}

/** Maps each addressed offset to the values that arrive there, in order. */
function arrivals(offsets, values) {
  const cells = new Map();
  offsets.forEach((offset, i) => {
    if (offset === SKIPPED) return;
    if (!cells.has(offset)) cells.set(offset, []);
    cells.get(offset).push(values[i]);
  });
  return cells;
}

function put(x, { shape, offsets }, updates, { reduce = 'replace', includeSelf = true } = {}) {
  if (updates.shape.length === 0) updates = full(updates.dtype, shape, updates.data[0]);
  if (`${shape}` !== `${updates.shape}`) throw new Refusal('shape', 'updates do not fit');
  if (reduce === 'mean') requireFloat(x.dtype);
  const [load, store] = [loadAs(x.dtype), storeAs(x.dtype)];
  const data = [...x.data];
  for (const [offset, values] of arrivals(offsets, updates.data)) {
    const members = includeSelf ? [data[offset], ...values] : values;
    data[offset] = store(REDUCERS[reduce](members.map((value) => load(value))));
  }
  return { ...x, data };
}

const gatherBy = (scheme) => (x, indices, options) =>
  take(x, scheme(x.shape, indices, options), options?.fill);
const scatterBy = (scheme) => (x, indices, updates, options) =>
  put(x, scheme(x.shape, indices, options), updates, options);

export const gather = gatherBy(alongAxis);
export const gatherNd = gatherBy(byCoordinates);
export const gatherElements = gatherBy(byElement);
export const scatter = scatterBy(alongAxis);
export const scatterNdUpdate = scatterBy(byCoordinates);
export const scatterElements = scatterBy(byElement);
/** What `x` holds afterwards. */
export const scatterInPlace = scatter;

export const gatherGrad = (dy, indices, xShape, options) =>
  scatter(full(dy.dtype, xShape, 0), indices, dy, { ...options, reduce: 'sum' });

export const scatterNd = (indices, updates, shape, options) =>
  scatterNdUpdate(full(updates.dtype, shape, 0), indices, updates, { ...options, reduce: 'sum' });

export function segmentReduce(values, given, count, { reduce = 'sum', fill = 0, ...rest } = {}) {
  const { ids, bounds } = withoutMasked(given, count, rest);
  const empty = full(values.dtype, [count, ...values.shape.slice(1)], fill);
  return scatter(empty, ids, values, { reduce, includeSelf: false, bounds });
}

export function segmentSoftmax(values, ids, count, options) {
  const { offsets } = alongAxis(values.shape.with(0, count), ids, options);
  const logShares = new Map();
  for (const [offset, members] of arrivals(offsets, values.data)) {
    logShares.set(offset, logShareOf(members));
  }
  const store = storeAs(values.dtype);
  const data = offsets.map((offset, i) =>
    offset === SKIPPED ? 0 : store(Math.exp(logShares.get(offset)(values.data[i]))),
  );
  return { ...values, data };
}

export function gatherReduce(x, from, to, count, { weights, bounds, ...options } = {}) {
  const dtype = weights ? promote(x.dtype, weights.dtype) : x.dtype;
  const widen = (t) => cast(cast(t, dtype), dtype === 'float16' ? 'float32' : dtype);
  const sources = resolveAll(from, [x.shape[0]], bounds);
  const targets = resolveAll(to, [count], bounds);
  targets.data = targets.data.map((row, edge) => (sources.data[edge] === SKIPPED ? SKIPPED : row));

  let rows = gather(widen(x), sources, { bounds: 'skip' });
  if (weights) {
    rows = mul(rows, {
      ...widen(weights),
      shape: rows.shape.map((dim, i) => (i < weights.shape.length ? dim : 1)),
    });
  }
  return cast(segmentReduce(rows, targets, count, { ...options, bounds: 'skip' }), dtype);
}

export function embeddingBag(
  table,
  ids,
  { offsets, includeLastOffset, paddingIndex, ...options } = {},
) {
  const starts =
    offsets?.data.slice(0, includeLastOffset ? -1 : undefined) ??
    range(ids.shape[0]).map((bag) => bag * ids.shape[1]);
  const bags = starts.flatMap((start, bag) =>
    new Array(Number(starts[bag + 1] ?? ids.data.length) - Number(start)).fill(bag),
  );
  const shape = [ids.data.length];
  const rows = resolveAll({ ...ids, shape }, [table.shape[0]], options.bounds);
  const padding = paddingIndex < 0 ? paddingIndex + table.shape[0] : paddingIndex;
  rows.data = rows.data.map((row) => (row === padding ? SKIPPED : row));
  const heads = options.weights?.shape.slice(ids.shape.length);
  const weights = heads && { ...options.weights, shape: [...shape, ...heads] };
  return gatherReduce(table, rows, { shape, data: bags }, starts.length, {
    ...options,
    weights,
    bounds: 'skip',
  });
}

export function gatherDot(a, aIds, b, bIds, { bounds, fill = 0 } = {}) {
  const dtype = promote(a.dtype, b.dtype);
  const wide = dtype === 'float16' ? 'float32' : dtype;
  const [left, right] = [
    [a, aIds],
    [b, bIds],
  ].map(([table, ids]) => {
    const rows = resolveAll(ids, [table.shape[0]], bounds);
    const shape = [...ids.shape, ...table.shape.slice(1).fill(1)];
    const isLive = {
      dtype: 'bool',
      shape,
      data: rows.data.map((row) => (row === SKIPPED ? 0 : 1)),
    };
    return { values: gather(cast(table, wide), rows, { bounds: 'skip' }), isLive };
  });
  const products = where(
    mul(left.isLive, right.isLive),
    mul(left.values, right.values),
    full(wide, [], 0),
  );
  const isLive = mul(left.isLive, right.isLive);
  const totals = sum(products, { axes: -1 });
  const dots = where(
    { ...isLive, shape: isLive.shape.slice(0, -1) },
    totals,
    full(totals.dtype, [], fill),
  );
  return dtype === 'float16' ? cast(dots, dtype) : dots;
}
