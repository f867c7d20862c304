// What a competent person writes without a library. It is also the reference for the others.
import { formsOf } from '../forms.js';
import { unsupported } from '../unsupported.js';
import { addOuter, addRow, matmul, sumColumns, sumRows, thinMatmul } from './arithmetic.js';
import { gatherDot, weightedHeads } from './attention.js';
import * as loops from './indexing.js';
import { JOB_LOOPS } from './jobs.js';
import { ORDER_CALLS } from './order.js';
import { POINT_FORMS } from './points.js';
import { rankingStep } from './ranking.js';
import { TABLE_CALLS } from './tables.js';
import { gcnEpoch, recommenderStep } from './training.js';

const { narrowed } = loops;

function gather({ data, options }) {
  const { shape, dtype } = data.x;
  const width = shape[1] ?? 1;
  if (options.axis === 1) return { loop: ({ x }, { ids }) => loops.gatherColumns(x, ids, width) };
  const by = (rows) => {
    if (dtype !== 'int64') return ({ x }, { ids }) => rows(x, narrowed(ids), width);
    return ({ x }, { ids }) =>
      new BigInt64Array(rows(new Int32Array(x.buffer), narrowed(ids), 2 * width).buffer);
  };
  return { loop: by(loops.gatherRows), ...(width >= 16 && { set: by(loops.gatherRowsBySet) }) };
}

function scatter({ indices, options: { shape, reduce } }) {
  return indices.ids.shape[1] === 2
    ? ({ updates }, { ids }) => loops.scatterPoints(updates, ids, shape)
    : ({ updates }, { ids }) => loops.reduceRows(updates, undefined, narrowed(ids), shape, reduce);
}

function messagePassing({ options: { shape, reduce = 'sum' } }) {
  return ({ x }, { from, to }) => loops.reduceRows(x, narrowed(from), narrowed(to), shape, reduce);
}

const CALLS = {
  job: ({ options }) => JOB_LOOPS[options.kind](options),
  ...ORDER_CALLS,
  ...TABLE_CALLS,
  gatherNd({ data }) {
    return ({ x }, { ids }) => loops.gatherPairs(x, ids, data.x.shape);
  },
  gatherElements({ data, indices, options: { axis } }) {
    const width = indices.ids.shape[1];
    return ({ x }, { ids }) => loops.gatherElements(x, ids, data.x.shape, width, axis);
  },
  gatherGrad: scatter,
  scatterNd: scatter,
  segmentReduce: scatter,
  gatherReduce: messagePassing,
  onnx: messagePassing,
  gatherDot({ options }) {
    return ({ x, y }, { from, to }) => gatherDot(x, from, y, to, options.shape);
  },
  weightedHeads({ options }) {
    return ({ x, weights }, { from, to }) => weightedHeads(x, from, to, weights, options.shape);
  },
  embeddingBag({ data, indices, options: { reduce } }) {
    const bags = indices.ids.shape;
    return ({ x }, { ids }) => loops.embeddingBag(x, narrowed(ids), bags, data.x.shape, reduce);
  },
  add({ data }) {
    const add = data.y.shape.length === 1 ? addRow : addOuter;
    return ({ x, y }) => add(x, y);
  },
  addGrad({ options }) {
    return ({ dy }) => sumColumns(dy, options.shape[1]);
  },
  matmul({ data }) {
    const [depth, columns] = data.y.shape;
    if (columns <= 4) return ({ x, y }) => thinMatmul(x, y, depth, columns);
    return ({ x, y }) => matmul(x, y, ...data.x.shape, columns);
  },
  sumRows({ data }) {
    return ({ x }) => sumRows(x, data.x.shape[1]);
  },
  recommender(job) {
    return (data, indices) => recommenderStep(data, indices, job.data.users.shape[1], job.options);
  },
  ranking: rankingStep,
  gcn: (job) => (data, indices) => gcnEpoch(data, indices, job.options),
};

export function load() {
  return {
    note:
      'Its results are the reference. For a job it reuses its output and checks nothing; ' +
      'for a single op it allocates its output and checks every index.',
    upload: ({ data }) => data,
    download: (data) => data,
    free() {},
    formulations(job) {
      if (job.referee) unsupported('a peer is the reference');
      if (job.op in POINT_FORMS) return formsOf(POINT_FORMS[job.op](job.options));
      return formsOf(job.op === 'gather' ? gather(job) : { loop: CALLS[job.op](job) });
    },
  };
}
