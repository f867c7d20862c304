// Gathers, and the scatters into zeros that are their gradients.
import { toIntegers } from '../runtime/attrs.js';
import { scope } from '../runtime/lifetime.js';
import { Op } from '../runtime/op.js';
import { allocate } from '../runtime/raw.js';
import type { Tensor } from '../tensor.js';
import { adjointPair } from './adjoint.js';
import { fullLike } from './fill.js';
import { scatterElements } from './scatter.js';
import type {
  AxisOptions,
  Bounds,
  BoundsOptions,
  CombineOptions,
  ShapeLike,
  TensorLike,
} from './types.js';

/** Options of {@link gatherNd}. */
export interface GatherNdOptions extends BoundsOptions {
  /** How many leading axes `x` and `indices` share; each batch has its own indices. */
  batchDims?: number | undefined;
}

/** Options of {@link gather}. */
export interface GatherOptions extends GatherNdOptions, AxisOptions {}

/** Options of {@link gatherGrad}. */
export interface GatherGradOptions extends GatherOptions, CombineOptions {}

/** Options of {@link gatherElements}. */
export interface GatherElementsOptions extends BoundsOptions, AxisOptions {}

/** @internal */
const gathers = adjointPair('gather', ['data', 'indices']);
export const gatherOp: Op = gathers[0];
const gatherGradOp = gathers[1];
export const gatherNdOp: Op = adjointPair('gatherNd', ['data', 'indices'])[0];

const scatterNdOp = new Op('scatterNd', ['indices', 'data'], ({ dy, inputs: [indices], attrs }) => [
  undefined,
  () => gatherNd(dy, indices, { bounds: attrs.bounds as Bounds }),
]);

/** @internal */
export const gatherElementsOp: Op = new Op(
  'gatherElements',
  ['data', 'indices'],
  ({ dy, inputs: [x, indices], attrs }) => [
    () => scatterElements(fullLike(x, 0), indices, dy, { ...(attrs as object), reduce: 'sum' }),
  ],
);

/**
 * The slices of `x` at `indices` along `axis`, by default the first. The result has the shape
 * `x[:axis] + indices[batchDims:] + x[axis + 1:]`.
 */
export function gather(x: TensorLike, indices: TensorLike, options?: GatherOptions): Tensor {
  return gatherOp.call([x, indices], options);
}

/** The gradient of {@link gather}: zeros of `xShape` with `dy` added at `indices`. */
export function gatherGrad(
  dy: TensorLike,
  indices: TensorLike,
  xShape: ShapeLike,
  options?: GatherGradOptions,
): Tensor {
  return gatherGradOp.call([dy, indices], options, { xShape });
}

/** The slices of `x` at the coordinates that the last axis of `indices` holds. */
export function gatherNd(x: TensorLike, indices: TensorLike, options?: GatherNdOptions): Tensor {
  return gatherNdOp.call([x, indices], options);
}

const isEmptyList = (value: unknown): boolean => (value as unknown[] | undefined)?.length === 0;

/** Zeros of `shape` with `updates` added at the coordinates in the last axis of `indices`. */
export function scatterNd(
  indices: TensorLike,
  updates: TensorLike,
  shape: ShapeLike,
  options?: CombineOptions,
): Tensor {
  // An empty list of points cannot show how many coordinates each has.
  if (Array.isArray(indices) && isEmptyList(indices) && isEmptyList(updates)) {
    const { length } = toIntegers('scatterNd', 'shape', shape);
    const points = () => allocate('scatterNd', 'int32', [0, length]);
    return scope(() => scatterNd(points(), updates, shape, options));
  }
  return scatterNdOp.call([indices, updates], options, { shape });
}

/**
 * One element of `x` for each index: the index gives its position along `axis`, by default the
 * first, and the index's own position gives the rest. The result has the shape of `indices`.
 */
export function gatherElements(
  x: TensorLike,
  indices: TensorLike,
  options?: GatherElementsOptions,
): Tensor {
  return gatherElementsOp.call([x, indices], options);
}
