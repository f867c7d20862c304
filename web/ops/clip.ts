import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { TensorLike } from './types.js';

/** `minimum(maximum(x, low), high)`. At a bound, all of the gradient goes to `x`. */
export function clip(x: TensorLike, low: TensorLike, high: TensorLike): Tensor {
  return call(ops.clip, [x, low, high]);
}
