import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { TensorOf } from '../tensor.js';
import type { TensorLike } from './types.js';

/** Options of {@link searchSorted}. */
export interface SearchSortedOptions {
  /** Whether a value goes before those that equal it, which is the default, or after them. */
  side?: 'left' | 'right' | undefined;
}

/**
 * For each element of `x`, the int32 position in the vector `sorted` where it would go. It is an
 * error if `sorted` does not ascend.
 */
export function searchSorted(
  sorted: TensorLike,
  x: TensorLike,
  options?: SearchSortedOptions,
): TensorOf<'int32'> {
  return call(ops.searchSorted, [sorted, x], options);
}
