import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';
import type { ShapeLike } from './types.js';

/** `x` repeated to fill `shape`, as NumPy broadcasts it. */
export const broadcastTo: Unary<'kept', [shape: ShapeLike]> = (x, shape) =>
  call(ops.broadcastTo, [x], undefined, { shape });
