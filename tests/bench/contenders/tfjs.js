import * as tf from '@tensorflow/tfjs';
import { completed, JOBS, requirePortableJob } from './jobs.js';
import { advance, gcnEpoch, recommenderStep } from './models.js';
import { servedFile } from './served.js';
import { peerEntry, requireDtypes, unsupported } from './unsupported.js';

const REDUCERS = { sum: tf.sum, max: tf.max, mean: tf.mean };

const free = (tensor) => tensor.dispose();
const column = (x) => tf.reshape(x, [-1, 1]);
const int32 = (data) => ({ data, shape: [data.length], dtype: 'int32' });

/** A single op needs no `tidy`, and is spared its cost. */
const single = (call) => () => ({ call });
const tidy = (call, arrays = () => ({})) => {
  return () => ({ ...arrays(), call: (data, indices) => tf.tidy(() => call(data, indices)) });
};

function segments(updates, ids, { shape, reduce }) {
  const sums = tf.scatterND(column(ids), updates, shape);
  if (reduce === 'sum') return sums;
  const counts = tf.scatterND(column(ids), tf.ones([ids.size, 1]), [shape[0], 1]);
  return tf.div(sums, tf.maximum(counts, 1));
}

function segmentOptions({ options }) {
  return options.reduce === 'max' ? unsupported('no segment max') : options;
}

/** On WebGPU these ops read their ids back through a canvas, which can end the GPU process. */
const hasSparse = () => tf.getBackend() === 'wasm';

function sparseSegments(x, ids, segmentIds, reduce, count) {
  const op = reduce === 'mean' ? tf.sparse.sparseSegmentMean : tf.sparse.sparseSegmentSum;
  const rows = op(x, ids, segmentIds);
  if (rows.shape[0] === count) return rows;
  return tf.concat([rows, tf.zeros([count - rows.shape[0], rows.shape[1]])]);
}

/** Edges in order of destination, which the sparse segment ops require. */
function sortedEdges({ from, to }) {
  const order = Int32Array.from(to.data.keys()).sort((a, b) => to.data[a] - to.data[b]);
  const arranged = ({ data }) => int32(order.map((edge) => data[edge]));
  return { from: arranged(from), to: arranged(to) };
}

function propagate(x, from, to, weights, count) {
  const along = (rows, source, target) =>
    tf.scatterND(column(target), tf.mul(tf.gather(rows, source), column(weights)), [
      count,
      rows.shape[1],
    ]);
  // The wasm backend cannot differentiate gather, so the gradient is given by hand.
  return tf.customGrad((rows) => ({
    value: along(rows, from, to),
    gradFunc: (dy) => along(dy, to, from),
  }))(x);
}

const TRAINING_OPS = {
  ...tf,
  matmul: tf.matMul,
  propagate,
  sumRows: (x) => tf.sum(x, 1),
  addRows: (table, ids, rows) => tf.add(table, tf.scatterND(column(ids), rows, table.shape)),
  valueAndGrad(fn, args) {
    const { value, grads } = tf.valueAndGrads(fn)(args);
    return [value, grads];
  },
};

function training(step, { options }) {
  const call = (data, indices) => {
    const result = tf.tidy(() => step(TRAINING_OPS, data, indices, options));
    return advance(data, result, free);
  };
  return { valueAndGrads: single(call) };
}

function scatterForms(job) {
  const options = segmentOptions(job);
  return { scatterND: tidy(({ updates }, { ids }) => segments(updates, ids, options)) };
}

const JOB_OPS = completed({
  ...tf,
  grad: undefined,
  toInt: (x) => tf.cast(x, 'int32'),
  mulInt: (x, factor) => tf.mul(x, tf.scalar(factor, 'int32')),
  columnOf: (x, at) => tf.reshape(tf.slice(x, [0, at], [-1, 1]), [-1]),
  gather: (x, ids) => tf.gatherND(x, tf.reshape(ids, [...ids.shape, 1])),
  argmax: (x) => tf.argMax(x, -1),
  segmentSum: (rows, ids, count) =>
    tf.scatterND(column(ids), rows, [count, ...rows.shape.slice(1)]),
});

