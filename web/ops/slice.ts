import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';
import type { ShapeLike } from './types.js';

/**
 * The elements from `begin` up to, but not including, `end`. As in NumPy, a negative position
 * counts from the end, a position past the end stops there, and an axis with no entry is kept
 * whole.
 */
export const slice: Unary<'kept', [begin: ShapeLike, end?: ShapeLike]> = (x, begin, end = []) =>
  call(ops.slice, [x], undefined, { begin, end });
