// Hand-fused wasm loops for six narrow jobs, which show how fast a job can be on one thread. They are
// outside data, which ../fused-loops.js compiles. Every function there takes the address of its output,
// of scratch space and of each input, and then sizes. It gives 0 unless an index is out of range.
import { unsupported } from './unsupported.js';

const PAGE = 65536;
const SCRATCH_BYTES_PER_RESULT = 24;

/** For each job: its function's name, its inputs in order, its sizes in order, and its result's length. */
const CALLS = {
  density: ({ count, side }) => ['density', ['points', 'weights'], [count, side], side * side],
  groupVariance: ({ count, groups }) => [
    'groupVariance',
    ['values', 'group'],
    [count, groups],
    groups,
  ],
  springs: ({ nodes, edges }) => [
    'springs',
    ['positions', 'from', 'to'],
    [nodes, edges],
    2 * nodes,
  ],
  bilinear: ({ count, side }) => ['bilinear', ['image', 'xs', 'ys'], [count, side], count],
  adamParameter: ({ count }) => [
    'adam',
    ['parameter', 'gradient', 'mean', 'square'],
    [count],
    count,
  ],
  pageRankSteps: ({ nodes, edges }) => [
    'pageRank',
    ['ranks', 'shares', 'from', 'to'],
    [nodes, edges],
    nodes,
  ],
};

async function bytesAt(url) {
  if (!globalThis.process) return (await fetch(url)).arrayBuffer();
  return (await import('node:fs')).readFileSync(new URL(url));
}

function formOf(exports, { options, data, indices }) {
  const { memory } = exports;
  const [name, inputs, sizes, length] = CALLS[options.kind](options);
  let end = exports.__heap_base.value;
  function allocate(bytes) {
    const start = Math.ceil(end / 64) * 64;
    end = start + bytes;
    const lacking = end - memory.buffer.byteLength;
    if (lacking > 0) memory.grow(Math.ceil(lacking / PAGE));
    return start;
  }
  const addresses = inputs.map((input) => {
    const array = (data[input] ?? indices[input]).data;
    const start = allocate(array.byteLength);
    new array.constructor(memory.buffer, start, array.length).set(array);
    return start;
  });
  const output = allocate(4 * length);
  const scratch = allocate(SCRATCH_BYTES_PER_RESULT * length);
  const result = new Float32Array(memory.buffer, output, length);
  function call() {
    const status = exports[name](output, scratch, ...addresses, ...sizes);
    if (status !== 0) throw new Error('an index is out of range');
    return { result };
  }
  return { call, data: {}, indices: {} };
}

export async function load({ url }) {
  const { instance } = await WebAssembly.instantiate(await bytesAt(url));
  return {
    free() {},
    // Like strew, it ends by copying its result out of the heap.
    download(view, into) {
      into.set(view);
      return into;
    },
    formulations(job) {
      const { kind, count = 0, edges = 0, nodes = 0 } = job.options;
      if (!CALLS[kind]) unsupported('no loop is written');
      if ([count, edges, nodes].some((size) => size % 4))
        unsupported('sizes must be multiples of 4');
      return { fused: () => formOf(instance.exports, job) };
    },
  };
}
