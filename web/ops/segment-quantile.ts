import type { DTypeOf } from '../known-dtypes.js';
import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Result } from './signatures.js';
import type { BoundsOptions, MaskOptions, TensorLike } from './types.js';

/** Options of {@link segmentQuantile}. */
export interface SegmentQuantileOptions extends BoundsOptions, MaskOptions {}

/**
 * NumPy's `quantile` of the rows of `values` in each of `count` segments, column by column, in the
 * dtype of their mean. `q` is a number from 0 to 1, or a list of them, which adds a last axis. The
 * result is NaN for a segment that is empty or has a NaN.
 */
export function segmentQuantile<Values extends TensorLike>(
  values: Values,
  ids: TensorLike,
  count: number,
  q: TensorLike,
  options?: SegmentQuantileOptions,
): Result<'mean', DTypeOf<Values>> {
  return call(ops.segmentQuantile, [values, ids, q], options, { count });
}
