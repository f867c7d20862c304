import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { WeightedTotal } from './signatures.js';
import { unpack } from './tables.js';
import type { AccumulateOptions, CombineOptions, Reduce, TensorLike } from './types.js';

/** Options of {@link embeddingBag}. */
export interface EmbeddingBagOptions extends CombineOptions, AccumulateOptions {
  /**
   * The position in flat `ids` at which each bag starts. The first is 0, and none is less than the
   * one before.
   */
  offsets?: TensorLike | undefined;
  /** Whether `offsets` ends with the number of ids, and so has one entry more than there are bags. */
  includeLastOffset?: boolean | undefined;
  /** A row that is left out of sums, means and gradients. A negative one counts from the end. */
  paddingIndex?: number | undefined;
  /**
   * A factor for each id, in the shape of `ids`. Further axes, if any, match the leading axes of a
   * table row, as for a factor for each attention head.
   */
  weights?: TensorLike | undefined;
  /** The default is `'sum'`. */
  reduce?: Reduce | undefined;
}

/**
 * One row for each bag: the reduction of the table's rows at its ids. `ids` is `[bags, length]`,
 * or flat with `offsets`. An empty bag gives 0; pad with -1 under `bounds: 'skip'`.
 */
export const embeddingBag: WeightedTotal<EmbeddingBagOptions, [ids: TensorLike]> = (
  table,
  ids,
  options,
) => {
  const [rows, all] = unpack('embeddingBag', table, options);
  return call(ops.embeddingBag, [rows, ids], all);
};