const FORMS = {
  job: ({ options }) => ({
    'basic ops': tidy((data, indices) => JOBS[options.kind](JOB_OPS, data, indices, options)),
  }),
  gather: ({ options: { axis } }) => ({
    gather: single(({ x }, { ids }) => tf.gather(x, ids, axis)),
    gatherND: tidy(({ x }, { ids }) =>
      axis === 0
        ? tf.gatherND(x, column(ids))
        : tf.transpose(tf.gatherND(tf.transpose(x), column(ids))),
    ),
  }),
  gatherNd: () => ({ gatherND: single(({ x }, { ids }) => tf.gatherND(x, ids)) }),
  // Its wasm gather with batchDims gives wrong values or traps, so this goes by flat positions.
  gatherElements({ options: { axis } }) {
    function call({ x }, { ids }) {
      const stride = tf.scalar(x.shape[1], 'int32');
      const others = tf.range(0, ids.shape[1 - axis], 1, 'int32');
      const [rows, columns] = axis === 0 ? [ids, others] : [column(others), ids];
      return tf.gatherND(tf.reshape(x, [-1]), column(tf.add(tf.mul(rows, stride), columns)));
    }
    return { 'flat gatherND': tidy(call) };
  },
  gatherGrad: scatterForms,
  segmentReduce: scatterForms,
  scatterNd: ({ options }) => ({
    scatterND: single(({ updates }, { ids }) => tf.scatterND(ids, updates, options.shape)),
  }),
  gatherReduce(job) {
    const options = segmentOptions(job);
    const sorted = job.reuse || job.indices.to.data.every((id, i, ids) => !(ids[i - 1] > id));
    const sparse = tidy(
      ({ x }, { from, to }) => sparseSegments(x, from, to, options.reduce, options.shape[0]),
      () => ({ indices: sortedEdges(job.indices) }),
    );
    const gathered = (x, from) => tf.gatherND(x, column(from));
    return {
      'gatherND, scatterND': tidy(({ x }, { from, to }) =>
        segments(gathered(x, from), to, options),
      ),
      ...(sorted && hasSparse() && { 'sparse segments of edges sorted beforehand': sparse }),
    };
  },
  embeddingBag({ options: { reduce }, indices, data }) {
    const [bags, length] = indices.ids.shape;
    const bagOf = int32(indices.ids.data.map((_, i) => i / length));
    const sparse = tidy(
      (arrays, { ids }) =>
        sparseSegments(arrays.x, tf.reshape(ids, [-1]), arrays.bagOf, reduce, bags),
      () => ({ data: { ...data, bagOf } }),
    );
    const gathered = (x, ids) => tf.gatherND(x, tf.reshape(ids, [bags, length, 1]));
    return {
      'gatherND, reduce': tidy(({ x }, { ids }) => REDUCERS[reduce](gathered(x, ids), 1)),
      ...(reduce !== 'max' && hasSparse() && { 'sparse segments': sparse }),
    };
  },
  add: () => ({ add: single(({ x, y }) => tf.add(x, y)) }),
  addGrad: () => ({
    sum: single(({ dy }) => tf.sum(dy, 0)),
    'ones × dy': tidy(({ dy }) => tf.matMul(tf.ones([1, dy.shape[0]]), dy)),
  }),
  sumRows: () => ({ sum: single(({ x }) => tf.sum(x, 1)) }),
  matmul: () => ({ matMul: single(({ x, y }) => tf.matMul(x, y)) }),
  recommender: (job) => training(recommenderStep, job),
  gcn: (job) => training(gcnEpoch, job),
};

const toTensor = ({ data, shape, dtype }) => tf.tensor(data, shape, dtype);

async function onWasm() {
  const wasm = await import('@tensorflow/tfjs-backend-wasm');
  if (!globalThis.process) wasm.setWasmPaths(servedFile('@tensorflow/tfjs-backend-wasm'));
  tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
  return { upload: toTensor, download: (tensor) => tensor.dataSync() };
}

async function onGpu() {
  await import('@tensorflow/tfjs-backend-webgpu');
  tf.env().set('WEBGPU_CPU_FORWARD', false);
  async function finish(output) {
    const backend = tf.backend();
    backend.endComputePassEncoder();
    backend.ensureCommandEncoderReady();
    backend.submitQueue();
    await backend.queue.onSubmittedWorkDone();
    return output;
  }
  function upload(array) {
    const tensor = toTensor(array);
    tf.backend().uploadToGPU(tensor.dataId);
    return tensor;
  }
  return { upload, download: (tensor) => tensor.data(), finish, idle: finish };
}

export async function load({ device }) {
  tf.enableProdMode();
  const placement = await (device === 'webgpu' ? onGpu() : onWasm());
  if (!(await tf.setBackend(device))) throw new Error(`its ${device} backend did not start`);
  return {
    ...placement,
    note: 'Its gatherND and scatterND do not check indices. scatterND stands in for gatherGrad.',
    free,
    formulations(job) {
      requirePortableJob(job);
      if (job.op === 'onnx') unsupported('does not load ONNX');
      requireDtypes(job, ['float32', 'int32']);
      return peerEntry(FORMS, job.op)(job);
    },
  };
}
