// Helpers for gradient rules. Each one makes its result on the device of its input, so a rule never
// needs to know which device it runs on.
import type { DType } from '../dtypes.js';
import { mul } from '../ops/arithmetic.js';
import { broadcastTo } from '../ops/broadcast-to.js';
import { cast } from '../ops/cast.js';
import { withShape } from '../ops/reshape.js';
import { where } from '../ops/where.js';
import { apply } from '../runtime/call.js';
import { type Attrs, type OpSchema, ops } from '../runtime/schema.js';
import type { GradientRule, GradientRules } from '../runtime/tape.js';
import { isSameShape } from '../shapes.js';
import type { Tensor } from '../tensor.js';

/**
 * The chain rule's product. `dy` is the cotangent: the gradient that flows back into an op. Where it
 * is 0 nothing flows, so the result is 0 even if `x` is infinite or NaN.
 */
export function gradMul(dy: Tensor, x: Tensor): Tensor {
  return apply(ops.gradMul, [dy, x]);
}

/** `dy / x`, and 0 where `dy` is 0, as in {@link gradMul}. */
export function gradDiv(dy: Tensor, x: Tensor): Tensor {
  return apply(ops.gradDiv, [dy, x]);
}

/**
 * For a minimum or maximum that `count` elements tie for: the function that splits `dy` equally
 * among those where `isTied` is true. A NaN result ties with nothing, and passes NaN to them all.
 */
export function splitAmongTies(dy: Tensor, count: Tensor): (isTied: Tensor) => Tensor {
  const each = gradDiv(dy, count);
  const ofLosers = where(count, 0, mul(each, 0));
  return (isTied) => where(isTied, each, ofLosers);
}

export function fullLike(x: Tensor, fill: number, shape = x.dims, dtype: DType = x.dtype): Tensor {
  return apply(ops.fullLike, [x], { fill, shape, dtype });
}

/** Int32 in the shape of `x`, counting up from 0 in row-major order. */
export function positions(x: Tensor): Tensor {
  return apply(ops.positions, [x]);
}

/** `x` as `dtype`. Unlike `cast`, it returns `x` itself if there is nothing to convert. */
export function asDType(x: Tensor, dtype: DType): Tensor {
  return x.dtype === dtype ? x : cast(x, dtype);
}

/** Converts float16 to float32, and returns any other tensor as it is. */
export function widened(x: Tensor): Tensor {
  return x.dtype === 'float16' ? cast(x, 'float32') : x;
}

/** Whether a float32 copy of `table` would cost far more than the work on `part` does. */
export function isMuchLarger(table: Tensor, part: Tensor): boolean {
  return table.size > 4 * part.size;
}

/** `y`, the result of `op(x)`. If that was rounded to float16, it is computed again in float32. */
export function unrounded(y: Tensor, x: Tensor, op: (x: Tensor) => Tensor): Tensor {
  return y.dtype === 'float16' ? op(widened(x)) : y;
}

/** `x` broadcast to the shape of `whole`. It may return `x` itself. */
export function spread(x: Tensor, whole: Tensor): Tensor {
  return isSameShape(x.dims, whole.dims) ? x : broadcastTo(x, whole.dims);
}

/**
 * The reverse of broadcasting from `shape`: sums over the broadcast axes. It may return `x` itself.
 */
export function sumTo(x: Tensor, shape: readonly number[]): Tensor {
  const lead = x.dims.length - shape.length;
  const axes = x.dims.flatMap((size, axis) => (size === shape[axis - lead] ? [] : [axis]));
  return axes.length === 0 ? x : withShape(apply(ops.sum, [x], { axes }), shape);
}

/** Appends axes of size 1 to `values`, so that each value broadcasts over one row of `rows`. */
export function perRow(values: Tensor, rows: Tensor): Tensor {
  return withShape(values, [...values.dims, ...rows.dims.slice(values.dims.length).fill(1)]);
}

/** Ids, and their bounds, under which the entries that `mask` leaves out are skipped. */
export function keptIds(
  ids: Tensor,
  mask: Tensor | undefined,
  { count = 0, bounds }: Attrs,
): { ids: Tensor; bounds: Attrs['bounds'] } {
  if (mask === undefined) return { ids, bounds };
  return { ids: apply(ops.pickRows, [ids, mask], { xShape: [count], bounds }), bounds: 'skip' };
}

/** A `fill` is a constant, so it has no part in a gradient. */
export function withoutFill({ fill: _, fillRemainder: __, ...attrs }: Attrs): Attrs {
  return attrs;
}

/**
 * The rules of two ops that are each other's gradient: `pick` selects elements, and `put` adds
 * elements into zeros at the same places.
 */
export function adjointRules(pick: OpSchema, put: OpSchema): GradientRules {
  const forPick: GradientRule = ({ dy, inputs: [x, ...indices], attrs }) => [
    () => apply(put, [dy, ...indices], { ...withoutFill(attrs), xShape: x.dims }),
  ];
  const forPut: GradientRule = ({
    dy,
    inputs: [, ...indices],
    attrs: { xShape: _, deterministic: __, ...addressing },
  }) => [() => apply(pick, [dy, ...indices], addressing)];
  return { [pick.name]: forPick, [put.name]: forPut };
}
