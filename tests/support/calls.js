import { reference } from '../reference/index.js';
import { outputsIn, Refusal } from '../reference/plain.js';
import { ARITHMETIC_CALLS } from './arithmetic-calls.js';
import { INDEXING_CALLS } from './indexing-calls.js';
import { COUNTING_OPS, ORDER_CALLS, SHAPE_FROM_VALUES_OPS } from './order-calls.js';
import { STATISTIC_CALLS } from './statistic-calls.js';
import { TABLE_CALLS, TABLE_VARIANTS } from './table-calls.js';
import { TRAINING_CALLS, TRAINING_OPS_WITHOUT_GRADIENT } from './training-calls.js';

const CALLS = {
  ...ORDER_CALLS,
  ...INDEXING_CALLS,
  ...ARITHMETIC_CALLS,
  ...TRAINING_CALLS,
  ...TABLE_CALLS,
  ...STATISTIC_CALLS,
};

export const INDEXING_OPS = Object.keys(INDEXING_CALLS);
export const OPS = Object.keys(CALLS);

const WASM_ONLY = [
  ...SHAPE_FROM_VALUES_OPS,
  'searchSorted',
  'segmentArgmax',
  'randomNormal',
  'quantize',
  'within',
];

/** Those that have WebGPU kernels. */
export const GPU_OPS = OPS.filter((op) => !WASM_ONLY.includes(op));

const WITHOUT_GRADIENT = [
  'less',
  'greater',
  'equal',
  'isNaN',
  'floorDiv',
  'argmax',
  'scatterInPlace',
  'quantize',
  ...COUNTING_OPS,
  ...TRAINING_OPS_WITHOUT_GRADIENT,
];
export const DIFFERENTIABLE_OPS = OPS.filter((op) => !WITHOUT_GRADIENT.includes(op));

/** A random call of `op`, or of a variant of one, as `{ op, args }`. */
export const drawCall = (name, draw) => ({
  op: name.split(' ')[0],
  args: (CALLS[name] ?? TABLE_VARIANTS[name])(draw),
});

/** What the reference makes of a call: `{ outputs }` or `{ error }`. */
export function referenceOutcome({ op, args }) {
  try {
    return { outputs: outputsIn(reference[op](...args)) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { error };
  }
}
