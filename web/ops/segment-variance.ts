import type { DTypeOf } from '../known-dtypes.js';
import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Result } from './signatures.js';
import type { BoundsOptions, MaskOptions, TensorLike } from './types.js';

/** Options of {@link segmentVariance}. */
export interface SegmentVarianceOptions extends BoundsOptions, MaskOptions {
  /**
   * What is subtracted from the number of values before dividing by it. The default is 1, for a
   * sample; 0 is for a whole population.
   */
  correction?: number | undefined;
}

/**
 * The variance of the rows of `values` in each of `count` segments, column by column, in the dtype
 * of their mean. It is NaN for a segment that is empty, or has no more rows than `correction`.
 */
export function segmentVariance<Values extends TensorLike>(
  values: Values,
  ids: TensorLike,
  count: number,
  options?: SegmentVarianceOptions,
): Result<'mean', DTypeOf<Values>> {
  return call(ops.segmentVariance, [values, ids], options, { count });
}
