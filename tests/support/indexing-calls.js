// For each indexing op, a function from a `Draw` to random arguments.

import { isFloat, storeAs } from '../reference/dtypes.js';
import { range, sizeOf } from '../reference/plain.js';
import { maskedSegments } from './statistic-calls.js';

const REDUCES = ['sum', 'replace', 'max', 'min', 'mean', 'prod'];

/** `length` entries as a list of rank 1 mostly, else of rank 0 or 2. */
function listShape(draw, length) {
  if (!draw.onceIn(4)) return [length];
  return length === 1 ? [] : [draw.dim(), Math.ceil(length / 2)];
}

// A layout is `{ xShape, indices, picked, options }`, where `picked` is the shape that a gather
// gives and a scatter takes.

function alongAxis(draw, { batched = false } = {}) {
  const batch = batched && draw.onceIn(3) ? draw.dims(1, 2) : [];
  const outer = [...batch, ...(draw.onceIn(2) ? draw.dims(1, 1) : [])];
  const row = draw.onceIn(5) ? [] : draw.row();
  const weight = sizeOf([...outer, ...row]);
  const size = draw.length(weight);
  const list = listShape(draw, draw.length(weight));
  const xShape = [...outer, size, ...row];
  const bounds = draw.bounds(size);
  return {
    xShape,
    indices: draw.indices([...batch, ...list], [size], bounds),
    picked: [...outer, ...list, ...row],
    options: {
      axis: draw.spell(outer.length, xShape.length),
      bounds,
      ...(batched && { batchDims: batch.length }),
    },
  };
}

function byCoordinates(draw, { batched = false } = {}) {
  const batch = batched && draw.onceIn(3) ? draw.dims(1, 2) : [];
  const row = draw.onceIn(3) ? [] : draw.row();
  const weight = sizeOf([...batch, ...row]);
  const others = draw.dims(0, 3);
  const sizes = draw.shuffle([draw.length(weight * sizeOf(others)), ...others]);
  const list = listShape(draw, draw.length(weight));
  const bounds = draw.bounds(...sizes);
  return {
    xShape: [...batch, ...sizes, ...row],
    indices: draw.indices([...batch, ...list, sizes.length], sizes, bounds),
    picked: [...batch, ...list, ...row],
    options: { bounds, ...(batched && { batchDims: batch.length }) },
  };
}

function byElement(draw) {
  const others = [...draw.dims(0, 1), ...draw.row()];
  const axis = draw.int(0, others.length);
  const size = draw.length(sizeOf(others));
  const covered = others.map((dim) => (dim > 1 && draw.onceIn(4) ? dim - 1 : dim));
  const picked = covered.toSpliced(axis, 0, draw.length(sizeOf(others)));
  const bounds = draw.bounds(size);
  return {
    xShape: others.toSpliced(axis, 0, size),
    indices: draw.indices(picked, [size], bounds),
    picked,
    options: { axis: draw.spell(axis, picked.length), bounds },
  };
}

/** A way to reduce, a dtype that it applies to, and a maker of values that suit both. */
function reduction(draw) {
  const reduce = draw.pick(REDUCES);
  const dtype = draw.dtype((candidate) => reduce !== 'mean' || isFloat(candidate));
  const style = reduce === 'prod' ? 'factors' : draw.anyStyle();
  return { reduce, dtype, values: (shape, as = dtype) => draw.tensor(as, shape, style) };
}

/** Updates of rank 0 stand for every entry. */
const orLone = (draw, shape) => (draw.onceIn(8) ? [] : shape);

const gatherCall = (layout) => (draw) => {
  const { xShape, indices, options } = layout(draw, { batched: true });
  const x = draw.tensor(draw.dtype(), xShape, draw.pick(['wide', 'extreme']));
  return [x, indices, { ...options, ...fillOption(draw, x.dtype) }];
};

const scatterCall = (layout) => (draw) => {
  const { xShape, indices, picked, options } = layout(draw);
  const { reduce, values } = reduction(draw);
  const includeSelf = !draw.onceIn(2);
  return [
    values(xShape),
    indices,
    values(orLone(draw, picked)),
    { ...options, reduce, includeSelf },
  ];
};

/** Rows of one shape, and how many of them fill a tensor. */
function rows(draw) {
  const row = draw.onceIn(6) ? [] : draw.row();
  return { row, some: () => draw.length(sizeOf(row)) };
}

const fillOption = (draw, dtype) =>
  dtype !== 'bool' && draw.onceIn(2) ? { fill: draw.int(1, 9) } : {};

