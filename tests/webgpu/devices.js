// WebGPU as the case runner and the properties see it. This runs in Node and in a page alike.

import { DTYPES } from '../reference/dtypes.js';
import { GPU_OPS } from '../support/calls.js';
import { tensorsOf } from '../support/device.js';

const NUMBERS = ['float32', 'int32', 'uint32'];
const MOVES = 'gather gatherNd gatherElements reshape transpose slice broadcastTo'.split(' ');
const SEEDED = ['random', 'randomInt'];
const FUSED = ['gatherReduce', 'embeddingBag'];
const WITH_BOOL = `add sub mul div minimum maximum less greater equal where sum
  neg exp log sqrt floor relu sigmoid tanh notEqual lessEqual greaterEqual abs round clip
  leakyRelu logSigmoid dropout cumsum`.split(/\s+/);

/** The dtypes of data that the manual promises for `op`. */
export function dtypesOf(op) {
  if (op === 'pow') return ['float32'];
  if (MOVES.includes(op) || SEEDED.includes(op))
    return ['float32', ...DTYPES.filter((dtype) => dtype !== 'float32')];
  if (op === 'cast') return [...NUMBERS, 'bool', 'float16'];
  if (op === 'gatherDot') return ['float32', 'float16'];
  if (FUSED.includes(op)) return [...NUMBERS, 'float16'];
  return WITH_BOOL.includes(op) ? [...NUMBERS, 'bool'] : NUMBERS;
}

/** Together, int32 and uint32 promote to int64. */
function staysNarrow(call) {
  const data = tensorsOf(call).filter(({ role }) => role === 'data');
  const has = (dtype) => data.some(({ plain }) => plain.dtype === dtype);
  return !(has('int32') && has('uint32'));
}

/** The `Device` for calls of `op`, with their indices on the device `indices`. */
export function webgpuDevice(op, indices = 'wasm') {
  return {
    dtypes: dtypesOf(op),
    // WGSL allows exp and log a larger error than wasm's have.
    slack: 8,
    supports: (call) => GPU_OPS.includes(op) && staysNarrow(call),
    place: (tensor, role) => tensor.to(role === 'data' ? 'webgpu' : indices),
    read: (tensor) => tensor.read(),
  };
}
