// Element-wise functions of one operand.
import { Op } from '../runtime/op.js';
import type { Tensor } from '../tensor.js';
import { div, greater, mul, sub, where } from './arithmetic.js';
import type { TensorLike } from './types.js';

function unary(name: string, derivative: (dy: Tensor, x: Tensor, y: Tensor) => Tensor): Op {
  return new Op(name, ['data'], ({ dy, y, inputs: [x] }) => [() => derivative(dy, x, y)]);
}

const negOp = unary('neg', (dy) => neg(dy));
const expOp = unary('exp', (dy, _, y) => mul(dy, y));
const logOp = unary('log', (dy, x) => div(dy, x));
const sqrtOp = unary('sqrt', (dy, _, y) => div(dy, mul(y, 2)));
const floorOp = new Op('floor', ['data']);
const reluOp = unary('relu', (dy, x) => where(greater(x, 0), dy, 0));
const sigmoidOp = unary('sigmoid', (dy, _, y) => mul(dy, mul(y, sub(1, y))));
const tanhOp = unary('tanh', (dy, _, y) => mul(dy, sub(1, mul(y, y))));

/** `-x`. Integers wrap. */
export function neg(x: TensorLike): Tensor {
  return negOp.call([x]);
}

/** e to the power of `x`. Integers give float32. */
export function exp(x: TensorLike): Tensor {
  return expOp.call([x]);
}

/** The natural logarithm. Integers give float32. */
export function log(x: TensorLike): Tensor {
  return logOp.call([x]);
}

/** The square root. Integers give float32. */
export function sqrt(x: TensorLike): Tensor {
  return sqrtOp.call([x]);
}

/** The largest integer that is not above `x`, in the dtype of `x`. */
export function floor(x: TensorLike): Tensor {
  return floorOp.call([x]);
}

/** `maximum(x, 0)`, with a gradient of 0 at 0. */
export function relu(x: TensorLike): Tensor {
  return reluOp.call([x]);
}

/** `1 / (1 + exp(-x))`. Integers give float32. */
export function sigmoid(x: TensorLike): Tensor {
  return sigmoidOp.call([x]);
}

/** The hyperbolic tangent. Integers give float32. */
export function tanh(x: TensorLike): Tensor {
  return tanhOp.call([x]);
}
