import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { GatherOptions } from './gather.js';
import type { CombineOptions, ShapeLike, TensorLike } from './types.js';

/** Options of {@link gatherGrad}. */
export interface GatherGradOptions extends Omit<GatherOptions, 'fill'>, CombineOptions {}

/** The gradient of {@link gather}: zeros of `xShape` with `dy` added at `indices`. */
export function gatherGrad(
  dy: TensorLike,
  indices: TensorLike,
  xShape: ShapeLike,
  options?: GatherGradOptions,
): Tensor {
  return call(ops.gatherGrad, [dy, indices], options, { xShape });
}
