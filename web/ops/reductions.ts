// Reductions over axes.

import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { AccumulateOptions, TensorLike } from './types.js';

/** Options of `sum`, `mean`, `max` and `min`. */
export interface ReduceOptions {
  /** The axes to reduce: absent means all of them, `[]` none. */
  axes?: number | readonly number[] | undefined;
  /** Whether reduced axes stay, with size 1. */
  keepDims?: boolean | undefined;
}

/**
 * The sum. Floats are added in a tree, so long sums stay accurate. Bools and narrow integers give
 * int32, and an integer sum that does not fit is an error, unless `dtype` is given.
 */
export function sum(x: TensorLike, options?: ReduceOptions & AccumulateOptions): Tensor {
  return call(ops.sum, [x], options);
}

/** The mean. That of integers is float32, or float64 if they have 64 bits. */
export function mean(x: TensorLike, options?: ReduceOptions & AccumulateOptions): Tensor {
  return call(ops.mean, [x], options);
}

/** The largest value; NaN if any is. */
export function max(x: TensorLike, options?: ReduceOptions): Tensor {
  return call(ops.max, [x], options);
}

/** The smallest value; NaN if any is. */
export function min(x: TensorLike, options?: ReduceOptions): Tensor {
  return call(ops.min, [x], options);
}
