import type { CommonType } from '../known-dtypes.js';
import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { TensorOf } from '../tensor.js';
import type { TensorLike } from './types.js';

/** `x` where `condition` is true (not zero), else `y`. All three broadcast. */
export function where<X extends TensorLike, Y extends TensorLike>(
  condition: TensorLike,
  x: X,
  y: Y,
): TensorOf<CommonType<X, Y>> {
  return call(ops.where, [condition, x, y]);
}
