import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { BoundsOptions, TensorLike } from './types.js';

/**
 * `sum(mul(gather(a, aIds), gather(b, bIds)), { axes: -1 })` without the gathered rows: a score for
 * each pair of ids, which broadcast against each other. A pair with either id skipped gives 0.
 */
export function gatherDot(
  a: TensorLike,
  aIds: TensorLike,
  b: TensorLike,
  bIds: TensorLike,
  options?: BoundsOptions,
): Tensor {
  return call(ops.gatherDot, [a, aIds, b, bIds], options);
}
