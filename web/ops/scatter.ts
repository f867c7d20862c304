// Scatters into an existing tensor: the inverses of the three gathers.

import type { DType } from '../dtypes.js';
import type { DTypeOf } from '../known-dtypes.js';
import { toAttrs } from '../runtime/attrs.js';
import { applyInPlace, call } from '../runtime/call.js';
import { badArgument } from '../runtime/options.js';
import { ops } from '../runtime/schema.js';
import { requireInit } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { replaceRows } from './replace-rows.js';
import type { Result, Unary } from './signatures.js';
import { isQuantised, type QuantisedTable, type TableLike } from './tables.js';
import type { AxisOptions, CombineOptions, Reduce, TensorLike } from './types.js';

/** Options of {@link scatterNdUpdate}. */
export interface ScatterNdUpdateOptions extends CombineOptions {
  /** The default is `'replace'`. */
  reduce?: Reduce | undefined;
  /** Whether the old value of an addressed cell takes part in the reduction; by default it does. */
  includeSelf?: boolean | undefined;
}

/** Options of {@link scatter}, {@link scatterElements} and {@link scatterInPlace}. */
export interface ScatterOptions extends ScatterNdUpdateOptions, AxisOptions {}

/** A copy of `x` with `updates` written or reduced into its slices at `indices` along `axis`. */
export const scatter: Unary<
  'kept',
  [indices: TensorLike, updates: TensorLike, options?: ScatterOptions]
> = (x, indices, updates, options) => call(ops.scatter, [x, indices, updates], options);

/** The inverse of `gatherNd`: {@link scatter} at the coordinates in the last axis of `indices`. */
export const scatterNdUpdate: Unary<
  'kept',
  [indices: TensorLike, updates: TensorLike, options?: ScatterNdUpdateOptions]
> = (x, indices, updates, options) => call(ops.scatterNdUpdate, [x, indices, updates], options);

/** The inverse of `gatherElements`: {@link scatter} of one element for each index. */
export const scatterElements: Unary<
  'kept',
  [indices: TensorLike, updates: TensorLike, options?: ScatterOptions]
> = (x, indices, updates, options) => call(ops.scatterElements, [x, indices, updates], options);

/**
 * Replaces rows of a quantised table, with those of another or with numbers, which it quantises. If
 * it fails, `x` is unchanged. Returns `x`.
 */
export function scatterInPlace(
  x: QuantisedTable,
  indices: TensorLike,
  updates: TableLike,
  options?: ScatterOptions,
): QuantisedTable;
/**
 * {@link scatter} into `x` itself, in time proportional to the number of updates. If it fails, `x`
 * is unchanged. No other tensor sees the change, because shared storage is copied first. Returns
 * `x`.
 */
export function scatterInPlace<
  X extends TensorLike,
  _Y extends TensorLike,
  _Named extends DType = never,
>(
  x: X & Tensor,
  indices: TensorLike,
  updates: TensorLike,
  options?: ScatterOptions,
): Result<'kept', DTypeOf<X>>;
export function scatterInPlace(
  x: Tensor | QuantisedTable,
  indices: TensorLike,
  updates: TableLike,
  options?: ScatterOptions,
): Tensor | QuantisedTable {
  const name = 'scatterInPlace';
  requireInit(name);
  if (isQuantised(x)) {
    replaceRows(x, indices, updates, options);
    return x;
  }
  if (!(x instanceof Tensor)) throw badArgument(name, 'x', x, 'a tensor');
  const attrs = toAttrs(name, ops.scatter, options);
  applyInPlace(
    name,
    ops.scatter,
    [x, indices, updates],
    attrs,
    'use scatter on what depends on an argument of grad',
  );
  return x;
}
