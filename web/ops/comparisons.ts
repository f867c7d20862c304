// Element-wise comparisons, with NumPy broadcasting. Integers are compared exactly with any dtype.

import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { TensorLike } from './types.js';

/** `x < y`, as bool. */
export function less(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.less, [x, y]);
}

/** `x > y`, as bool. */
export function greater(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.greater, [x, y]);
}

/** `x == y`, as bool. */
export function equal(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.equal, [x, y]);
}

/** `x != y`, as bool; true where either is NaN. */
export function notEqual(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.notEqual, [x, y]);
}

/** `x <= y`, as bool. */
export function lessEqual(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.lessEqual, [x, y]);
}

/** `x >= y`, as bool. */
export function greaterEqual(x: TensorLike, y: TensorLike): Tensor {
  return call(ops.greaterEqual, [x, y]);
}
