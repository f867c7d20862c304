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

/** The sum. Floats are added in a tree, so long sums stay accurate; bools are counted in int32. */
export function sum(x: TensorLike, options?: ReduceOptions & AccumulateOptions): Tensor {
  return call(ops.sum, [x], options);
}

/** The mean of a float tensor, or of any under a float `dtype`. */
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
