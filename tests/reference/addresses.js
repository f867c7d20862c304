// Each indexing scheme says which element of `x` every gathered (or scattered) element addresses:
// `{ shape, offsets }`, with SKIPPED for an entry that `bounds: 'skip'` leaves out.

import { at, mapCoords, normalAxis, offsetOf, Refusal } from './plain.js';

export const SKIPPED = -1;

const toNumber = Number;

function resolve(index, size, bounds) {
  if (index >= 0 && index < size) return toNumber(index);
  if (bounds === 'skip') return SKIPPED;
  if (bounds !== 'error' && bounds !== 'edge' && index < 0 && index >= -size)
    return toNumber(index) + size;
  if ((bounds === 'clamp' || bounds === 'edge') && size > 0) return index < 0 ? 0 : size - 1;
  throw new Refusal('index', `${index} is outside an axis of size ${size}`);
}

/** Checks all of `indices`, whose entries address axes of the given `sizes` in turn. */
export const resolveAll = (indices, sizes, bounds = 'error') => ({
  shape: indices.shape,
  data: indices.data.map((index, i) => resolve(index, sizes[i % sizes.length], bounds)),
});

/** Ids and their bounds, under which the entries that the option `mask` leaves out are skipped. */
export function withoutMasked(ids, count, { mask, bounds } = {}) {
  if (mask === undefined) return { ids, bounds };
  if (`${mask.shape}` !== `${ids.shape}`) throw new Refusal('shape', 'the mask does not fit');
  const data = ids.data.map((id, i) => (mask.data[i] ? resolve(id, count, bounds ?? 'error') : -1));
  return { ids: { dtype: 'int32', shape: ids.shape, data }, bounds: 'skip' };
}

function addresses(xShape, shape, sourceOf) {
  const offsets = mapCoords(shape, (coords) => {
    const source = sourceOf(coords);
    return source.includes(SKIPPED) ? SKIPPED : offsetOf(xShape, source);
  });
  return { shape, offsets };
}

export function alongAxis(xShape, indices, { axis: given = 0, batchDims = 0, bounds } = {}) {
  const axis = normalAxis(given, xShape.length);
  const rows = resolveAll(indices, [xShape[axis]], bounds);
  const picked = indices.shape.slice(batchDims);
  const after = axis + picked.length;
  return addresses(xShape, xShape.toSpliced(axis, 1, ...picked), (coords) => {
    const row = at(rows, [...coords.slice(0, batchDims), ...coords.slice(axis, after)]);
    return coords.toSpliced(axis, picked.length, row);
  });
}

export function byCoordinates(xShape, indices, { batchDims = 0, bounds } = {}) {
  const depth = indices.shape.at(-1);
  const points = resolveAll(indices, xShape.slice(batchDims, batchDims + depth), bounds);
  const listShape = indices.shape.slice(0, -1);
  return addresses(xShape, [...listShape, ...xShape.slice(batchDims + depth)], (coords) => {
    const start = offsetOf(listShape, coords) * depth;
    const point = points.data.slice(start, start + depth);
    return [...coords.slice(0, batchDims), ...point, ...coords.slice(listShape.length)];
  });
}

export function byElement(xShape, indices, { axis = 0, bounds } = {}) {
  const rows = resolveAll(indices, [xShape.at(axis)], bounds);
  return addresses(xShape, indices.shape, (coords) => coords.with(axis, at(rows, coords)));
}
