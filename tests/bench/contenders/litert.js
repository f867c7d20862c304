// LiteRT.js, which runs only .tflite files, and only in a browser.
import { ByteBuffer } from 'flatbuffers';
import { unsupported } from './unsupported.js';

const WASM = '/tests/bench/node_modules/@litertjs/core/wasm/';

/** Its loader is a classic script, which a module worker cannot import. */
function allowClassicScripts() {
  self.importScripts = (url) => {
    const request = new XMLHttpRequest();
    request.open('GET', url, false);
    request.send();
    self.ModuleFactory = new Function(`${request.responseText}; return ModuleFactory;`)();
  };
  self.Module = { locateFile: (file) => WASM + file };
}

/** It cannot resize an input, so it gets a copy of the file with the row's sizes written in. */
function withSizes({ model, data, outputShape }) {
  const buffer = new ByteBuffer(model.slice());
  /** Where each element lies, of the vector at this position in the table's schema. */
  function vector(table, field) {
    const offset = buffer.__offset(table, 4 + 2 * field);
    const length = offset ? buffer.__vector_len(table + offset) : 0;
    return Array.from({ length }, (_, at) => buffer.__vector(table + offset) + 4 * at);
  }
  const graph = buffer.__indirect(vector(buffer.__indirect(0), 2)[0]);
  const tensors = vector(graph, 0);
  // An open size anywhere makes some kernels write elsewhere than to the output that is returned.
  for (const at of tensors.flatMap((entry) => vector(buffer.__indirect(entry), 7))) {
    if (buffer.readInt32(at) === -1) buffer.writeInt32(at, 1);
  }
  function resize(entry, shape) {
    const tensor = buffer.__indirect(tensors[buffer.readInt32(entry)]);
    for (const sizes of [vector(tensor, 0), vector(tensor, 7)]) {
      for (const [axis, at] of sizes.entries()) buffer.writeInt32(at, shape[axis]);
    }
  }
  const inputs = Object.values(data);
  for (const [at, input] of vector(graph, 1).entries()) resize(input, inputs[at].shape);
  for (const output of vector(graph, 2)) resize(output, outputShape);
  return buffer.bytes();
}

export async function load() {
  const { loadAndCompile, loadLiteRt, Tensor } = await import('@litertjs/core');
  allowClassicScripts();
  await loadLiteRt(WASM);

  async function formOf(file) {
    const model = await loadAndCompile(file, {
      accelerator: 'wasm',
      cpuOptions: { numThreads: 1 },
    });
    return { call: (data) => model.run(data), close: () => model.delete() };
  }

  return {
    note: 'It cannot resize an input, so its copy of each file has the sizes written in.',
    upload: ({ data, shape }) => new Tensor(data, shape),
    download: (tensor) => tensor.toTypedArray(),
    free: (tensor) => tensor.delete(),
    formulations: (job) =>
      job.format === 'tflite'
        ? { 'the file': () => formOf(withSizes(job)) }
        : unsupported('not a .tflite file'),
  };
}
