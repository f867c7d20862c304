// A builder per op. Each gives a row; README.md lists the fields.
import { filled, sizeOf } from './arrays.js';
import { show } from './sizes.js';

/** The name's tail: every choice that is not the default. */
function traits({ reduce, dtype, indexType, order }) {
  const parts = [reduce, dtype, indexType && `${indexType} indices`, order].filter(Boolean);
  return parts.map((part) => `, ${part}`).join('');
}

export function gather(count, shape, { axis = 0, ...how } = {}) {
  const what = axis > 0 ? 'columns' : shape.length > 1 ? 'rows' : 'scalars';
  return {
    op: 'gather',
    name: `gather ${count} ${what} of ${show(shape)}${traits(how)}`,
    options: { axis },
    gathered: (count * sizeOf(shape)) / shape[axis],
    make: (source) => ({
      data: { x: source.values(shape, how.dtype) },
      indices: { ids: source.indices([count], shape[axis], how) },
    }),
  };
}

export function gatherNd(count, depth, shape) {
  return {
    op: 'gatherNd',
    name: `gatherNd ${show([count, depth])} of ${show(shape)}`,
    gathered: count * sizeOf(shape.slice(depth)),
    make: (source) => ({
      data: { x: source.values(shape) },
      indices: { ids: source.coordinates(count, shape.slice(0, depth)) },
    }),
  };
}

export function gatherElements(idsShape, shape, axis) {
  return {
    op: 'gatherElements',
    name: `gatherElements ${show(idsShape)} of ${show(shape)}, axis ${axis}`,
    options: { axis },
    gathered: sizeOf(idsShape),
    make: (source) => ({
      data: { x: source.values(shape) },
      indices: { ids: source.indices(idsShape, shape[axis]) },
    }),
  };
}

function intoRows(op, idsShape, shape, how) {
  const [count] = idsShape;
  return {
    op,
    name: `${op} ${count} rows into ${show(shape)}${traits(how)}`,
    options: { shape, reduce: how.reduce ?? 'sum' },
    make: (source) => ({
      data: { updates: source.values([count, shape[1]], how.dtype) },
      indices: { ids: source.indices(idsShape, shape[0], how) },
    }),
  };
}

export const gatherGrad = (count, shape, how = {}) => intoRows('gatherGrad', [count], shape, how);
export const scatterNd = (count, shape, how = {}) => intoRows('scatterNd', [count, 1], shape, how);
export const segmentReduce = (count, shape, how) => intoRows('segmentReduce', [count], shape, how);

export function scatterPoints(count, shape) {
  return {
    op: 'scatterNd',
    name: `scatterNd ${count} points into ${show(shape)}`,
    options: { shape, reduce: 'sum' },
    make: (source) => ({
      data: { updates: source.values([count]) },
      indices: { ids: source.coordinates(count, shape) },
    }),
  };
}

function binary(op, sign, xShape, yShape) {
  return {
    op,
    name: `${op} ${show(xShape)} ${sign} ${show(yShape)}`,
    make: (source) => ({ data: { x: source.values(xShape), y: source.values(yShape) } }),
  };
}

export const add = (xShape, yShape) => binary('add', '+', xShape, yShape);

export const matmul = (m, k, n) => ({ ...binary('matmul', '×', [m, k], [k, n]), streams: false });

export const sumRows = (shape) => ({
  op: 'sumRows',
  name: `sum of each row of ${show(shape)}`,
  make: (source) => ({ data: { x: source.values(shape) } }),
});

export const softmax = (shape) => ({
  ...sumRows(shape),
  op: 'softmax',
  name: `softmax of ${show(shape)}`,
});

export function addGrad(shape) {
  return {
    op: 'addGrad',
    name: `addGrad ${show(shape)} to ${show(shape.slice(1))}`,
    options: { shape },
    make: (source) => ({ data: { dy: source.values(shape) } }),
  };
}

export function messagePassing(edges, shape, how = {}) {
  const [nodes, width] = shape;
  return {
    op: 'gatherReduce',
    name: `message passing, ${edges} edges of ${show(shape)}${traits(how)}`,
    options: { shape, reduce: how.reduce ?? 'sum' },
    gathered: edges * width,
    make: (source) => ({
      data: { x: source.values(shape) },
      indices: {
        from: source.indices([edges], nodes, { indexType: how.indexType }),
        to: source.indices([edges], nodes, how),
      },
    }),
  };
}

/** One .onnx file, Gather then ScatterND with add, which holds the node features. */
export function onnxMessagePassing(edges, shape) {
  const wide = { indexType: 'int64' };
  return {
    op: 'onnx',
    name: `ONNX message passing, ${edges} edges of ${show(shape)}`,
    options: { shape },
    streams: false,
    neverHolds: edges * shape[1] * 4,
    async make(source) {
      const { encodeModel } = await import('./onnx-model.js');
      const x = source.values(shape);
      const indices = {
        from: source.indices([edges], shape[0], wide),
        to: source.indices([edges, 1], shape[0], wide),
      };
      const model = encodeModel({
        inputs: indices,
        constants: { x, zeros: filled(shape, 0) },
        nodes: [
          ['Gather', ['x', 'from'], 'rows'],
          ['ScatterND', ['zeros', 'to', 'rows'], 'out', { reduction: 'add' }],
        ],
      });
      return { data: { x }, indices, model };
    },
  };
}

export function embeddingBag(bags, length, shape, how = {}) {
  return {
    op: 'embeddingBag',
    name: `embeddingBag ${bags} bags of ${length} from ${show(shape)}${traits(how)}`,
    options: { reduce: how.reduce ?? 'sum' },
    gathered: bags * length * shape[1],
    tolerance: how.dtype === 'float16' ? 2 ** -10 : undefined,
    make: (source) => ({
      data: { x: source.values(shape, how.dtype) },
      indices: { ids: source.indices([bags, length], shape[0], how) },
    }),
  };
}
