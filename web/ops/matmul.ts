import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { AccumulateOptions, TensorLike } from './types.js';

/** The matrix product over the last two axes. Leading axes broadcast; vectors follow NumPy. */
export function matmul(a: TensorLike, b: TensorLike, options?: AccumulateOptions): Tensor {
  return call(ops.matmul, [a, b], options);
}
