import { apply, call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { Unary } from './signatures.js';
import type { ShapeLike } from './types.js';

/** Options of {@link reshape}. */
export interface ReshapeOptions {
  /** Whether a 0 in `shape` means 0, rather than the size of the input's axis at that position. */
  allowZero?: boolean | undefined;
}

/**
 * The same elements under another shape, with no copy. One size may be -1, and is inferred; 0
 * copies the input's size unless `allowZero`.
 */
export const reshape: Unary<'kept', [shape: ShapeLike, options?: ReshapeOptions]> = (
  x,
  shape,
  options,
) => call(ops.reshape, [x], options, { shape });

/** @internal `reshape` for the library's own use, where a 0 in `shape` means an empty axis. */
export function withShape(x: Tensor, shape: readonly number[]): Tensor {
  return apply(ops.reshape, [x], { shape, allowZero: true });
}
