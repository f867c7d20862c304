import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';
import type { TensorLike } from './types.js';

/** Repeats row `i` of `x` `counts[i]` times. A single number is the count for every row. */
export const repeat: Unary<'kept', [counts: TensorLike]> = (x, counts) =>
  call(ops.repeat, [x, counts]);
