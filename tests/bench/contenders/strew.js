// strew has one formulation of each row: the call that its manual gives.
import { decoded } from '../workloads/half.js';
import { OWN_JOBS } from '../workloads/jobs.js';
import { importEntry, strew } from './build.js';
import { toForm } from './forms.js';
import { JOBS } from './jobs.js';
import { advance, gcnEpoch, recommenderStep } from './models.js';
import { rankingStep } from './strew-ranking.js';
import { unsupported } from './unsupported.js';

const free = (tensor) => tensor.dispose();

function training(step, options) {
  const lib = {
    ...strew,
    sumRows: (x) => strew.sum(x, { axes: 1 }),
    valueAndGrad: (fn, args) => strew.valueAndGrad(fn)(...args),
    propagate: (x, from, to, weights, count) => strew.gatherReduce(x, from, to, count, { weights }),
    addRows(table, ids, rows) {
      strew.scatterInPlace(table, ids, rows, { reduce: 'sum' });
      return table;
    },
  };
  return (data, indices) => {
    const result = strew.scope(() => step(lib, data, indices, options));
    return advance(data, result, free);
  };
}

const JOB_OPS = {
  ...strew,
  sum: (x, axes) => strew.sum(x, { axes }),
  toInt: (x) => strew.cast(x, 'int32'),
  countCells: (cells, side) => strew.scatterNd(cells, 1, [side, side]),
  segmentSum: strew.segmentReduce,
  segmentMean: (rows, ids, count) => strew.segmentReduce(rows, ids, count, { reduce: 'mean' }),
};

function jobFunction(options) {
  const own = OWN_JOBS[options.kind];
  if (own) return (data, indices) => own.run(strew, { ...data, ...indices }, options);
  return (data, indices) => JOBS[options.kind](JOB_OPS, data, indices, options);
}

function eagerForm({ options }) {
  const run = jobFunction(options);
  return { call: (data, indices) => strew.scope(() => run(data, indices)) };
}

const tableOf = ({ x, scales, biases }, { bits }) =>
  scales ? { codes: x, scales, biases, bits } : x;

const CALLS = {
  job(options) {
    const call = strew.compile(jobFunction(options));
    return { call, close: () => call.dispose() };
  },
  gather: ({ axis }) =>
    axis === 0
      ? ({ x }, { ids }) => strew.gather(x, ids)
      : ({ x }, { ids }) => strew.gather(x, ids, { axis }),
  gatherNd: () => (data, indices) => strew.gatherNd(data.x, indices.ids),
  gatherElements: (options) => (data, indices) =>
    strew.gatherElements(data.x, indices.ids, options),
  gatherGrad: (options) => (data, indices) =>
    strew.gatherGrad(data.updates, indices.ids, options.shape),
  scatterNd: (options) => (data, indices) =>
    strew.scatterNd(indices.ids, data.updates, options.shape),
  segmentReduce({ shape, reduce }) {
    return ({ updates }, { ids }) => strew.segmentReduce(updates, ids, shape[0], { reduce });
  },
  gatherReduce({ shape, reduce }) {
    return ({ x }, { from, to }) => strew.gatherReduce(x, from, to, shape[0], { reduce });
  },
  gatherDot: () => (data, indices) => strew.gatherDot(data.x, indices.from, data.y, indices.to),
  weightedHeads({ shape }) {
    return ({ x, weights }, { from, to }) => strew.gatherReduce(x, from, to, shape[0], { weights });
  },
  embeddingBag: (options) => (data, indices) => strew.embeddingBag(data.x, indices.ids, options),
  tableBags: (options) => (data, indices) =>
    strew.embeddingBag(tableOf(data, options), indices.ids),
  nearest({ k, metric, bits }) {
    return (data, { among }) =>
      strew.nearest(tableOf(data, { bits }), data.queries, k, { metric, mask: data.mask, among });
  },
  nearestPoints:
    ({ k }) =>
    ({ points }) =>
      strew.nearest(points, points, k, { metric: 'l2' }),
  radiusGraph:
    ({ radius }) =>
    ({ points }) =>
      strew.within(points, points, radius),
  add: () => (data) => strew.add(data.x, data.y),
  addGrad: (options) => (data) => {
    const [dx, dy] = strew.addGrad(data.dy, options.shape, options.shape.slice(1));
    dx.dispose();
    return dy;
  },
  sort: () => (data) => strew.sort(data.x),
  argsort: () => (data) => strew.argsort(data.x),
  topk: (options) => (data) => strew.topk(data.x, options.k),
  unique: () => (data) => strew.unique(data.x),
  histogram: (options) => (data) =>
    strew.histogram(data.points, { ...options, weights: data.weights }),
  cumsum: () => (data) => strew.cumsum(data.x),
  searchSorted: () => (data) => strew.searchSorted(data.sorted, data.x),
  segmentArgmax: (options) => (data, indices) =>
    strew.segmentArgmax(data.x, indices.ids, options.count),
  sumRows: () => (data) => strew.sum(data.x, { axes: 1 }),
  softmax: () => (data) => strew.softmax(data.x),
  matmul: () => (data) => strew.matmul(data.x, data.y),
  recommender: (options) => training(recommenderStep, options),
  ranking: rankingStep,
  gcn: (options) => training(gcnEpoch, options),
};

