import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';

/**
 * `x` with a new axis of size 1, with no copy. `axis` is its position in the result, or a list of
 * several; a negative one counts from the end.
 */
export const expandDims: Unary<'kept', [axis: number | readonly number[]]> = (x, axis) =>
  call(ops.expandDims, [x], undefined, { axis });
