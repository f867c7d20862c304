import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { TensorLike } from './types.js';

/** The same values, through which no gradient flows. Nothing is copied. */
export function stopGradient(x: TensorLike): Tensor {
  return call(ops.stopGradient, [x]);
}
