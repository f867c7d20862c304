// Element-wise functions of one operand.

import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { TensorLike } from './types.js';

/** `-x`. Integers wrap. */
export function neg(x: TensorLike): Tensor {
  return call(ops.neg, [x]);
}

/** e to the power of `x`. Integers give float32. */
export function exp(x: TensorLike): Tensor {
  return call(ops.exp, [x]);
}

/** The natural logarithm. Integers give float32. */
export function log(x: TensorLike): Tensor {
  return call(ops.log, [x]);
}

/** The square root. Integers give float32. */
export function sqrt(x: TensorLike): Tensor {
  return call(ops.sqrt, [x]);
}

/** The largest integer that is not above `x`, in the dtype of `x`. */
export function floor(x: TensorLike): Tensor {
  return call(ops.floor, [x]);
}

/** `maximum(x, 0)`, with a gradient of 0 at 0. */
export function relu(x: TensorLike): Tensor {
  return call(ops.relu, [x]);
}

/** `1 / (1 + exp(-x))`. Integers give float32. */
export function sigmoid(x: TensorLike): Tensor {
  return call(ops.sigmoid, [x]);
}

/** The hyperbolic tangent. Integers give float32. */
export function tanh(x: TensorLike): Tensor {
  return call(ops.tanh, [x]);
}

/**
 * The absolute value, in the dtype of `x`. The most negative integer has no positive, and stays as
 * it is.
 */
export function abs(x: TensorLike): Tensor {
  return call(ops.abs, [x]);
}

/** The nearest integer, in the dtype of `x`. A value halfway between two goes to the even one. */
export function round(x: TensorLike): Tensor {
  return call(ops.round, [x]);
}

/** Options of {@link leakyRelu}. */
export interface LeakyReluOptions {
  /** The factor on values that are not above 0. The default is 0.01. */
  slope?: number | undefined;
}

/** `x` where it is above 0, and `x * slope` elsewhere. Integers give float32. */
export function leakyRelu(x: TensorLike, options?: LeakyReluOptions): Tensor {
  return call(ops.leakyRelu, [x], options);
}

/** `log(sigmoid(x))`, accurate however large or small `x` is. Integers give float32. */
export function logSigmoid(x: TensorLike): Tensor {
  return call(ops.logSigmoid, [x]);
}
