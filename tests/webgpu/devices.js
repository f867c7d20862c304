// WebGPU as the case runner and the properties see it. This runs in Node and in a page alike.

import { DTYPES } from '../reference/dtypes.js';
import { GPU_OPS, referenceOutcome } from '../support/calls.js';
import { tensorsOf } from '../support/device.js';
import { COMPARISONS } from '../support/exact-numbers.js';

const NUMBERS = ['float32', 'int32', 'uint32'];
const CAST_RESULTS = [...NUMBERS, 'bool', 'float16'];
const MOVES = `gather gatherNd gatherElements
  reshape expandDims transpose slice broadcastTo`.split(/\s+/);
const SEEDED = ['random', 'randomInt'];
const FUSED = ['gatherReduce', 'embeddingBag'];
const READS_NARROW = [
  ...FUSED,
  ...'gatherDot dequantize nearest sum mean cumsum matmul'.split(' '),
];
const READS_BYTES = ['segmentReduce', 'segmentVariance', 'segmentQuantile', 'histogram'];
const WITH_BOOL = `add sub mul div floorDiv mod atan2 minimum maximum where sum
  neg exp log sqrt floor relu sigmoid tanh sin cos abs round clip
  leakyRelu logSigmoid dropout cumsum norm`.split(/\s+/);

/** The dtypes of data that the manual promises for `op`. */
function dtypesOf(op) {
  if (op === 'pow') return ['float32'];
  if (MOVES.includes(op) || SEEDED.includes(op))
    return ['float32', ...DTYPES.filter((dtype) => dtype !== 'float32')];
  if (op === 'cast') return [...CAST_RESULTS, 'int8', 'uint8'];
  if (READS_NARROW.includes(op)) {
    return [...NUMBERS, 'float16', 'int8', 'uint8', ...(op === 'dequantize' ? [] : ['bool'])];
  }
  if (READS_BYTES.includes(op)) return [...NUMBERS, 'bool', 'int8', 'uint8'];
  if ([...COMPARISONS, 'isNaN'].includes(op))
    return [...NUMBERS, 'bool', 'int64', 'uint64', 'float64'];
  return WITH_BOOL.includes(op) ? [...NUMBERS, 'bool'] : NUMBERS;
}

/** Together, int32 and uint32 promote to int64, except in a comparison, an angle or a true quotient. */
function staysNarrow(call) {
  if ([...COMPARISONS, 'atan2'].includes(call.op) || (call.op === 'div' && !call.args[2]?.rounding))
    return true;
  if (call.args.at(-1)?.dtype && !call.args.at(-1).data) return true;
  const data = tensorsOf(call).filter(({ role }) => role === 'data');
  const has = (dtype) => data.some(({ plain }) => plain.dtype === dtype);
  return !(has('int32') && has('uint32'));
}

/** Narrow data is read, but the result must be of a dtype that kernels compute in. */
function givesWide(call) {
  const { op, args } = call;
  if (op === 'cast') return CAST_RESULTS.includes(args[1]);
  const isQuantised = args[0]?.codes !== undefined;
  const dtypes = tensorsOf(call).flatMap(({ role, plain }) => (role === 'data' ? plain.dtype : []));
  if (isQuantised && dtypes.some((dtype) => !dtypesOf('dequantize').includes(dtype))) return false;
  if (!READS_NARROW.includes(op) && !READS_BYTES.includes(op)) return true;
  const floats = op === 'gatherDot' || FUSED.includes(op) ? ['float32', 'float16'] : ['float32'];
  const results = [...NUMBERS, ...floats];
  const { outputs } = referenceOutcome(call);
  const given = outputs ? [outputs[0].dtype] : [...dtypes, args.at(-1).dtype ?? 'float32'];
  return given.every((dtype) => results.includes(dtype));
}

/** The `Device` for calls of `op`, or of a variant of one, with their indices on the device `indices`. */
export function webgpuDevice(name, indices = 'wasm') {
  const [op] = name.split(' ');
  return {
    dtypes: dtypesOf(op),
    // WGSL allows exp and log a larger error than wasm's have.
    slack: 8,
    supports: (call) => GPU_OPS.includes(op) && staysNarrow(call) && givesWide(call),
    place: (tensor, role) => tensor.to(role === 'data' ? 'webgpu' : indices),
    read: (tensor) => tensor.read(),
  };
}
