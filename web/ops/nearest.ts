import { callForAll } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor, TensorOf } from '../tensor.js';
import { type TableLike, unpack } from './tables.js';
import type { TensorLike } from './types.js';

/** The dot product or the cosine, greatest first; or the Euclidean distance, least first. */
export type Metric = 'dot' | 'cosine' | 'l2';

/** Options of {@link nearest}. */
export interface NearestOptions {
  /** The default is `'dot'`. */
  metric?: Metric | undefined;
  /** One value for each row. Rows where it is false, or 0, are passed over. */
  mask?: TensorLike | undefined;
}

/**
 * The `k` rows of `table` that are nearest to a query `[d]`, or to each of `[q, d]`, by exact search:
 * their scores and int32 positions, best first. A row or query with a NaN matches nothing, and a place
 * that no row fills has index -1. The scores are float32, or float64 for a table of float64 or of
 * integers of 32 bits or more.
 */
export function nearest(
  table: TableLike,
  queries: TensorLike,
  k: number,
  options?: NearestOptions,
): { values: TensorOf<'float32' | 'float64'>; indices: TensorOf<'int32'> } {
  const [rows, all] = unpack('nearest', table, options);
  const [values, indices] = callForAll(ops.nearest, [rows, queries], all, { k }) as [
    Tensor,
    Tensor,
  ];
  return { values, indices };
}
