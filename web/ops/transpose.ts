import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';
import type { ShapeLike } from './types.js';

/** `x` with axis `perm[i]` as its axis `i`. By default the axes are reversed. */
export const transpose: Unary<'kept', [perm?: ShapeLike]> = (x, perm) =>
  call(ops.transpose, [x], undefined, perm === undefined ? undefined : { perm });
