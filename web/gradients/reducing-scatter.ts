// The gradient of a reducing scatter, for every way of addressing it.
import type { DType } from '../dtypes.js';
import { div, maximum, mul } from '../ops/arithmetic.js';
import { cast } from '../ops/cast.js';
import { equal } from '../ops/comparisons.js';
import type { Reduce } from '../ops/types.js';
import { where } from '../ops/where.js';
import type { Tensor } from '../tensor.js';
import { fullLike, positions } from './tools.js';

export interface Scattered {
  /** What was scattered into; absent where rows start empty. */
  readonly x: Tensor | undefined;
  readonly updates: Tensor;
  readonly y: Tensor;
  readonly dy: Tensor;
  readonly reduce: Reduce;
  readonly includeSelf: boolean;
  /** From the shape of `y` to that of `updates`. */
  pick(table: Tensor): Tensor;
  /** From the shape of `updates` into `table`, whose values take part. */
  put(table: Tensor, values: Tensor, reduce: Reduce): Tensor;
}

/** The gradients of `x` and of `updates`. */
export function scatterGradients(scattered: Scattered): [() => Tensor, () => Tensor] {
  const { x, updates, y, dy, reduce, pick, put } = scattered;
  const self = scattered.includeSelf && reduce !== 'replace' ? x : undefined;
  // Float16 cannot count past 2048.
  const wide: DType = y.dtype === 'float16' ? 'float32' : y.dtype;
  const constant = (like: Tensor, value: number): Tensor => fullLike(like, value, like.dims, wide);
  /** For each cell, the sum of `measure` over everything that met there. */
  const total = (measure: (values: Tensor, isSelf: boolean) => Tensor): Tensor =>
    put(self ? measure(self, true) : constant(y, 0), measure(updates, false), 'sum');

  /** The gradient of `values`, which are `x` or `updates`; `near` brings a table to their shape. */
  let share: (values: Tensor, near: (table: Tensor) => Tensor) => Tensor = (_, near) => near(dy);
  if (reduce === 'replace') {
    share = () => {
      const order = positions(updates);
      const last = put(fullLike(y, -1, y.dims, 'int32'), order, 'replace');
      return where(equal(pick(last), order), pick(dy), 0);
    };
  } else if (reduce === 'mean') {
    const each = div(
      dy,
      maximum(
        total((values) => constant(values, 1)),
        1,
      ),
    );
    share = (_, near) => near(each);
  } else if (reduce === 'min' || reduce === 'max') {
    const ties = total((values, isSelf) => cast(equal(values, isSelf ? y : pick(y)), wide));
    const each = div(dy, ties);
    // A product rather than `where`, so that a NaN result passes NaN to all that met in it.
    share = (values, near) => mul(near(each), equal(values, near(y)));
  } else if (reduce === 'prod') {
    // Dividing the product by one factor fails at zero, so zeros are counted apart.
    const nonZero = (values: Tensor): Tensor => where(equal(values, 0), 1, cast(values, wide));
    const zeros = total((values) => cast(equal(values, 0), wide));
    const rest = mul(dy, put(self ? nonZero(self) : constant(y, 1), nonZero(updates), 'prod'));
    share = (values, near) => {
      const isOnlyZero = equal(near(zeros), cast(equal(values, 0), wide));
      // A skipped NaN would turn its 0 into NaN.
      const isLive = mul(isOnlyZero, near(fullLike(y, 1, y.dims, 'int32')));
      return where(isLive, div(near(rest), nonZero(values)), 0);
    };
  }

  const dx = (): Tensor => {
    if (self === undefined) return put(dy, fullLike(updates, 0), 'replace');
    if (reduce === 'sum' || reduce === 'mean') return share(self, (table) => table);
    // An untouched cell passes its gradient on even if it is NaN.
    const touched = put(constant(y, 0), constant(updates, 1), 'replace');
    return where(
      touched,
      share(self, (table) => table),
      dy,
    );
  };
  return [dx, () => share(updates, pick)];
}
