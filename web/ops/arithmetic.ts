// Element-wise ops of two operands, with NumPy broadcasting.

import { call } from '../runtime/call.js';
import { scope } from '../runtime/lifetime.js';
import { isBeyondFloat16 } from '../runtime/plain-numbers.js';
import { type OpSchema, ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import { cast } from './cast.js';
import type { Binary } from './signatures.js';
import type { TensorLike } from './types.js';

const isFloat16 = (x: TensorLike): boolean => (x as Partial<Tensor> | null)?.dtype === 'float16';

/**
 * Calls an arithmetic op. A lone number normally takes the other operand's dtype, but as float16 the
 * divisor in `div(half, 100_000)` would be infinite. Such a call works in float32, and rounds once.
 */
function calculate(op: OpSchema, x: TensorLike, y: TensorLike, options?: DivOptions): Tensor {
  const widens = (isBeyondFloat16(y) && isFloat16(x)) || (isBeyondFloat16(x) && isFloat16(y));
  if (!widens) return call(op, [x, y], options);
  return scope(() => {
    const operands = [x, y].map((each) => (isFloat16(each) ? cast(each, 'float32') : each));
    return cast(call(op, operands, options), 'float16');
  });
}

/** `x + y`. Integers wrap, and adding bools is OR. */
export const add: Binary<'kept'> = (x, y) => calculate(ops.add, x, y);

/** `x - y`. Integers wrap. */
export const sub: Binary<'kept'> = (x, y) => calculate(ops.sub, x, y);

/** `x * y`. Integers wrap, and multiplying bools is AND. */
export const mul: Binary<'kept'> = (x, y) => calculate(ops.mul, x, y);

/** Options of {@link div}. */
export interface DivOptions {
  /** `'trunc'` rounds towards zero. Integers then keep their dtype, and a zero divisor is an error. */
  rounding?: 'trunc' | undefined;
}

/** `x / y`. Integers give their true quotient as `float32`, or as `float64` if either has 64 bits. */
export const div: Binary<'quotient', [options?: DivOptions]> = (x, y, options) =>
  calculate(ops.div, x, y, options);

/** `x / y` rounded down, like `//` in NumPy. An integer divisor of zero is an error. */
export const floorDiv: Binary<'kept'> = (x, y) => calculate(ops.floorDiv, x, y);

/**
 * What {@link floorDiv} leaves over. As in NumPy, and unlike `%` in JavaScript, it has the sign of
 * `y`. An integer divisor of zero is an error.
 */
export const mod: Binary<'kept'> = (x, y) => calculate(ops.mod, x, y);

/** The angle of the point with the coordinates `y` and `x`, in that order, from -π to π. */
export const atan2: Binary<'angle'> = (y, x) => calculate(ops.atan2, y, x);

/** `x` to the power of `y`. Integers wrap, and their negative powers are an error. */
export const pow: Binary<'kept'> = (x, y) => calculate(ops.pow, x, y);

/** The smaller of each pair; NaN if either is. */
export const minimum: Binary<'kept'> = (x, y) => call(ops.minimum, [x, y]);

/** The larger of each pair; NaN if either is. */
export const maximum: Binary<'kept'> = (x, y) => call(ops.maximum, [x, y]);
