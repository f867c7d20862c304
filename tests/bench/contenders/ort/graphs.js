// The ONNX graphs of each row, by name: `{ nodes, constants?, indices?, feeds? }`. `indices` are
// the row's, in the type and shape that the graph needs; that conversion is not timed.
import { filled, widened } from '../../workloads/arrays.js';
import { unsupported } from '../unsupported.js';

const ZEROS = { int8: Int8Array, int64: BigInt64Array };
const integers = (...values) => widened({ data: values, shape: [values.length] });
const coordinates = (ids) => widened(ids, [ids.shape[0], ids.shape[1] ?? 1]);
const only = (type, inputs, attributes) => ({ nodes: [[type, inputs, 'out', attributes]] });

function zeros(shape, dtype) {
  const { data } = filled(shape, 0);
  return { data: new (ZEROS[dtype] ?? Float32Array)(data.length), shape, dtype };
}

/** Reduces the rows named `rows` by the `count` coordinates named `ids`. */
function segments(rows, ids, count, { shape, reduce }, dtype) {
  const scatter = (into, updates, output, reduction = 'add') => {
    return ['ScatterND', [into, ids, updates], output, { reduction }];
  };
  if (reduce === 'sum') {
    return { constants: { zeros: zeros(shape, dtype) }, nodes: [scatter('zeros', rows, 'out')] };
  }
  if (reduce === 'max') {
    const lowest = (dims) => filled(dims, Number.NEGATIVE_INFINITY);
    return {
      constants: { start: lowest(shape), lowest: lowest([]), zero: filled([], 0) },
      nodes: [
        scatter('start', rows, 'largest', 'max'),
        ['Equal', ['largest', 'lowest'], 'empty'],
        ['Where', ['empty', 'zero', 'largest'], 'out'],
      ],
    };
  }
  return {
    constants: {
      zeros: filled(shape, 0),
      none: filled([shape[0], 1], 0),
      ones: filled([count, 1], 1),
      one: filled([], 1),
    },
    nodes: [
      scatter('zeros', rows, 'sums'),
      scatter('none', 'ones', 'counts'),
      ['Max', ['counts', 'one'], 'divisors'],
      ['Div', ['sums', 'divisors'], 'out'],
    ],
  };
}

/** Scalars can also go through ScatterElements, once their coordinates are flat. */
function scatterScalars({ data: { updates }, indices: { ids }, options: { shape } }) {
  const [count, depth = 1] = ids.shape;
  const flatten = [
    ['Gather', ['ids', 'first'], 'row', { axis: 1 }],
    ['Gather', ['ids', 'second'], 'column', { axis: 1 }],
    ['Mul', ['row', 'stride'], 'start'],
    ['Add', ['start', 'column'], 'flat'],
  ];
  const stride = { data: Int32Array.of(shape[1]), shape: [1], dtype: 'int32' };
  const inputs = ['zeros', depth === 2 ? 'flat' : 'ids', 'updates'];
  return {
    indices: { ids: { ...ids, shape: [count, depth] } },
    constants: {
      updates: { ...updates, shape: [count, 1] },
      zeros: filled([shape[0] * shape[1], 1], 0),
      ...(depth === 2 && { first: integers(0), second: integers(1), stride }),
    },
    nodes: [
      ...(depth === 2 ? flatten : []),
      ['ScatterElements', inputs, 'out', { reduction: 'add' }],
    ],
  };
}

function scatter(job) {
  const { data, indices, options } = job;
  const [count] = indices.ids.shape;
  return {
    ScatterND: {
      ...segments('updates', 'ids', count, options, data.updates.dtype),
      indices: { ids: coordinates(indices.ids) },
    },
    ...(data.updates.data.length === count && { ScatterElements: scatterScalars(job) }),
  };
}

const REDUCERS = { sum: 'ReduceSum', max: 'ReduceMax', mean: 'ReduceMean' };
const noGradients = () => unsupported('no gradients');

export const GRAPHS = {
  gather: ({ options, data, indices }) => ({
    Gather: only('Gather', ['x', 'ids'], options),
    ...(data.x.shape.length === 1 && { GatherElements: only('GatherElements', ['x', 'ids']) }),
    ...(options.axis === 0 && {
      GatherND: { ...only('GatherND', ['x', 'ids']), indices: { ids: coordinates(indices.ids) } },
    }),
  }),
  gatherNd: ({ indices }) => ({
    GatherND: { ...only('GatherND', ['x', 'ids']), indices: { ids: widened(indices.ids) } },
  }),
  gatherElements: ({ options }) => ({
    GatherElements: only('GatherElements', ['x', 'ids'], options),
  }),
  gatherGrad: scatter,
  scatterNd: scatter,
  segmentReduce: scatter,
  gatherReduce({ indices: { from, to }, options }) {
    const { constants, nodes } = segments('rows', 'to', to.shape[0], options, 'float32');
    return {
      'Gather, ScatterND': {
        constants,
        indices: { from, to: coordinates(to) },
        nodes: [['Gather', ['x', 'from'], 'rows'], ...nodes],
      },
    };
  },
  embeddingBag: ({ options: { reduce } }) => ({
    [`Gather, ${REDUCERS[reduce]}`]: {
      constants: { axes: integers(1) },
      nodes: [
        ['Gather', ['x', 'ids'], 'rows'],
        [REDUCERS[reduce], ['rows', 'axes'], 'out', { keepdims: 0 }],
      ],
    },
  }),
  // A graph of constants would be folded away, so these feed one small input.
  add: ({ data }) => ({ Add: { ...only('Add', ['x', 'y']), feeds: { y: data.y } } }),
  matmul: ({ data: { x, y } }) => ({
    'MatMul, x resident': { ...only('MatMul', ['x', 'y']), feeds: { y } },
    'MatMul, y resident': { ...only('MatMul', ['x', 'y']), feeds: { x } },
  }),
  sumRows: () => ({
    ReduceSum: { ...only('ReduceSum', ['x', 'axes']), feeds: { axes: integers(1) } },
  }),
  addGrad: ({ options: { shape } }) => ({
    ReduceSum: { ...only('ReduceSum', ['dy', 'axes']), feeds: { axes: integers(0) } },
    'ones × dy': { ...only('MatMul', ['ones', 'dy']), feeds: { ones: filled([1, shape[0]], 1) } },
  }),
  recommender: noGradients,
  gcn: noGradients,
};
