// jax-js calls consume their arguments, so each use of a kept array goes through `.ref`.
import * as jax from '@jax-js/jax';
import { formsOf } from './forms.js';
import { completed, JOBS, requirePortableJob } from './jobs.js';
import { topk } from './loop/order.js';
import { advance, gcnEpoch, recommenderStep } from './models.js';
import { peerEntry, requireDtypes, unsupported } from './unsupported.js';

const np = jax.numpy;
const free = (array) => array.dispose();
const take = (x, ids, axis = 0) => np.take(x.ref, ids.ref, axis);

function takeNd(x, ids) {
  const depth = ids.shape[1];
  return x.ref.slice(...Array.from({ length: depth }, (_, axis) => ids.ref.slice([], axis)));
}

/** Its scatter is reachable only as the gradient of a gather, whose forward half jit removes. */
function scatter(ids, updates, shape) {
  const [, pullBack] = jax.vjp((x) => take(x, ids), [np.zeros(shape)]);
  return pullBack(updates.ref)[0];
}

function scatterPoints(ids, updates, [rows, columns]) {
  const flat = ids.ref.slice([], 0).mul(columns).add(ids.ref.slice([], 1));
  return scatter(flat, updates, [rows * columns]);
}

function segments({ shape, reduce }) {
  if (reduce === 'max') unsupported('no segment max');
  return (updates, ids) => {
    const sums = scatter(ids, updates, shape);
    if (reduce === 'sum') return sums;
    return sums.div(np.maximum(scatter(ids, np.ones([ids.size, 1]), [shape[0], 1]), 1));
  };
}

function jitted(fn) {
  const compiled = jax.jit(fn);
  const refs = (arrays) => {
    const copy = {};
    for (const name in arrays) copy[name] = arrays[name].ref;
    return copy;
  };
  return { call: (data, indices) => compiled(refs(data), refs(indices)), close: compiled.dispose };
}

const jit = (fn) => formsOf({ jit: fn }, jitted);
const jitOrEager = (fn) => ({ ...jit(fn), ...formsOf({ eager: fn }) });

/** Under jit, a reference that is never released holds no memory. */
function borrowing(fn) {
  return (...args) => fn(...args.map((arg) => arg.ref ?? arg));
}

const TRAINING_OPS = {
  add: borrowing(np.add),
  sub: borrowing(np.subtract),
  mul: borrowing(np.multiply),
  div: borrowing(np.trueDivide),
  sqrt: borrowing(np.sqrt),
  sum: borrowing(np.sum),
  matmul: borrowing(np.matmul),
  relu: borrowing(jax.nn.relu),
  logSoftmax: borrowing(jax.nn.logSoftmax),
  sumRows: (x) => x.ref.sum(1),
  gather: take,
  addRows: (table, ids, rows) => table.ref.add(scatter(ids, rows, table.shape)),
  propagate(x, from, to, weights, count) {
    const messages = take(x, from).mul(weights.ref.reshape([-1, 1]));
    return scatter(to, messages, [count, x.shape[1]]);
  },
  valueAndGrad: (fn, args) => jax.valueAndGrad((list) => fn(...list))(args.map((x) => x.ref)),
};

function training(step, options) {
  const form = () => {
    const { call, close } = jitted((data, indices) => step(TRAINING_OPS, data, indices, options));
    async function stepAndWait(data, indices) {
      return advance(data, await jax.blockUntilReady(call(data, indices)), free);
    }
    return { call: stepAndWait, close };
  };
  return { jit: form };
}

function segmentForms(options) {
  const reduce = segments(options);
  return jit(({ updates }, { ids }) => reduce(updates, ids));
}

/** Its top-k sorts every score, so it may also leave that to a JS loop. */
function nearestForms({ k, metric }, { data, indices }) {
  if (data.mask || indices.among) unsupported('no filter is written');
  if (metric !== 'dot' || data.queries.shape.length > 1)
    unsupported('only one dot query is written');
  const products = {
    matmul: ({ x, queries }) => np.matmul(x.ref, queries.ref),
    sum: ({ x, queries }) => x.ref.mul(queries.ref).sum(1),
  };
  const best = (scores) => {
    const { values, indices } = topk(scores.dataSync(), data.x.shape[0], k);
    return { values: np.array(values), indices: np.array(indices) };
  };
  const forms = jit((arrays) => {
    const [values, indices] = jax.lax.topK(products.matmul(arrays), k);
    return { values, indices };
  });
  for (const [name, product] of Object.entries(products)) {
    forms[`jit ${name}, JS heap`] = () => {
      const { call, close } = jitted(product);
      return { call: (arrays) => best(call(arrays, {})), close };
    };
  }
  return forms;
}

