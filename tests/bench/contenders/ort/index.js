import { encodeModel } from '../../workloads/onnx-model.js';
import { formsOf } from '../forms.js';
import { requirePortableJob } from '../jobs.js';
import { servedFile } from '../served.js';
import { peerEntry, unsupported } from '../unsupported.js';
import { GRAPHS } from './graphs.js';
import { jobGraph } from './jobs.js';

function importRuntime(device) {
  if (globalThis.process) return import('onnxruntime-web');
  return import(servedFile('onnxruntime-web', `ort.${device}.min.mjs`));
}

/** Data is resident as initializers, unless the row counts its transfers. */
function modelOf(job, { nodes, outputs, constants = {}, indices = job.indices, feeds = {} }) {
  const arrays = { ...job.data, ...constants };
  const moved = job.transfers ? Object.keys(job.data).map((name) => [name, arrays[name]]) : [];
  const data = { ...feeds, ...Object.fromEntries(moved) };
  for (const name of Object.keys(data)) delete arrays[name];
  const { dtype } = Object.values(job.data)[0];
  const model = encodeModel({
    inputs: { ...data, ...indices },
    constants: arrays,
    nodes,
    dtype,
    outputs,
  });
  return { model, data, indices };
}

function onGpu(ort, wrap) {
  let device;
  const buffers = new WeakMap();
  const idle = () => device.queue.onSubmittedWorkDone();
  return {
    sessionOptions: { executionProviders: ['webgpu'], preferredOutputLocation: 'gpu-buffer' },
    note: 'Runs an op on wasm where it has no GPU kernel. int64 indices stay on the host.',
    /** It makes a new device for a session that comes after the last one's release. */
    async sessionMade() {
      device = await ort.env.webgpu.device;
    },
    upload(array) {
      const { data, shape, dtype } = array;
      if (dtype === 'int64') return wrap(array);
      const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
      const buffer = device.createBuffer({ size: Math.ceil(data.byteLength / 16) * 16, usage });
      device.queue.writeBuffer(buffer, 0, data);
      const tensor = ort.Tensor.fromGpuBuffer(buffer, { dataType: dtype, dims: shape });
      buffers.set(tensor, buffer);
      return tensor;
    },
    free(tensor) {
      tensor.dispose();
      buffers.get(tensor)?.destroy();
    },
    idle,
    async finish(pending) {
      const output = await pending;
      await idle();
      return output;
    },
  };
}

function onWasm(wrap) {
  return {
    sessionOptions: { executionProviders: ['wasm'] },
    note:
      'Its API copies the fed inputs into wasm and the output back on each call; ' +
      'data is resident as initializers, so only indices or one operand are fed.',
    upload: wrap,
    free: (tensor) => tensor.dispose(),
    finish: (pending) => pending,
  };
}

export async function load({ device, threads }) {
  const ort = await importRuntime(device);
  ort.env.wasm.numThreads = threads;
  ort.env.logLevel = 'fatal';
  const wrap = ({ data, shape, dtype }) => new ort.Tensor(dtype, data, shape);
  const { sessionOptions, sessionMade, ...placement } =
    device === 'webgpu' ? onGpu(ort, wrap) : onWasm(wrap);

  async function sessionOf(model, more) {
    const options = { ...sessionOptions, graphOptimizationLevel: 'all', logSeverityLevel: 4 };
    const session = await ort.InferenceSession.create(model, { ...options, ...more });
    await sessionMade?.();
    return session;
  }

  async function exportForm({ model, files = {} }) {
    const externalData = Object.entries(files).map(([path, data]) => ({ path, data }));
    const session = await sessionOf(model, { externalData });
    return { call: (data) => session.run(data), close: () => session.release() };
  }

  async function formOf({ model, ...arrays }) {
    const session = await sessionOf(model);
    return {
      ...arrays,
      call: async (data, indices) => (await session.run({ ...data, ...indices })).out,
      close: () => session.release(),
    };
  }

  async function jobForm(job) {
    const { model, ...arrays } = modelOf(job, jobGraph(job));
    const session = await sessionOf(model);
    async function call(data, indices) {
      const outputs = await session.run({ ...data, ...indices });
      return Object.fromEntries(job.outputs.map((name) => [name, outputs[`out_${name}`]]));
    }
    return { ...arrays, call, close: () => session.release() };
  }

  return {
    ...placement,
    download: (tensor) => tensor.getData(),
    formulations(job) {
      requirePortableJob(job);
      if (job.format === 'tflite') unsupported('not an .onnx file');
      if (job.op === 'job') return { 'one graph': () => jobForm(job) };
      if (job.op === 'model') return { 'the file': () => exportForm(job) };
      if (job.op === 'onnx') return { 'the file': () => formOf({ model: job.model, data: {} }) };
      return formsOf(peerEntry(GRAPHS, job.op)(job), (graph) => formOf(modelOf(job, graph)));
    },
  };
}
