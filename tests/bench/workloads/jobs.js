// Whole jobs. Their inputs are resident, and a call ends with the results in typed arrays.
import * as COLUMN_JOBS from './columns.js';
import { NARROW_JOBS } from './narrow/index.js';
import { show } from './sizes.js';

const job = (kind, name, options, make, more) => ({
  op: 'job',
  name,
  options: { kind, ...options },
  outputs: ['result'],
  readsBack: true,
  streams: false,
  tolerance: 1e-4,
  make: (source) => ({ indices: {}, ...make(source) }),
  ...more,
});

/** The jobs that are written for strew alone, by kind. */
export const OWN_JOBS = { ...NARROW_JOBS, ...COLUMN_JOBS };

/** The rows of such jobs, where `n` scales a count. They keep their index tensors from call to call. */
const rowsOf = (jobs, n) =>
  Object.entries(jobs).map(([kind, { sizes: sizesFor, name, inputs, outputs }]) => {
    const sizes = sizesFor(n);
    const make = (source) => inputs(source, sizes);
    return job(kind, name(sizes), sizes, make, { reuse: true, ...(outputs && { outputs }) });
  });

export const narrowJobs = (n) => rowsOf(NARROW_JOBS, n);
export const columnJobs = (n) => rowsOf(COLUMN_JOBS, n);

const small = (draw) => (draw - 0.5) / 2;
const edgesOf = (source, edges, nodes) => ({
  from: source.indices([edges], nodes),
  to: source.indices([edges], nodes),
});

// Multiples of 2⁻¹⁵ fall into the same cell at either precision.
export const grid = (count, side) =>
  job('grid', `${count} float points to a ${side}² grid`, { side }, (source) => ({
    data: { points: source.floats([count, 2], (draw) => Math.floor(draw * 2 ** 16) / 2 ** 15 - 1) },
  }));

export const pageRank = (edges, nodes) =>
  job(
    'pageRank',
    `PageRank step, ${edges} edges of ${nodes} nodes`,
    { nodes, damping: 0.85 },
    (source) => {
      const indices = edgesOf(source, edges, nodes);
      const degrees = source.floats([nodes], () => 0);
      for (const node of indices.from.data) degrees.data[node]++;
      degrees.data = degrees.data.map((degree) => degree || 1);
      return { data: { ranks: source.floats([nodes], (draw) => 2 * draw), degrees }, indices };
    },
    { reuse: true },
  );

export const edgeDots = (edges, shape) =>
  job(
    'edgeDots',
    `dot products of ${edges} edges of ${show(shape)}`,
    { edges, shape },
    (source) => ({
      data: { x: source.values(shape) },
      indices: edgesOf(source, edges, shape[0]),
    }),
  );

export const attention = (edges, nodes, heads, width) =>
  job(
    'attention',
    `graph attention, ${edges} edges of ${show([nodes, heads, width])}`,
    { nodes, heads, width },
    (source) => ({
      data: {
        h: source.floats([nodes, heads, width], small),
        asSource: source.floats([heads, width], small),
        asTarget: source.floats([heads, width], small),
      },
      indices: edgesOf(source, edges, nodes),
    }),
    { reuse: true },
  );

export const adam = (count) =>
  job(
    'adam',
    `Adam's formula, ${count} values, three results`,
    { count, rate: 0.01, beta1: 0.9, beta2: 0.999, epsilon: 1e-8 },
    (source) => ({
      data: {
        parameter: source.values([count]),
        gradient: source.values([count]),
        mean: source.values([count]),
        square: source.floats([count], (draw) => draw + 0.01),
      },
    }),
    { outputs: ['result', 'mean', 'square'] },
  );

export const rankingGradient = (triples, users, items, width) =>
  job(
    'rankingGradient',
    `gradient of a ranking loss, ${triples} triples of ${show([users, width])} × ${show([items, width])}`,
    { users, items, width },
    (source) => ({
      data: {
        users: source.floats([users, width], small),
        items: source.floats([items, width], small),
      },
      indices: {
        user: source.indices([triples], users),
        liked: source.indices([triples], items),
        other: source.indices([triples], items),
      },
    }),
    { outputs: ['result', 'dItems'] },
  );

export const sentences = (count, length, shape) =>
  job(
    'sentences',
    `${count} mean-pooled, normalised sentences of up to ${length} from ${show(shape)}`,
    { count, length, shape },
    (source) => {
      const mask = source.floats([count, length], () => 0);
      for (let start = 0; start < count * length; start += length) {
        mask.data.fill(1, start, start + Math.ceil((0.5 + source.next() / 2) * length));
      }
      return {
        data: { table: source.values(shape), mask },
        indices: { ids: source.indices([count, length], shape[0]) },
      };
    },
  );

export const similarity = (shape) =>
  job('similarity', `cosine of ${show(shape)} to one query`, { shape }, (source) => ({
    data: { table: source.values(shape), query: source.values([shape[1]]) },
  }));

// Distances are exact, so every library chooses the same centre.
export const kMeans = (count, width, centres) =>
  job(
    'kMeans',
    `k-means step, ${show([count, width])} to ${centres} centres`,
    { width, centres },
    (source) => ({
      data: { points: source.values([count, width]), means: source.values([centres, width]) },
    }),
  );

/** The jobs on wide rows, where `n` scales a count and `w` a width. */
export const wideJobs = (n, w) => [
  edgeDots(n(200000), [n(20000), w(48)]),
  attention(n(100000), n(10000), 4, w(16)),
  rankingGradient(n(32768), n(6000), n(4000), w(64)),
  sentences(n(4096), w(24), [n(30000), w(128)]),
  similarity([n(40000), w(200)]),
  kMeans(n(50000), w(16), w(16)),
];
