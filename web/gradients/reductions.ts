// Gradients of reductions over axes, and of softmax, norm and normalize.
import { add, div, mul, sub } from '../ops/arithmetic.js';
import { equal, lessEqual } from '../ops/comparisons.js';
import { expandDims } from '../ops/expand-dims.js';
import { exp } from '../ops/functions.js';
import { sum } from '../ops/reductions.js';
import { withShape } from '../ops/reshape.js';
import { where } from '../ops/where.js';
import { apply } from '../runtime/call.js';
import { type OpSchema, ops } from '../runtime/schema.js';
import type { Backward, GradientRule, GradientRules } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import { gradDiv, gradMul, splitAmongTies, unrounded } from './tools.js';

/** Reshapes `reduced` as `keepDims` would have left it, so that it broadcasts against the input. */
function realigned(reduced: Tensor, { inputs: [x], attrs: { axes } }: Backward): Tensor {
  const rank = x.dims.length;
  const isReduced = (axis: number): boolean =>
    !axes || axes.includes(axis) || axes.includes(axis - rank);
  return withShape(
    reduced,
    x.dims.map((size, axis) => (isReduced(axis) ? 1 : size)),
  );
}

const extremeRule: GradientRule = (backward) => [
  () => {
    const { dy, y, inputs, attrs } = backward;
    const isTied = equal(inputs[0], realigned(y, backward));
    const count = sum(isTied, { axes: attrs.axes, keepDims: true, dtype: dy.dtype });
    return splitAmongTies(realigned(dy, backward), count)(isTied);
  },
];

/**
 * The rule of an op that works along one axis. `derivative` gets the op's result before any
 * rounding to float16, and a function that sums along that axis.
 */
function alongAxis(
  op: OpSchema,
  derivative: (backward: Backward, y: Tensor, total: (x: Tensor) => Tensor) => Tensor,
): GradientRule {
  return (backward) => [
    () => {
      const { y, inputs, attrs } = backward;
      return derivative(
        backward,
        unrounded(y, inputs[0], (x) => apply(op, [x], attrs)),
        (x) => sum(x, { axes: attrs.axis ?? -1, keepDims: true }),
      );
    },
  ];
}

export const reductionRules: GradientRules = {
  sum: (backward) => [() => realigned(backward.dy, backward)],
  mean: (backward) => [
    () => realigned(div(backward.dy, backward.inputs[0].size / backward.dy.size), backward),
  ],
  max: extremeRule,
  min: extremeRule,
  addGrad: ({ dys }) => [
    () => dys.filter((part) => part !== undefined).reduce((a, b) => add(a, b)),
  ],
  softmax: alongAxis(ops.softmax, ({ dy }, y, total) => gradMul(sub(dy, total(gradMul(dy, y))), y)),
  logSoftmax: alongAxis(ops.logSoftmax, ({ dy }, y, total) => sub(dy, gradMul(total(dy), exp(y)))),
  norm: ({ dy, y, inputs: [x], attrs }) => [
    () => {
      const { axis = -1, keepDims } = attrs;
      const withAxis = (reduced: Tensor): Tensor =>
        keepDims ? reduced : expandDims(reduced, axis);
      const length = withAxis(unrounded(y, x, (wide) => apply(ops.norm, [wide], attrs)));
      // Where the length is 0, so is every element, and dividing by infinity gives slopes of 0.
      return gradMul(withAxis(dy), div(x, where(length, length, Infinity)));
    },
  ],
  normalize: alongAxis(
    ops.normalize,
    ({ dy, inputs: [x], attrs: { epsilon = 1e-12 } }, y, total) => {
      // x · y is the length of x without squaring x, which could overflow. If x is shorter than
      // epsilon it is not the length, but is then below epsilon too.
      const length = total(mul(x, y));
      const least = Math.max(epsilon, y.dtype === 'float32' ? 2 ** -126 : 2 ** -1022);
      const isShort = lessEqual(length, least);
      return gradDiv(
        sub(dy, gradMul(where(isShort, 0, total(gradMul(dy, y))), y)),
        where(isShort, least, length),
      );
    },
  ),
};
