import { cast, promote } from './dtypes.js';
import { at, build, normalAxis, Refusal, range, sizeOf } from './plain.js';

export function reshape(x, target, { allowZero = false } = {}) {
  const dims = target.map((dim, axis) => (dim === 0 && !allowZero ? x.shape[axis] : dim));
  const known = sizeOf(dims.filter((dim) => dim !== -1));
  const shape = dims.map((dim) => (dim === -1 ? x.data.length / known : dim));
  if (!shape.every(Number.isInteger) || sizeOf(shape) !== x.data.length) {
    throw new Refusal('shape', 'the element count differs');
  }
  return { ...x, shape };
}

export function transpose(x, perm = range(x.shape.length).reverse()) {
  const axes = perm.map((axis) => normalAxis(axis, perm.length));
  const inverse = axes.map((_, axis) => axes.indexOf(axis));
  const shape = axes.map((axis) => x.shape[axis]);
  const sourceOf = (coords) => inverse.map((axis) => coords[axis]);
  return build(x.dtype, shape, (coords) => at(x, sourceOf(coords)));
}

export function concat(list, { axis = 0 } = {}) {
  const dtype = list.map((part) => part.dtype).reduce(promote);
  const slices = list
    .map((part) => cast(part, dtype))
    .flatMap((part) => range(part.shape.at(axis)).map((position) => ({ part, position })));
  return build(dtype, list[0].shape.with(axis, slices.length), (coords) => {
    const { part, position } = slices[coords.at(axis)];
    return at(part, coords.with(axis, position));
  });
}

export function expandDims(x, axis) {
  const rank = x.shape.length + [axis].flat().length;
  const added = [axis].flat().map((each) => normalAxis(each, rank));
  const sizes = x.shape.values();
  return {
    ...x,
    shape: range(rank).map((each) => (added.includes(each) ? 1 : sizes.next().value)),
  };
}

export function stack(list, { axis = 0 } = {}) {
  return concat(
    list.map((part) => expandDims(part, axis)),
    { axis },
  );
}

export function slice(x, begin, end) {
  // Array.prototype.slice counts from the end and clamps just as NumPy does.
  const kept = x.shape.map((dim, axis) => range(dim).slice(begin[axis], end[axis]));
  const shape = kept.map((positions) => positions.length);
  const sourceOf = (coords) => coords.map((coord, axis) => kept[axis][coord]);
  return build(x.dtype, shape, (coords) => at(x, sourceOf(coords)));
}
