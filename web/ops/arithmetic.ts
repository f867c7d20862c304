// Element-wise ops of two operands, with NumPy broadcasting.

import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { TensorLike } from './types.js';

/** `x + y`. Integers wrap, and adding bools is OR. */
export function add(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.add, [x, y]);
}

/** `x - y`. Integers wrap. */
export function sub(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.sub, [x, y]);
}

/** `x * y`. Integers wrap, and multiplying bools is AND. */
export function mul(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.mul, [x, y]);
}

/** Options of {@link div}. */
export interface DivOptions {
  /** `'trunc'` rounds towards zero. Integers then keep their dtype, and a zero divisor is an error. */
  rounding?: 'trunc' | undefined;
}

/** `x / y`. Integers give their true quotient as `float32`, or as `float64` if either has 64 bits. */
export function div(x: TensorLike, y: TensorLike, options?: DivOptions): Tensor {
  return call(ops.div, [x, y], options);
}

/** `x / y` rounded down, like `//` in NumPy. An integer divisor of zero is an error. */
export function floorDiv(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.floorDiv, [x, y]);
}

/** `x` to the power of `y`. Integers wrap, and their negative powers are an error. */
export function pow(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.pow, [x, y]);
}

/** The smaller of each pair; NaN if either is. */
export function minimum(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.minimum, [x, y]);
}

/** The larger of each pair; NaN if either is. */
export function maximum(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.maximum, [x, y]);
}
