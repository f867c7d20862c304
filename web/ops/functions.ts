// Element-wise functions of one operand.

import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';

/** `-x`. Integers wrap. */
export const neg: Unary<'kept'> = (x) => call(ops.neg, [x]);

/** e to the power of `x`. Integers give float32. */
export const exp: Unary<'fractional'> = (x) => call(ops.exp, [x]);

/** The natural logarithm. Integers give float32. */
export const log: Unary<'fractional'> = (x) => call(ops.log, [x]);

/** The square root. Integers give float32. */
export const sqrt: Unary<'fractional'> = (x) => call(ops.sqrt, [x]);

/** The largest integer that is not above `x`, in the dtype of `x`. */
export const floor: Unary<'kept'> = (x) => call(ops.floor, [x]);

/** `maximum(x, 0)`, with a gradient of 0 at 0. */
export const relu: Unary<'kept'> = (x) => call(ops.relu, [x]);

/** `1 / (1 + exp(-x))`. Integers give float32. */
export const sigmoid: Unary<'fractional'> = (x) => call(ops.sigmoid, [x]);

/** The hyperbolic tangent. Integers give float32. */
export const tanh: Unary<'fractional'> = (x) => call(ops.tanh, [x]);

/** The sine of an angle in radians, however large. Integers give float32. */
export const sin: Unary<'fractional'> = (x) => call(ops.sin, [x]);

/** The cosine of an angle in radians, however large. Integers give float32. */
export const cos: Unary<'fractional'> = (x) => call(ops.cos, [x]);

/**
 * The absolute value, in the dtype of `x`. The most negative integer has no positive, and stays as
 * it is.
 */
export const abs: Unary<'kept'> = (x) => call(ops.abs, [x]);

/** The nearest integer, in the dtype of `x`. A value halfway between two goes to the even one. */
export const round: Unary<'kept'> = (x) => call(ops.round, [x]);

/** Options of {@link leakyRelu}. */
export interface LeakyReluOptions {
  /** The factor on values that are not above 0. The default is 0.01. */
  slope?: number | undefined;
}

/** `x` where it is above 0, and `x * slope` elsewhere. Integers give float32. */
export const leakyRelu: Unary<'fractional', [options?: LeakyReluOptions]> = (x, options) =>
  call(ops.leakyRelu, [x], options);

/** `log(sigmoid(x))`, accurate however large or small `x` is. Integers give float32. */
export const logSigmoid: Unary<'fractional'> = (x) => call(ops.logSigmoid, [x]);
