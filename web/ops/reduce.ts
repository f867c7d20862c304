// Reductions over axes, and softmax.
import { Op } from '../runtime/op.js';
import type { Backward, GradientRule } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import { cast, div, equal, mul, sub } from './arithmetic.js';
import { broadcastTo } from './fill.js';
import { exp } from './functions.js';
import { withShape } from './reshape.js';
import type { AxisOptions, TensorLike } from './types.js';

/** Options of `sum`, `mean`, `max` and `min`. */
export interface ReduceOptions {
  /** The axes to reduce: absent means all of them, `[]` none. */
  axes?: number | readonly number[] | undefined;
  /** Whether reduced axes stay, with size 1. */
  keepDims?: boolean | undefined;
}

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

const sumOp: Op = new Op('sum', ['data'], (backward) => [
  () => broadcastTo(realigned(backward.dy, backward), backward.inputs[0].dims),
]);
const meanOp = new Op('mean', ['data'], (backward) => [
  () => {
    const {
      dy,
      inputs: [x],
    } = backward;
    const wide = dy.dtype === 'float16' ? cast(dy, 'float32') : dy;
    return broadcastTo(realigned(div(wide, x.size / dy.size), backward), x.dims);
  },
]);
const maxOp = new Op('max', ['data'], shareAmongTies);
const minOp = new Op('min', ['data'], shareAmongTies);
const argmaxOp = new Op('argmax', ['data']);

const softmaxOp = new Op('softmax', ['data'], ({ dy, y, attrs: { axis = -1 } }) => [
  () => mul(y, sub(dy, sum(mul(dy, y), { axes: axis, keepDims: true }))),
]);
const logSoftmaxOp = new Op('logSoftmax', ['data'], ({ dy, y, attrs: { axis = -1 } }) => [
  () => sub(dy, mul(exp(y), sum(dy, { axes: axis, keepDims: true }))),
]);

/** The sum. Floats are added in a tree, so long sums stay accurate; bools are counted in int32. */
export function sum(x: TensorLike, options?: ReduceOptions): Tensor {
  return sumOp.call([x], options);
}

/** The mean of a float tensor. */
export function mean(x: TensorLike, options?: ReduceOptions): Tensor {
  return meanOp.call([x], options);
}

/** The largest value; NaN if any is. */
export function max(x: TensorLike, options?: ReduceOptions): Tensor {
  return maxOp.call([x], options);
}

/** The smallest value; NaN if any is. */
export function min(x: TensorLike, options?: ReduceOptions): Tensor {
  return minOp.call([x], options);
}

/** The int32 position of the first largest value (or first NaN) along `axis`, by default the last. */
export function argmax(x: TensorLike, options?: AxisOptions): Tensor {
  return argmaxOp.call([x], options);
}

/** The stable softmax along `axis`, by default the last. */
export function softmax(x: TensorLike, options?: AxisOptions): Tensor {
  return softmaxOp.call([x], options);
}

/** The logarithm of {@link softmax}, without its underflow. */
export function logSoftmax(x: TensorLike, options?: AxisOptions): Tensor {
  return logSoftmaxOp.call([x], options);
}

/** @internal Undoes a broadcast from `shape`. It may return `x` itself. */
export function sumTo(x: Tensor, shape: readonly number[]): Tensor {
  const lead = x.dims.length - shape.length;
  const axes = x.dims.flatMap((size, axis) => (size === shape[axis - lead] ? [] : [axis]));
  return axes.length === 0 ? x : withShape(sumOp.apply([x], { axes }), shape);
}
