import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { ShapeLike, TensorLike } from './types.js';

/**
 * The elements from `begin` up to, but not including, `end`. As in NumPy, a negative position
 * counts from the end, a position past the end stops there, and an axis with no entry is kept
 * whole.
 */
export function slice(x: TensorLike, begin: ShapeLike, end: ShapeLike = []): Tensor {
  return call(ops.slice, [x], undefined, { begin, end });
}
