// In every order NaN is the greatest value, -0 equals 0, and ties keep the lower index first.

import type { DTypeOf } from '../known-dtypes.js';
import { call, callForAll } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor, TensorOf } from '../tensor.js';
import type { Unary } from './signatures.js';
import type { AxisOptions, TensorLike } from './types.js';

/** Options of {@link sort} and {@link argsort}. */
export interface SortOptions extends AxisOptions {
  /** The default is `false`. */
  descending?: boolean | undefined;
}

/** Options of {@link topk}. */
export interface TopkOptions extends AxisOptions {
  /** `false` takes the least values. The default is `true`. */
  largest?: boolean | undefined;
}

/** `x` sorted along `axis`, by default the last. The sort is stable, and NaN is the greatest value. */
export const sort: Unary<'kept', [options?: SortOptions]> = (x, options) =>
  call(ops.sort, [x], options);

/** The int32 positions along `axis` from which {@link sort} takes its values. */
export function argsort(x: TensorLike, options?: SortOptions): TensorOf<'int32'> {
  return call(ops.argsort, [x], options);
}

/**
 * The `k` largest values along `axis`, by default the last, and their int32 positions, best first.
 * NaN is the greatest value, and ties keep the lower position first.
 */
export function topk<X extends TensorLike>(
  x: X,
  k: number,
  options?: TopkOptions,
): { values: TensorOf<DTypeOf<X>>; indices: TensorOf<'int32'> } {
  const [values, indices] = callForAll(ops.topk, [x], options, { k }) as [Tensor, Tensor];
  return { values, indices };
}
