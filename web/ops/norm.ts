import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';
import type { AxisOptions } from './types.js';

/** Options of {@link norm}. */
export interface NormOptions extends AxisOptions {
  /** Whether the axis stays, with size 1. */
  keepDims?: boolean | undefined;
}

/**
 * The Euclidean length along an axis, by default the last. No square overflows, and the gradient at
 * 0 is 0. Integers give float32.
 */
export const norm: Unary<'fractional', [options?: NormOptions]> = (x, options) =>
  call(ops.norm, [x], options);
