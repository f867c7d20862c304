// What the rest of the library must know of `compile`. While a compiled function runs, ops are
// recorded instead of run, and their results get values later. web/graph does the recording; it is
// only described here, so that a page which never compiles does not download it.
import type { Inputs, Tensor } from '../tensor.js';
import type { Flat } from './flatten.js';
import type { Attrs, OpSchema } from './schema.js';

export interface OpenTrace {
  /** The op's deferred results, or undefined if the op cannot be recorded and must run now. */
  record(label: string, op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[] | undefined;
  /** Records an op that changes its first inputs, or returns false if it must run now. */
  recordInPlace(label: string, op: OpSchema, inputs: Inputs, attrs: Attrs): boolean;
  /** A deferred tensor for a lone plain number, which its dtype can hold. */
  deferNumber(number: Flat): Tensor;
}

/** At most one trace is open: a compiled function that another one calls joins its caller's trace. */
export const tracing: { open: OpenTrace | undefined } = { open: undefined };

/** Runs `body` with `trace` open, or with none. */
export function withTrace<T>(trace: OpenTrace | undefined, body: () => T): T {
  const outer = tracing.open;
  tracing.open = trace;
  try {
    return body();
  } finally {
    tracing.open = outer;
  }
}

/**
 * The plain array that `value` stands for, if it is such an argument of a compiled function. A plain
 * array has no dtype of its own, so each op must convert it as it would have converted the array.
 */
export function plainOf(value: Tensor): Flat | undefined {
  const flat = value.standsFor;
  return flat === undefined || flat.isTyped || value.life.disposed ? undefined : flat;
}
