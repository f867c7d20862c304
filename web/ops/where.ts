import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { TensorLike } from './types.js';

/** `x` where `condition` is true (not zero), else `y`. All three broadcast. */
export function where(condition: TensorLike, x: TensorLike, y: TensorLike): Tensor {
  return call(ops.where, [condition, x, y]);
}
