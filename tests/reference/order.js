import { resolveAll, SKIPPED, withoutMasked } from './addresses.js';
import { cast, loadAs, storeAs } from './dtypes.js';
import { gather, gatherElements, segmentReduce } from './indexing.js';
import { at, build, mapCoords, normalAxis, Refusal, range, sizeOf } from './plain.js';

const { isNaN: isNotANumber } = Number;

/** NaN is the greatest value and equals itself. */
const compare = (a, b) => (a < b ? -1 : a > b ? 1 : isNotANumber(a) - isNotANumber(b));

const int32 = (shape, data) => ({ dtype: 'int32', shape, data });

/** Replaces each line along `axis` with the first `length` elements of `change(line)`. */
function mapLines(x, axis, dtype, change, length = x.shape.at(axis)) {
  const along = normalAxis(axis, x.shape.length);
  const lines = {
    shape: x.shape.with(along, 1),
    data: mapCoords(x.shape.with(along, 1), (coords) =>
      change(range(x.shape[along]).map((i) => at(x, coords.with(along, i)))),
    ),
  };
  return build(
    dtype,
    x.shape.with(along, length),
    (coords) => at(lines, coords.with(along, 0))[coords[along]],
  );
}

const orderOf = (descending) => (line) =>
  range(line.length).sort((i, j) => compare(line[i], line[j]) * (descending ? -1 : 1));

export const argsort = (x, { axis = -1, descending = false } = {}) =>
  mapLines(x, axis, 'int32', orderOf(descending));

export const sort = (x, options) =>
  gatherElements(x, argsort(x, options), { axis: options?.axis ?? -1 });

export function topk(x, k, { axis = -1, largest = true } = {}) {
  if (k < 0) throw new Refusal('argument', 'k is negative');
  if (k > x.shape.at(axis)) throw new Refusal('shape', 'k is past the axis');
  const indices = mapLines(x, axis, 'int32', orderOf(largest), k);
  return { values: gatherElements(x, indices, { axis }), indices };
}

export function unique(input, { axis } = {}) {
  const x = axis === undefined ? { ...input, shape: [input.data.length] } : input;
  const along = normalAxis(axis ?? 0, x.shape.length);
  const slices = range(x.shape[along]).map((i) =>
    mapCoords(x.shape.with(along, 1), (coords) => at(x, coords.with(along, i))),
  );
  const compareSlices = (i, j) =>
    slices[i].reduce((order, value, k) => order || compare(value, slices[j][k]), 0);
  const [firsts, counts, inverse] = [[], [], slices.map(() => 0)];
  for (const i of range(slices.length).sort(compareSlices)) {
    if (firsts.length === 0 || compareSlices(i, firsts.at(-1)) !== 0) firsts.push(i);
    inverse[i] = firsts.length - 1;
    counts[inverse[i]] = (counts[inverse[i]] ?? 0) + 1;
  }
  return {
    values: gather(x, int32([firsts.length], firsts), { axis: along }),
    inverse: int32(axis === undefined ? input.shape : [inverse.length], inverse),
    counts: int32([counts.length], counts),
  };
}

export function searchSorted(sorted, x, { side = 'left' } = {}) {
  const members = sorted.data;
  if (members.some((member, i) => i > 0 && compare(members[i - 1], member) > 0))
    throw new Refusal('argument', 'sorted does not ascend');
  const placeOf = (value) => {
    const place = members.findIndex(
      (member) => compare(member, value) >= (side === 'left' ? 0 : 1),
    );
    return place < 0 ? members.length : place;
  };
  return int32(x.shape, x.data.map(placeOf));
}

export function nonzero(x) {
  const found = mapCoords(x.shape, (coords) => [...coords]).filter(
    (_, i) => compare(x.data[i], 0) !== 0,
  );
  return int32([found.length, x.shape.length], found.flat());
}

export function cumsum(x, { axis = -1, exclusive = false } = {}) {
  const dtype = x.dtype === 'bool' ? 'int32' : x.dtype;
  const [load, store] = [loadAs(dtype), storeAs(dtype)];
  return mapLines(x, axis, dtype, (line) => {
    const totals = [load(0)];
    for (const value of line) totals.push(totals.at(-1) + load(value));
    return totals.slice(exclusive ? 0 : 1).map((total) => store(total));
  });
}

export function repeat(x, counts) {
  if (counts.data.some((count) => count < 0)) throw new Refusal('argument', 'a count is negative');
  const countOf = (row) => Number(counts.data[counts.shape.length === 0 ? 0 : row]);
  const rows = range(x.shape[0]).flatMap((row) => Array(countOf(row)).fill(row));
  return gather(x, int32([rows.length], rows));
}

export function bincount(given, count, options) {
  const { ids, bounds } = withoutMasked(given, count, options);
  const counts = Array(count).fill(0);
  for (const id of resolveAll(ids, [count], bounds).data) if (id !== SKIPPED) counts[id]++;
  return int32([count], counts);
}

export function segmentArgmax(values, ids, count, { bounds } = {}) {
  const rowShape = values.shape.slice(ids.shape.length);
  const width = sizeOf(rowShape);
  const winners = Array(count * width).fill(-1);
  for (const [row, id] of resolveAll(ids, [count], bounds).data.entries()) {
    for (let column = 0; id !== SKIPPED && column < width; column++) {
      const valueIn = (which) => values.data[which * width + column];
      const winner = winners[id * width + column];
      if (winner < 0 || compare(valueIn(row), valueIn(winner)) > 0)
        winners[id * width + column] = row;
    }
  }
  return int32([count, ...rowShape], winners);
}

/** As NumPy's `linspace`. */
function evenEdges(bins, [low, high]) {
  if (!(low < high)) throw new Refusal('argument', 'an empty range');
  return [...range(bins).map((bin) => bin * ((high - low) / bins) + low), high];
}

function binOf(value, edges) {
  if (!(value >= edges[0] && value <= edges.at(-1))) return NaN;
  let [first, end] = [0, edges.length - 1];
  while (end - first > 1) {
    const middle = (first + end) >> 1;
    if (edges[middle] <= value) first = middle;
    else end = middle;
  }
  return first;
}

export function histogram(points, { bins, range: ends, edges, weights, reduce, fill, mask }) {
  const [count, rank = 1] = points.shape;
  const ofAxis = (lists, axis) => (Array.isArray(lists[0]) ? lists[axis] : lists);
  const axes = range(rank).map((axis) =>
    edges ? ofAxis(edges, axis) : evenEdges(bins[axis] ?? bins, ofAxis(ends, axis)),
  );
  if (axes.some((list) => list.some((edge, i) => i > 0 && !(list[i - 1] <= edge))))
    throw new Refusal('argument', 'the edges do not ascend');
  const shape = axes.map((list) => list.length - 1);
  const { data } = cast(points, 'float64');
  const cellOf = (i) =>
    shape.reduce((cell, size, axis) => cell * size + binOf(data[i * rank + axis], axes[axis]), 0);
  const cells = range(count)
    .map(cellOf)
    .map((cell) => (isNotANumber(cell) ? -1 : cell));
  const values = weights ?? int32([count], Array(count).fill(1));
  const options = { reduce, fill, mask, bounds: 'skip' };
  return { ...segmentReduce(values, int32([count], cells), sizeOf(shape), options), shape };
}
