import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { TensorOf } from '../tensor.js';
import type { BoundsOptions, TensorLike } from './types.js';

/**
 * For each of `count` segments and each column, the first row of `values` that holds the maximum
 * (or NaN), as int32; -1 for an empty segment.
 */
export function segmentArgmax(
  values: TensorLike,
  ids: TensorLike,
  count: number,
  options?: BoundsOptions,
): TensorOf<'int32'> {
  return call(ops.segmentArgmax, [values, ids], options, { count });
}
