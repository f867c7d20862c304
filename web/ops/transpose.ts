import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { ShapeLike, TensorLike } from './types.js';

/** `x` with axis `perm[i]` as its axis `i`. By default the axes are reversed. */
export function transpose(x: TensorLike, perm?: ShapeLike): Tensor {
  return call(ops.transpose, [x], undefined, perm === undefined ? undefined : { perm });
}
