import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { ShapeLike, TensorLike } from './types.js';

/** `x` repeated to fill `shape`, as NumPy broadcasts it. */
export function broadcastTo(x: TensorLike, shape: ShapeLike): Tensor {
  return call(ops.broadcastTo, [x], undefined, { shape });
}
