// The training rows. A call changes the parameters and gives the loss before the change, so the
// check follows the loss over the first calls.
import { randomInt } from '../../reference/random.js';
import { filled } from './arrays.js';
import { show } from './sizes.js';

const TRAINING = { steps: 3, tolerance: 1e-3, streams: false };

/** One SGD step of matrix factorisation, on half the summed squared error of a batch. */
export function recommenderStep(batch, users, items, width) {
  const small = (draw) => (draw - 0.5) / 2;
  return {
    ...TRAINING,
    op: 'recommender',
    name: `recommender step, ${batch} ratings of ${show([users, width])} × ${show([items, width])}`,
    options: { rate: 0.1 },
    make: (source) => ({
      data: {
        users: source.floats([users, width], small),
        items: source.floats([items, width], small),
        ratings: source.values([batch]),
      },
      indices: { user: source.indices([batch], users), item: source.indices([batch], items) },
    }),
  };
}

/**
 * One step of Bayesian personalised ranking with sparse Adam: a user should score an item that they
 * liked above a random one. Steps take turns through several batches, so that a large table's rows
 * are not in the cache. The checks go round twice, since only then does a loss show the steps.
 */
export function rankingStep(batch, users, items, width, { distinct = false } = {}) {
  const batches = 8;
  const small = (draw) => (draw - 0.5) / 2;
  const others = (_, seed) => randomInt([batch], items, { seed }).data;
  return {
    ...TRAINING,
    steps: 2 * batches,
    tolerance: 1e-5,
    op: 'ranking',
    name: `ranking step, ${batch} triples of ${show([users, width])} × ${show([items, width])}${distinct ? ', distinct rows' : ''}`,
    options: { rate: 1e-3, distinct },
    reuse: true,
    make: (source) => ({
      data: {
        users: source.floats([users, width], small),
        items: source.floats([items, width], small),
      },
      indices: {
        user: source.indices([batches, batch], users),
        liked: source.indices([batches, batch], items),
        other: {
          data: Int32Array.from(Array.from({ length: batches }, others).flat()),
          shape: [batches, batch],
          dtype: 'int32',
        },
      },
    }),
  };
}

/** One full-batch epoch of a two-layer GCN with Adam. The hidden layer's dropout mask is fixed. */
export function gcnEpoch(nodes, edges, features) {
  const [hidden, classes] = [16, 7];
  const labelled = Math.ceil(nodes / 20);

  function parameter(source, name, shape) {
    const limit = Math.sqrt(6 / (shape[0] + shape[1]));
    return {
      [name]: source.floats(shape, (draw) => (2 * draw - 1) * limit),
      [`${name}Mean`]: filled(shape, 0),
      [`${name}Square`]: filled(shape, 0),
    };
  }

  /** One-hot rows, scaled so that their product with the log-probabilities sums to the loss. */
  function targets(source) {
    const array = filled([nodes, classes], 0);
    for (let node = 0; node < labelled; node++) {
      array.data[node * classes + Math.floor(source.next() * classes)] = -1 / labelled;
    }
    return array;
  }

  return {
    ...TRAINING,
    op: 'gcn',
    name: `GCN epoch, ${edges} edges of ${show([nodes, features])}`,
    options: { nodes, rate: 0.01, decay: 5e-4, beta1: 0.9, beta2: 0.999, epsilon: 1e-8 },
    reuse: true,
    make: (source) => ({
      data: {
        x: source.floats([nodes, features], (draw) => (draw < 0.0127 ? 1 : 0)),
        weights: source.floats([edges], (draw) => 0.1 + 0.2 * draw),
        mask: source.floats([nodes, hidden], (draw) => (draw < 0.5 ? 2 : 0)),
        targets: targets(source),
        ...parameter(source, 'w1', [features, hidden]),
        ...parameter(source, 'w2', [hidden, classes]),
        power1: filled([1], 1),
        power2: filled([1], 1),
      },
      indices: { from: source.indices([edges], nodes), to: source.indices([edges], nodes) },
    }),
  };
}
