import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { CombineOptions, TensorLike } from './types.js';

/** The stable softmax over the rows of each segment, for each column. Skipped rows give 0. */
export function segmentSoftmax(
  values: TensorLike,
  ids: TensorLike,
  count: number,
  options?: CombineOptions,
): Tensor {
  return call(ops.segmentSoftmax, [values, ids], options, { count });
}
