// Gradients of reductions over axes, and of softmax.
import { add, div, mul, sub } from '../ops/arithmetic.js';
import { broadcastTo } from '../ops/broadcast-to.js';
import { cast } from '../ops/cast.js';
import { equal } from '../ops/comparisons.js';
import { exp } from '../ops/functions.js';
import { sum } from '../ops/reductions.js';
import { withShape } from '../ops/reshape.js';
import type { Backward, GradientRule, GradientRules } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';

/** `reduced` with its reduced axes back in place, so that it broadcasts against the input. */
function realigned(reduced: Tensor, { inputs: [x], attrs: { axes } }: Backward): Tensor {
  const rank = x.dims.length;
  const isReduced = (axis: number): boolean =>
    !axes || axes.includes(axis) || axes.includes(axis - rank);
  return withShape(
    reduced,
    x.dims.map((size, axis) => (isReduced(axis) ? 1 : size)),
  );
}

const shareAmongTies: GradientRule = (backward) => [
  () => {
    const { dy, y, inputs, attrs } = backward;
    // Float16 cannot count past 2048.
    const wide = dy.dtype === 'float16' ? 'float32' : dy.dtype;
    const ties = cast(equal(inputs[0], realigned(y, backward)), wide);
    return mul(ties, div(realigned(dy, backward), sum(ties, { axes: attrs.axes, keepDims: true })));
  },
];

export const reductionRules: GradientRules = {
  sum: (backward) => [() => broadcastTo(realigned(backward.dy, backward), backward.inputs[0].dims)],
  mean: (backward) => [
    () => {
      const [dy, x] = [backward.dy, backward.inputs[0]];
      const wide = dy.dtype === 'float16' ? cast(dy, 'float32') : dy;
      return broadcastTo(realigned(div(wide, x.size / dy.size), backward), x.dims);
    },
  ],
  max: shareAmongTies,
  min: shareAmongTies,
  addGrad: ({ dys, inputs: [dy] }) => [
    () =>
      dys.flatMap((part) => (part ? [broadcastTo(part, dy.dims)] : [])).reduce((a, b) => add(a, b)),
  ],
  softmax: ({ dy, y, attrs: { axis = -1 } }) => [
    () => mul(y, sub(dy, sum(mul(dy, y), { axes: axis, keepDims: true }))),
  ],
  logSoftmax: ({ dy, y, attrs: { axis = -1 } }) => [
    () => sub(dy, mul(exp(y), sum(dy, { axes: axis, keepDims: true }))),
  ],
};
