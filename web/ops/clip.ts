import type { CommonType } from '../known-dtypes.js';
import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { TensorOf } from '../tensor.js';
import type { TensorLike } from './types.js';

type Clipped<X, Low, High> = TensorOf<CommonType<X, Low | High>>;

interface Clip {
  <X extends TensorLike, Low extends TensorLike, High extends TensorLike>(
    x: X,
    low: Low,
    high: High,
  ): Clipped<X, Low, High>;
  '~method'?: <X, Low extends TensorLike, High extends TensorLike>(
    this: X,
    low: Low,
    high: High,
  ) => Clipped<X, Low, High>;
}

/** `minimum(maximum(x, low), high)`. At a bound, all of the gradient goes to `x`. */
export const clip: Clip = (x, low, high) => call(ops.clip, [x, low, high]);