function weightsOption(draw, { dtype, values }, edges, row) {
  if (!draw.onceIn(2)) return {};
  const mixed = dtype !== 'bool' && draw.onceIn(4);
  const shape = [...edges, ...row.slice(0, draw.onceIn(2) ? draw.int(0, row.length) : 0)];
  return { weights: values(shape, mixed ? draw.dtype(isFloat) : dtype) };
}

export const INDEXING_CALLS = {
  gather: gatherCall(alongAxis),
  gatherNd: gatherCall(byCoordinates),
  gatherElements: gatherCall(byElement),
  scatter: scatterCall(alongAxis),
  scatterInPlace: scatterCall(alongAxis),
  scatterNdUpdate: scatterCall(byCoordinates),
  scatterElements: scatterCall(byElement),

  gatherGrad(draw) {
    const { xShape, indices, picked, options } = alongAxis(draw, { batched: true });
    return [draw.tensor(draw.dtype(), picked), indices, xShape, options];
  },

  scatterNd(draw) {
    const { xShape, indices, picked, options } = byCoordinates(draw);
    return [indices, draw.tensor(draw.dtype(), orLone(draw, picked)), xShape, options];
  },

  segmentReduce(draw) {
    const { row, some } = rows(draw);
    const [length, count] = [some(), some()];
    const { reduce, dtype, values } = reduction(draw);
    const [ids, , options] = maskedSegments(draw, [length], count);
    const updates = values(orLone(draw, [length, ...row]));
    return [updates, ids, count, { reduce, ...options, ...fillOption(draw, dtype) }];
  },

  segmentSoftmax(draw) {
    const { row, some } = rows(draw);
    const [length, count] = [some(), some()];
    const bounds = draw.bounds(count);
    const values = draw.tensor(draw.dtype(isFloat), [length, ...row], 'exact');
    // Large enough that exp overflows unless the segment's maximum is taken off first.
    if (!draw.style && draw.onceIn(3)) values.data = values.data.map((value) => value * 512);
    return [values, draw.indices([length], [count], bounds), count, { bounds }];
  },

  gatherReduce(draw) {
    const { row, some } = rows(draw);
    const [size, edges, count] = [some(), some(), some()];
    const how = reduction(draw);
    const bounds = draw.bounds(size, count);
    const extras = { ...weightsOption(draw, how, [edges], row), ...fillOption(draw, how.dtype) };
    return [
      how.values([size, ...row]),
      draw.indices([edges], [size], bounds),
      draw.indices([edges], [count], bounds),
      count,
      { reduce: how.reduce, bounds, ...extras },
    ];
  },

  gatherDot(draw) {
    const drawn = draw.row();
    const row = drawn.length > 0 ? drawn : [1];
    const [aRows, bRows, pairs] = range(3).map(() => draw.length(sizeOf(row)));
    const bounds = draw.bounds(aRows, bRows);
    const dtype = draw.dtype();
    const other = isFloat(dtype) && draw.onceIn(4) ? draw.dtype(isFloat) : dtype;
    const [aShape, bShape] = draw.onceIn(4) ? draw.shuffle([[pairs, 1], [2]]) : [[pairs], [pairs]];
    return [
      draw.tensor(dtype, [aRows, ...row]),
      draw.indices(aShape, [aRows], bounds),
      draw.tensor(other, [bRows, ...row]),
      draw.indices(bShape, [bRows], bounds),
      { bounds, ...fillOption(draw, dtype) },
    ];
  },

  embeddingBag(draw) {
    const { row, some } = rows(draw);
    const [size, length] = [some(), some()];
    const how = reduction(draw);
    const bounds = draw.bounds(size);
    const bags = draw.int(1, Math.ceil(length / 4) + 2);
    const ragged = draw.onceIn(2);
    const shape = ragged ? [length] : [bags, Math.floor(length / bags)];
    const options = { reduce: how.reduce, bounds, ...weightsOption(draw, how, shape, row) };
    if (size > 0 && draw.onceIn(3)) options.paddingIndex = draw.int(-size, size - 1);
    if (ragged) {
      const random = draw.random();
      const starts = range(bags).map((bag) => bag && Math.floor(random() ** 2 * (length + 1)));
      const dtype = draw.pick(draw.indexDtypes.slice(0, 2));
      const data = starts.sort((a, b) => a - b).map(storeAs(dtype));
      options.includeLastOffset = draw.onceIn(3);
      if (options.includeLastOffset) data.push(storeAs(dtype)(length));
      options.offsets = { dtype, shape: [data.length], data };
    }
    return [how.values([size, ...row]), draw.indices(shape, [size], bounds), options];
  },
};
