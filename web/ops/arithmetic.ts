// Element-wise ops of two and three operands, with NumPy broadcasting, and `cast`.
import type { DType } from '../dtypes.js';
import { Op } from '../runtime/op.js';
import type { GradientRule } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import { broadcastTo } from './fill.js';
import { neg } from './functions.js';
import { sumTo } from './reduce.js';
import type { ShapeLike, TensorLike } from './types.js';

type Derivative = (dy: Tensor, a: Tensor, b: Tensor, result: Tensor) => Tensor;

/** An op whose partials have the result's shape, and are then summed to each operand's. */
function binary(name: string, forA?: Derivative, forB?: Derivative): Op {
  const rule: GradientRule | undefined =
    forA &&
    forB &&
    (({ dy, y, inputs: [a, b] }) => [
      () => sumTo(forA(dy, a, b, y), a.dims),
      () => sumTo(forB(dy, a, b, y), b.dims),
    ]);
  return new Op(name, ['operand', 'operand'], rule);
}

/** All of `dy` where `own` wins, half where it ties, and none where it is `beaten`. */
function winnersShare(dy: Tensor, own: Tensor, other: Tensor, beaten: Tensor): Tensor {
  return where(beaten, 0, where(equal(own, other), mul(dy, 0.5), dy));
}

const addOp = binary(
  'add',
  (dy) => dy,
  (dy) => dy,
);
const subOp = binary(
  'sub',
  (dy) => dy,
  (dy) => neg(dy),
);
const mulOp = binary(
  'mul',
  (dy, _, b) => mul(dy, b),
  (dy, a) => mul(dy, a),
);
const divOp = binary(
  'div',
  (dy, _, b) => div(dy, b),
  (dy, _, b, y) => neg(div(mul(dy, y), b)),
);
const minimumOp = binary(
  'minimum',
  (dy, a, b) => winnersShare(dy, a, b, greater(a, b)),
  (dy, a, b) => winnersShare(dy, b, a, greater(b, a)),
);
const maximumOp = binary(
  'maximum',
  (dy, a, b) => winnersShare(dy, a, b, less(a, b)),
  (dy, a, b) => winnersShare(dy, b, a, less(b, a)),
);
const lessOp = binary('less');
const greaterOp = binary('greater');
const equalOp = binary('equal');

const addGradOp = new Op('addGrad', ['data'], ({ dys, inputs: [dy] }) => [
  () =>
    dys.flatMap((part) => (part ? [broadcastTo(part, dy.dims)] : [])).reduce((a, b) => add(a, b)),
]);

const whereOp: Op = new Op(
  'where',
  ['data', 'operand', 'operand'],
  ({ dy, inputs: [condition, x, y] }) => [
    undefined,
    () => sumTo(where(condition, dy, 0), x.dims),
    () => sumTo(where(condition, 0, dy), y.dims),
  ],
);

// The tape casts every gradient to its input's dtype.
const castOp = new Op('cast', ['data'], ({ dy }) => [() => dy]);

/** `x + y`. Integers wrap, and adding bools is OR. */
export function add(x: TensorLike, y: TensorLike): Tensor {
  return addOp.call([x, y]);
}

/** `x - y`. Integers wrap. */
export function sub(x: TensorLike, y: TensorLike): Tensor {
  return subOp.call([x, y]);
}

/** `x * y`. Integers wrap, and multiplying bools is AND. */
export function mul(x: TensorLike, y: TensorLike): Tensor {
  return mulOp.call([x, y]);
}

/** `x / y`. Integer division truncates, and by zero it is an error. */
export function div(x: TensorLike, y: TensorLike): Tensor {
  return divOp.call([x, y]);
}

/** The smaller of each pair; NaN if either is. */
export function minimum(x: TensorLike, y: TensorLike): Tensor {
  return minimumOp.call([x, y]);
}

/** The larger of each pair; NaN if either is. */
export function maximum(x: TensorLike, y: TensorLike): Tensor {
  return maximumOp.call([x, y]);
}

/** `x < y`, as bool. */
export function less(x: TensorLike, y: TensorLike): Tensor {
  return lessOp.call([x, y]);
}

/** `x > y`, as bool. */
export function greater(x: TensorLike, y: TensorLike): Tensor {
  return greaterOp.call([x, y]);
}

/** `x == y`, as bool. */
export function equal(x: TensorLike, y: TensorLike): Tensor {
  return equalOp.call([x, y]);
}

/**
 * The gradients of {@link add}: `dy` summed over each operand's broadcast axes, in that operand's
 * shape. Where there are no such axes, nothing is copied. Floats only.
 */
export function addGrad(dy: TensorLike, xShape: ShapeLike, yShape: ShapeLike): [Tensor, Tensor] {
  return addGradOp.callForAll([dy], undefined, { xShape, yShape }) as [Tensor, Tensor];
}

/** `x` where `condition` is true (not zero), else `y`. All three broadcast. */
export function where(condition: TensorLike, x: TensorLike, y: TensorLike): Tensor {
  return whereOp.call([condition, x, y]);
}

/** `x` as `dtype`. Float to integer truncates and saturates, with 0 for NaN; integers wrap. */
export function cast(x: TensorLike, dtype: DType): Tensor {
  return castOp.call([x], undefined, { dtype });
}
