// Models in the forms that exporters write, each with the eager calls that give the same result.
import { embeddingBag, gather, gatherReduce, reshape, tensor } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { model, node, tensorProto, valueInfo } from './writer.js';

export const [NODES, EDGES, WIDTH] = [40, 4000, 64];

const ints = (name, ...values) =>
  tensorProto(name, 'int64', [values.length], ...values.map((value) => [7, value]));

export const fileOf = (nodes) =>
  model({
    inputs: [
      valueInfo('x', 'float32', ['nodes', WIDTH]),
      valueInfo('from', 'int64', ['edges']),
      valueInfo('to', 'int64', ['edges']),
      valueInfo('w', 'float32', ['edges']),
      valueInfo('degrees', 'float32', ['nodes']),
    ],
    initializers: [
      ints('one', 1),
      ints('origin', 0, 0),
      ints('column', -1, 1),
      ints('matrix', -1, WIDTH),
      ints('bags', -1, 50),
    ],
    nodes: [node('Shape', ['x'], 'size'), node('ConstantOfShape', ['size'], 'zeros'), ...nodes],
  });

export const formOf = (nodes) => loadOnnx(fileOf(nodes));

/** Small whole numbers, so that sums are exact in any order. */
export function feedsFor() {
  const floats = (length, period) => Float32Array.from({ length }, (_, at) => at % period);
  const ends = (step) =>
    BigInt64Array.from({ length: EDGES }, (_, e) => BigInt((e * e + e * step) % NODES));
  return {
    x: tensor(floats(NODES * WIDTH, 7), { shape: [NODES, WIDTH] }),
    from: tensor(ends(2)),
    to: tensor(ends(7)),
    w: tensor(floats(EDGES, 3)),
    degrees: tensor(floats(NODES, 4)),
  };
}

const scatterNd = (updates, reduction = 'add') => [
  node('Unsqueeze', ['to', 'one'], 'targets'),
  node('ScatterND', ['zeros', 'targets', updates], 'y', { reduction }),
];

const passed = ({ x, from, to }, options) => gatherReduce(x, from, to, NODES, options);

export const FORMS = {
  'Gather, ScatterND': {
    nodes: [node('Gather', ['x', 'from'], 'rows'), ...scatterNd('rows')],
    fused: 'gatherReduce',
    expected: passed,
  },
  'GatherND, Identity, Cast, ScatterND with max': {
    nodes: [
      node('Reshape', ['from', 'column'], 'sources'),
      node('GatherND', ['x', 'sources'], 'rows'),
      node('Identity', ['rows'], 'same'),
      node('Cast', ['same'], 'floats', { to: 1 }),
      ...scatterNd('floats', 'max'),
    ],
    fused: 'gatherReduce',
    expected: (feeds) => passed(feeds, { reduce: 'max' }),
  },
  'Gather by a column, Reshape, Mul by unsqueezed weights, ScatterND': {
    nodes: [
      node('Unsqueeze', ['from', 'one'], 'sources'),
      node('Gather', ['x', 'sources'], 'deep'),
      node('Reshape', ['deep', 'matrix'], 'rows'),
      node('Unsqueeze', ['w', 'one'], 'factors'),
      node('Mul', ['rows', 'factors'], 'messages'),
      ...scatterNd('messages'),
    ],
    fused: 'gatherReduce',
    expected: (feeds) => passed(feeds, { weights: feeds.w }),
  },
  'gathered weights, Expand, Slice and ScatterElements, as for scatter_add': {
    nodes: [
      node('Gather', ['degrees', 'from'], 'degree'),
      node('Reshape', ['degree', 'column'], 'factors'),
      node('Gather', ['x', 'from'], 'rows'),
      node('Mul', ['factors', 'rows'], 'messages'),
      node('Reshape', ['to', 'column'], 'targets'),
      node('Shape', ['messages'], 'shape'),
      node('Expand', ['targets', 'shape'], 'spread'),
      node('Shape', ['spread'], 'ends'),
      node('Slice', ['messages', 'origin', 'ends'], 'updates'),
      node('ScatterElements', ['zeros', 'spread', 'updates'], 'y', { axis: 0, reduction: 'add' }),
    ],
    fused: 'gatherReduce',
    expected: (feeds) => passed(feeds, { weights: gather(feeds.degrees, feeds.from) }),
  },
  'Gather, Mul by a mask, ReduceSum': {
    nodes: [
      node('Reshape', ['from', 'bags'], 'ids'),
      node('Gather', ['x', 'ids'], 'rows'),
      node('Reshape', ['w', 'bags'], 'mask'),
      node('Constant', [], 'last', { value_ints: [-1] }),
      node('Unsqueeze', ['mask', 'last'], 'factors'),
      node('Mul', ['rows', 'factors'], 'masked'),
      node('ReduceSum', ['masked', 'one'], 'y', { keepdims: 0 }),
    ],
    fused: 'embeddingBag',
    expected: ({ x, from, w }) =>
      embeddingBag(x, reshape(from, [-1, 50]), { weights: reshape(w, [-1, 50]) }),
  },
};
