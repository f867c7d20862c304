// Runs a call, `{ op, args }` with plain tensors among its arguments, on the library. Like the case
// runner and the properties, this needs neither Jest nor Node, so that it also runs in a browser.

import { DTYPES } from '../reference/dtypes.js';
import { isPlainTensor, outputsIn } from '../reference/plain.js';

/**
 * @typedef {object} Device
 * @property {string[]} dtypes The dtypes of data that it computes on.
 * @property {string[]} [indexDtypes] The dtypes of indices; all integers by default.
 * @property {boolean} [finiteOnly] Whether to keep NaN, infinities and -0 out of arithmetic.
 * @property {number} [slack] A factor on the float tolerances.
 * @property {(call: {op: string, args: unknown[]}) => boolean} [supports] Leaves calls out.
 * @property {(tensor: object, role: 'data' | 'index') => Promise<object>} place Puts a wasm tensor
 *   where the op should find it. The caller frees both tensors.
 * @property {(tensor: object) => Promise<ArrayLike<number | bigint>>} read
 */

/** @type {Device} */
export const wasmDevice = {
  dtypes: DTYPES,
  place: async (tensor) => tensor,
  read: (tensor) => tensor.read(),
};

/** Where each op takes indices: argument positions, and names of options. */
const INDEX_SLOTS = {
  gather: [1],
  gatherNd: [1],
  gatherElements: [1],
  gatherGrad: [1],
  scatterNd: [0],
  scatter: [1],
  scatterNdUpdate: [1],
  scatterElements: [1],
  scatterInPlace: [1],
  segmentReduce: [1],
  segmentSoftmax: [1],
  segmentArgmax: [1],
  segmentVariance: [1],
  segmentQuantile: [1],
  bincount: [0],
  repeat: [1],
  gatherReduce: [1, 2],
  gatherDot: [1, 3],
  embeddingBag: [1, 'offsets'],
  nearest: ['among', 'exclude', 'ids', 'offsets'],
  within: ['among', 'exclude', 'ids', 'offsets'],
};

/** `args` with `replace(plainTensor, slot)` for each tensor; a slot is a position or option name. */
export function mapTensors(args, replace) {
  const visit = (value, slot) => {
    if (isPlainTensor(value)) return replace(value, slot);
    if (Array.isArray(value)) return value.map((item) => visit(item, slot));
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, key)]));
  };
  return args.map(visit);
}

/** The tensors of a call, each as `{ plain, slot, role }`. */
export function tensorsOf({ op, args }) {
  const found = [];
  mapTensors(args, (plain, slot) =>
    found.push({ plain, slot, role: INDEX_SLOTS[op]?.includes(slot) ? 'index' : 'data' }),
  );
  return found;
}

export function canRun(device, call) {
  const fits = ({ plain, role, slot }) =>
    (slot === 'mask' && plain.dtype === 'bool') ||
    (role === 'data' ? device.dtypes : (device.indexDtypes ?? DTYPES)).includes(plain.dtype);
  const fitsTarget = call.op !== 'cast' || device.dtypes.includes(call.args[1]);
  return tensorsOf(call).every(fits) && fitsTarget && (device.supports?.(call) ?? true);
}

export const toTensor = (strew, { dtype, shape, data }) =>
  strew.tensor(dtype === 'bool' ? data.map(Boolean) : data, { dtype, shape });

/** Gives `use` a workbench whose tensors are all freed afterwards, and checks that none leaked. */
export async function withBench(strew, device, use) {
  const before = strew.memory().tensors;
  const owned = [];
  const own = (result) => {
    owned.push(...outputsIn(result));
    return result;
  };
  const place = async (plain, role = 'data') =>
    own(await device.place(own(toTensor(strew, plain)), role));
  const bench = {
    own,
    place,
    /** Maps each plain tensor of `call` to a tensor on the device. */
    async placeAll(call) {
      const placed = new Map();
      for (const { plain, role } of tensorsOf(call)) placed.set(plain, await place(plain, role));
      return placed;
    },
    async read(tensor) {
      const data = Array.from(await device.read(tensor));
      return { dtype: tensor.dtype, shape: [...tensor.shape], data };
    },
  };
  try {
    await use(bench);
  } finally {
    for (const tensor of owned) tensor.dispose();
  }
  const leaked = strew.memory().tensors - before;
  if (leaked > 0) throw new Error(`${leaked} tensors leaked`);
}

/** Calls the op on placed tensors, and gives its outputs as plain tensors, or its error. */
export async function outcomeOf(strew, bench, { op, args }, placed) {
  try {
    const given = mapTensors(args, (plain) => placed.get(plain));
    const result = strew[op](...given);
    const outputs = [];
    for (const tensor of op === 'scatterInPlace' ? [given[0]] : outputsIn(bench.own(result))) {
      outputs.push(await bench.read(tensor));
    }
    return { outputs };
  } catch (error) {
    if (!(error instanceof strew.StrewError)) throw error;
    return { error };
  }
}

/** The gradients of `sum(op(...args) * weight)` with respect to the plain tensors `variables`. */
export async function gradientsOf(strew, bench, { op, args }, placed, variables, weights) {
  const factors = [];
  for (const weight of weights) factors.push(await bench.place(weight));
  const loss = (...watched) => {
    const given = mapTensors(args, (t) => watched[variables.indexOf(t)] ?? placed.get(t));
    return outputsIn(strew[op](...given))
      .slice(0, factors.length)
      .map((output, i) => strew.sum(strew.mul(output, factors[i])))
      .reduce((a, b) => strew.add(a, b));
  };
  const gradients = [];
  for (const tensor of bench.own(strew.grad(loss)(...variables.map((t) => placed.get(t))))) {
    gradients.push(await bench.read(tensor));
  }
  return gradients;
}