const JOB_OPS = completed({
  ...TRAINING_OPS,
  maximum: borrowing(np.maximum),
  neg: borrowing(np.negative),
  exp: borrowing(np.exp),
  floor: borrowing(np.floor),
  sigmoid: borrowing(jax.nn.sigmoid),
  reshape: borrowing(np.reshape),
  ones: np.ones,
  toInt: (x) => x.ref.astype(np.int32),
  mulInt: borrowing(np.multiply),
  columnOf: (x, at) => x.ref.slice([], at),
  argmax: (x) => np.argmax(x.ref, -1),
  segmentSum: (rows, ids, count) => scatter(ids, rows, [count, ...rows.shape.slice(1)]),
});

const FORMS = {
  job: (options) => jit((data, indices) => JOBS[options.kind](JOB_OPS, data, indices, options)),
  gather: ({ axis }) => jitOrEager(({ x }, { ids }) => take(x, ids, axis)),
  gatherNd: () => jit(({ x }, { ids }) => takeNd(x, ids)),
  gatherElements: ({ axis }) => jit(({ x }, { ids }) => np.takeAlongAxis(x, ids, axis)),
  gatherGrad: segmentForms,
  segmentReduce: segmentForms,
  scatterNd({ shape }, { indices: { ids } }) {
    if (ids.shape[1] === 2) return jit((data, { ids }) => scatterPoints(ids, data.updates, shape));
    // Its scatter refuses indices that are reshaped under jit, so they come flat.
    const indices = { ids: { ...ids, shape: [ids.shape[0]] } };
    const call = ({ updates }, { ids }) => scatter(ids, updates, shape);
    return { jit: () => ({ ...jitted(call), indices }) };
  },
  gatherReduce(options) {
    const reduce = segments(options);
    return jit(({ x }, { from, to }) => reduce(take(x, from), to));
  },
  embeddingBag: ({ reduce }) => jitOrEager(({ x }, { ids }) => np[reduce](take(x, ids), 1)),
  tableBags: () => jitOrEager(({ x }, { ids }) => np.sum(take(x, ids), 1)),
  nearest: nearestForms,
  add: () => jitOrEager(({ x, y }) => x.ref.add(y.ref)),
  addGrad: () => jitOrEager(({ dy }) => dy.ref.sum(0)),
  sumRows: () => jitOrEager(({ x }) => x.ref.sum(1)),
  matmul(_, { data }) {
    const forms = jitOrEager(({ x, y }) => np.matmul(x.ref, y.ref));
    if (data.y.shape[1] > 1) return forms;
    const call = ({ x, y }) => np.matmul(x.ref, y.ref.reshape([-1]));
    return { ...forms, ...formsOf({ 'jit, a vector': call }, jitted) };
  },
  recommender: (options) => training(recommenderStep, options),
  gcn: (options) => training(gcnEpoch, options),
};

export async function load({ device }) {
  if (!(await jax.init(device)).includes(device)) throw new Error(`${device} did not start`);
  jax.defaultDevice(device);
  const idle =
    device === 'webgpu' ? () => jax.getWebGPUDevice().queue.onSubmittedWorkDone() : undefined;
  return {
    note: 'Does not check indices. Its only scatter is the gradient of a gather, on wasm a JS routine.',
    upload: ({ data, shape }) => np.array(data, { shape }),
    download: (array) => array.ref.data(),
    free,
    idle,
    async finish(pending) {
      const output = await jax.blockUntilReady(await pending);
      if (idle) await idle();
      return output;
    },
    formulations(job) {
      requirePortableJob(job);
      if (job.op === 'onnx') unsupported('loads ONNX only through a separate package');
      requireDtypes(job, ['float32', 'int32']);
      return peerEntry(FORMS, job.op)(job.options, job);
    },
  };
}
