import type { DTypeOf } from '../known-dtypes.js';
import { toIntegers } from '../runtime/attrs.js';
import { call } from '../runtime/call.js';
import { scope } from '../runtime/lifetime.js';
import { allocate } from '../runtime/raw.js';
import { ops } from '../runtime/schema.js';
import type { TensorOf } from '../tensor.js';
import type { CombineOptions, ShapeLike, TensorLike } from './types.js';

const isEmptyList = (value: unknown): boolean => (value as unknown[] | undefined)?.length === 0;

/** Zeros of `shape` with `updates` added at the coordinates in the last axis of `indices`. */
export function scatterNd<Updates extends TensorLike>(
  indices: TensorLike,
  updates: Updates,
  shape: ShapeLike,
  options?: CombineOptions,
): TensorOf<DTypeOf<Updates>> {
  // An empty plain array has shape [0], which does not say how many coordinates a point has. It is
  // replaced by an empty tensor with one coordinate for each axis.
  if (Array.isArray(indices) && isEmptyList(indices) && isEmptyList(updates)) {
    const { length } = toIntegers('scatterNd', 'shape', shape);
    const points = () => allocate('scatterNd', 'int32', [0, length]);
    return scope(() => scatterNd(points(), updates, shape, options));
  }
  return call(ops.scatterNd, [indices, updates], options, { shape });
}