async function onnxForm({ model }) {
  const { loadOnnx } = await importEntry('onnx');
  const graph = await loadOnnx(model);
  const program = graph.compile();
  return {
    data: {},
    call: (_, indices) => program.run(indices).out,
    close: () => [program, graph].forEach(free),
  };
}

async function exportForm({ format, model, files }) {
  const graph =
    format === 'tflite'
      ? (await importEntry('tflite')).loadTflite(model)
      : (await importEntry('onnx')).loadOnnx(model, { externalData: files });
  const program = graph.compile();
  return { call: (data) => program.run(data), close: () => [program, graph].forEach(free) };
}

const FILE_FORMS = { onnx: onnxForm, model: exportForm };

const toTensor = ({ data, shape, dtype }) => strew.tensor(decoded(data), { shape, dtype });

const ON_WASM = {
  upload: toTensor,
  refill: (tensor, { data }) => tensor.set(decoded(data)),
  download: (tensor, into) => tensor.data({ into }),
};

/** strew is given its device, so that it can be waited for as the peers are. */
async function onGpu() {
  const adapter = await navigator.gpu.requestAdapter();
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const gpu = await adapter.requestDevice({
    requiredLimits: { maxBufferSize, maxStorageBufferBindingSize },
    requiredFeatures: adapter.features.has('subgroups') ? ['subgroups'] : [],
  });
  await strew.init({ gpu });
  async function finish(output) {
    // Ops are submitted once the synchronous code has ended.
    await Promise.resolve();
    await gpu.queue.onSubmittedWorkDone();
    return output;
  }
  async function upload(array) {
    const host = toTensor(array);
    try {
      return await host.to('webgpu');
    } finally {
      host.dispose();
    }
  }
  return { upload, download: (tensor) => tensor.read(), finish, idle: finish };
}

/** Makes this worker behave as workerd does, where no wasm can be compiled at run time. */
function refuseCompiling() {
  function refuse() {
    throw new WebAssembly.CompileError('Wasm code generation disallowed by embedder');
  }
  const { Module, instantiate } = WebAssembly;
  WebAssembly.Module = new Proxy(Module, { construct: refuse });
  WebAssembly.compile = async () => refuse();
  WebAssembly.instantiate = async (source, imports) =>
    source instanceof Module ? instantiate(source, imports) : refuse();
}

export async function load({ device, threads, isEager, refusesCompiling }) {
  await strew.init({ threads });
  if (refusesCompiling) refuseCompiling();
  return {
    ...(device === 'webgpu' ? await onGpu() : ON_WASM),
    free,
    heapBytes: () => strew.memory().heapBytes,
    formulations(job) {
      if ((isEager || refusesCompiling) && job.op !== 'job') unsupported('not a job');
      if (isEager) return { eager: () => eagerForm(job) };
      return { [job.op]: () => FILE_FORMS[job.op]?.(job) ?? toForm(CALLS[job.op](job.options)) };
    },
  };
}
