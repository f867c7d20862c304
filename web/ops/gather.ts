import { StrewError } from '../errors.js';
import { toAttrs } from '../runtime/attrs.js';
import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import { decode } from './dequantize.js';
import type { Lookup, Unary } from './signatures.js';
import { isQuantised, type TableLike } from './tables.js';
import type { AxisOptions, LookupOptions, TensorLike } from './types.js';

/** Options of {@link gatherNd}. */
export interface GatherNdOptions extends LookupOptions {
  /** How many leading axes `x` and `indices` share; each batch has its own indices. */
  batchDims?: number | undefined;
}

/** Options of {@link gather}. */
export interface GatherOptions extends GatherNdOptions, AxisOptions {}

/** Options of {@link gatherElements}. */
export interface GatherElementsOptions extends LookupOptions, AxisOptions {}

/**
 * The slices of `x` at `indices` along `axis`, by default the first. The result has the shape
 * `x[:axis] + indices[batchDims:] + x[axis + 1:]`. A quantised table gives its rows in float32.
 */
export const gather: Lookup<[indices: TensorLike, options?: GatherOptions]> = (
  x: TableLike,
  indices: TensorLike,
  options?: GatherOptions,
) => {
  if (!isQuantised(x)) return call(ops.gather, [x, indices], options);
  const { axis, batchDims, bounds } = toAttrs('gather', ops.gather, options);
  if ((axis && axis !== -2) || batchDims) {
    throw new StrewError(
      'argument',
      'gather: a quantised table takes only axis 0, and no batchDims',
    );
  }
  // `decode` reads undefined indices as every row. Passing null makes missing indices an error.
  return decode('gather', x, { indices: indices ?? null, bounds, fill: options?.fill });
};

/** The slices of `x` at the coordinates that the last axis of `indices` holds. */
export const gatherNd: Unary<'kept', [indices: TensorLike, options?: GatherNdOptions]> = (
  x,
  indices,
  options,
) => call(ops.gatherNd, [x, indices], options);

/**
 * One element of `x` for each index: the index gives its position along `axis`, by default the
 * first, and the index's own position gives the rest. The result has the shape of `indices`.
 */
export const gatherElements: Unary<
  'kept',
  [indices: TensorLike, options?: GatherElementsOptions]
> = (x, indices, options) => call(ops.gatherElements, [x, indices], options);
