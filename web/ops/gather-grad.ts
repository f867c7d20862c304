import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { GatherOptions } from './gather.js';
import type { Unary } from './signatures.js';
import type { CombineOptions, ShapeLike, TensorLike } from './types.js';

/** Options of {@link gatherGrad}. */
export interface GatherGradOptions extends Omit<GatherOptions, 'fill'>, CombineOptions {}

/** The gradient of {@link gather}: zeros of `xShape` with `dy` added at `indices`. */
export const gatherGrad: Unary<
  'kept',
  [indices: TensorLike, xShape: ShapeLike, options?: GatherGradOptions]
> = (dy, indices, xShape, options) => call(ops.gatherGrad, [dy, indices], options, { xShape });
