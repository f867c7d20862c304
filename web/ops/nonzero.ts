import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { TensorOf } from '../tensor.js';
import type { TensorLike } from './types.js';

/** The int32 coordinates, `[n, rank]`, of the elements that are not 0, in row-major order. */
export function nonzero(x: TensorLike): TensorOf<'int32'> {
  return call(ops.nonzero, [x]);
}
