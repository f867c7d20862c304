// Gradients of element-wise ops. Here `dy` may be smaller than the result, as long as it broadcasts
// to it. Any factor that could be infinite or NaN is applied with gradMul or gradDiv, so that a
// `dy` of 0 always gives 0.

import { add, div, floorDiv, maximum, mul, pow, sub } from '../ops/arithmetic.js';
import { equal, greater, less } from '../ops/comparisons.js';
import { abs, cos, log, neg, sigmoid, sin, tanh } from '../ops/functions.js';
import { stopGradient } from '../ops/stop-gradient.js';
import { where } from '../ops/where.js';
import { apply } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { GradientRule, GradientRules } from '../runtime/tape.js';
import { isSameShape } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import { asDType, gradDiv, gradMul, spread, sumTo, unrounded, widened } from './tools.js';

type Derivative = (dy: Tensor, a: Tensor, b: Tensor, result: Tensor) => Tensor;

/**
 * An operand's gradient: `partial`, which broadcasts to the result `y`, summed over the axes along
 * which the operand was broadcast.
 */
function unbroadcast(operand: Tensor, partial: Tensor, y: Tensor): Tensor {
  if (isSameShape(operand.dims, y.dims)) return partial;
  return sumTo(spread(partial, y), operand.dims);
}

function binary(forA: Derivative, forB: Derivative): GradientRule {
  return ({ dy, y, inputs: [a, b] }) => [
    () => unbroadcast(a, forA(dy, a, b, y), y),
    () => unbroadcast(b, forB(dy, a, b, y), y),
  ];
}

function unary(derivative: (dy: Tensor, x: Tensor, y: Tensor) => Tensor): GradientRule {
  return ({ dy, y, inputs: [x] }) => [() => derivative(dy, x, y)];
}

/**
 * For `minimum` and `maximum`: all of `dy` where `own` wins, half where it ties, and 0 where it is
 * `beaten`.
 */
function winnersGradient(dy: Tensor, own: Tensor, other: Tensor, beaten: Tensor): Tensor {
  return where(beaten, 0, where(equal(own, other), mul(dy, 0.5), dy));
}

const productRule = binary(
  (dy, _, b) => gradMul(dy, b),
  (dy, a) => gradMul(dy, a),
);

const quotientRule = binary(
  (dy, _, b) => gradDiv(dy, b),
  (dy, _, b, y) => neg(gradDiv(gradMul(dy, y), b)),
);

/**
 * `dy * side / (side² + other²)`, the slope of an angle along `other`, and 0 at the origin. Both are
 * first divided by the longer, so that no square overflows or underflows.
 */
function angleGradient(dy: Tensor, side: Tensor, other: Tensor): Tensor {
  const [a, b] = [asDType(side, dy.dtype), asDType(other, dy.dtype)];
  const longer = stopGradient(maximum(abs(a), abs(b)));
  const scale = where(longer, longer, 1);
  const [u, v] = [div(a, scale), div(b, scale)];
  const squares = where(longer, add(mul(u, u), mul(v, v)), 1);
  return gradDiv(gradMul(dy, div(u, squares)), scale);
}

export const elementwiseRules: GradientRules = {
  add: binary(
    (dy) => dy,
    (dy) => dy,
  ),
  sub: binary(
    (dy) => dy,
    (dy) => neg(dy),
  ),
  mul: productRule,
  gradMul: productRule,
  gradDiv: quotientRule,
  // A truncated quotient is constant between its jumps.
  div: (backward) => (backward.attrs.rounding ? [] : quotientRule(backward)),
  mod: binary(
    (dy) => dy,
    (dy, a, b) => neg(gradMul(dy, floorDiv(asDType(a, dy.dtype), b))),
  ),
  atan2: binary(
    (dy, a, b) => angleGradient(dy, b, a),
    (dy, a, b) => neg(angleGradient(dy, a, b)),
  ),
  minimum: binary(
    (dy, a, b) => winnersGradient(dy, a, b, greater(a, b)),
    (dy, a, b) => winnersGradient(dy, b, a, greater(b, a)),
  ),
  maximum: binary(
    (dy, a, b) => winnersGradient(dy, a, b, less(a, b)),
    (dy, a, b) => winnersGradient(dy, b, a, less(b, a)),
  ),
  // The two `where` calls avoid 0 times infinity: in 0 * a^-1 where the exponent is 0, and in 0 *
  // log(0) where the base is 0.
  pow: binary(
    (dy, a, b) => {
      const exponent = asDType(b, dy.dtype);
      return gradMul(gradMul(dy, exponent), pow(a, where(equal(b, 0), 0, sub(exponent, 1))));
    },
    (dy, a, _, y) => gradMul(gradMul(dy, y), log(where(equal(a, 0), 1, asDType(a, dy.dtype)))),
  ),
  clip: ({ dy, y, inputs: [x, low, high] }) => {
    const isHigh = (): Tensor => greater(maximum(x, low), high);
    const unlessHigh = (partial: Tensor): Tensor => where(isHigh(), 0, partial);
    return [
      () => unbroadcast(x, unlessHigh(where(less(x, low), 0, dy)), y),
      () => unbroadcast(low, unlessHigh(where(less(x, low), dy, 0)), y),
      () => unbroadcast(high, where(isHigh(), dy, 0), y),
    ];
  },
  where: ({ dy, y, inputs: [condition, a, b] }) => [
    undefined,
    () => unbroadcast(a, where(condition, dy, 0), y),
    () => unbroadcast(b, where(condition, 0, dy), y),
  ],
  dropout: ({ dy, inputs: [, seed], attrs }) => [() => apply(ops.dropout, [dy, seed], attrs)],
  // GradientAccumulator casts every gradient to the dtype of its input.
  cast: unary((dy) => dy),
  neg: unary((dy) => neg(dy)),
  exp: unary((dy, _, y) => gradMul(dy, y)),
  log: unary((dy, x) => gradDiv(dy, x)),
  sqrt: unary((dy, _, y) => gradDiv(dy, mul(y, 2))),
  sin: unary((dy, x) => gradMul(dy, cos(widened(x)))),
  cos: unary((dy, x) => neg(gradMul(dy, sin(widened(x))))),
  relu: unary((dy, x) => where(greater(x, 0), dy, 0)),
  leakyRelu: ({ dy, inputs: [x], attrs: { slope = 0.01 } }) => [
    () => where(greater(x, 0), dy, mul(dy, slope)),
  ],
  abs: unary((dy, x) => where(less(x, 0), neg(dy), where(greater(x, 0), dy, 0))),
  sigmoid: unary((dy, x, rounded) => {
    const y = unrounded(rounded, x, sigmoid);
    return gradMul(dy, mul(y, sub(1, y)));
  }),
  logSigmoid: unary((dy, x) => gradMul(dy, sigmoid(neg(widened(x))))),
  tanh: unary((dy, x, rounded) => {
    const y = unrounded(rounded, x, tanh);
    return gradMul(dy, sub(1, mul(y, y)));
  }),
};
