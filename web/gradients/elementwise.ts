// Gradients of element-wise ops.

import { div, mul, sub } from '../ops/arithmetic.js';
import { equal, greater, less } from '../ops/comparisons.js';
import { neg } from '../ops/functions.js';
import { where } from '../ops/where.js';
import type { GradientRule, GradientRules } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import { sumTo } from './tools.js';

type Derivative = (dy: Tensor, a: Tensor, b: Tensor, result: Tensor) => Tensor;

/** For an op whose partials have the result's shape, and are then summed to each operand's. */
function binary(forA: Derivative, forB: Derivative): GradientRule {
  return ({ dy, y, inputs: [a, b] }) => [
    () => sumTo(forA(dy, a, b, y), a.dims),
    () => sumTo(forB(dy, a, b, y), b.dims),
  ];
}

function unary(derivative: (dy: Tensor, x: Tensor, y: Tensor) => Tensor): GradientRule {
  return ({ dy, y, inputs: [x] }) => [() => derivative(dy, x, y)];
}

/** All of `dy` where `own` wins, half where it ties, and none where it is `beaten`. */
function winnersShare(dy: Tensor, own: Tensor, other: Tensor, beaten: Tensor): Tensor {
  return where(beaten, 0, where(equal(own, other), mul(dy, 0.5), dy));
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
  mul: binary(
    (dy, _, b) => mul(dy, b),
    (dy, a) => mul(dy, a),
  ),
  div: binary(
    (dy, _, b) => div(dy, b),
    (dy, _, b, y) => neg(div(mul(dy, y), b)),
  ),
  minimum: binary(
    (dy, a, b) => winnersShare(dy, a, b, greater(a, b)),
    (dy, a, b) => winnersShare(dy, b, a, greater(b, a)),
  ),
  maximum: binary(
    (dy, a, b) => winnersShare(dy, a, b, less(a, b)),
    (dy, a, b) => winnersShare(dy, b, a, less(b, a)),
  ),
  where: ({ dy, inputs: [condition, x, y] }) => [
    undefined,
    () => sumTo(where(condition, dy, 0), x.dims),
    () => sumTo(where(condition, 0, dy), y.dims),
  ],
  // The tape casts every gradient to its input's dtype.
  cast: unary((dy) => dy),
  neg: unary((dy) => neg(dy)),
  exp: unary((dy, _, y) => mul(dy, y)),
  log: unary((dy, x) => div(dy, x)),
  sqrt: unary((dy, _, y) => div(dy, mul(y, 2))),
  relu: unary((dy, x) => where(greater(x, 0), dy, 0)),
  sigmoid: unary((dy, _, y) => mul(dy, mul(y, sub(1, y)))),
  tanh: unary((dy, _, y) => mul(dy, sub(1, mul(y, y)))),
};
