// Reductions over axes.

import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Total, Unary } from './signatures.js';

/** Options of `sum`, `mean`, `max` and `min`. */
export interface ReduceOptions {
  /** The axes to reduce: absent means all of them, `[]` none. */
  axes?: number | readonly number[] | undefined;
  /** Another name for `axes`. */
  axis?: number | readonly number[] | undefined;
  /** Whether reduced axes stay, with size 1. */
  keepDims?: boolean | undefined;
}

/**
 * The sum. Floats are added in a tree, so long sums stay accurate. Bools and narrow integers give
 * int32, and an integer sum that does not fit is an error, unless `dtype` is given.
 */
export const sum: Total<'sum', ReduceOptions> = (x, options) => call(ops.sum, [x], options);

/** The mean. That of integers is float32, or float64 if they have 64 bits. */
export const mean: Total<'mean', ReduceOptions> = (x, options) => call(ops.mean, [x], options);

/** The largest value; NaN if any is. */
export const max: Unary<'kept', [options?: ReduceOptions]> = (x, options) =>
  call(ops.max, [x], options);

/** The smallest value; NaN if any is. */
export const min: Unary<'kept', [options?: ReduceOptions]> = (x, options) =>
  call(ops.min, [x], options);
