import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { TensorOf } from '../tensor.js';
import type { BoundsOptions, MaskOptions, TensorLike } from './types.js';

/** Options of {@link bincount}. */
export interface BincountOptions extends BoundsOptions, MaskOptions {}

/** How often each id from 0 to `count - 1` occurs in `ids`, of any shape, as int32. */
export function bincount(
  ids: TensorLike,
  count: number,
  options?: BincountOptions,
): TensorOf<'int32'> {
  return call(ops.bincount, [ids], options, { count });
}
