import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { SegmentReduceOptions } from './segment-reduce.js';
import type { WeightedTotal } from './signatures.js';
import { unpack } from './tables.js';
import type { TensorLike } from './types.js';

/** Options of {@link gatherReduce}. */
export interface GatherReduceOptions extends Omit<SegmentReduceOptions, 'mask'> {
  /** One factor for each edge, or for each of its heads: `[edges, heads]` for `[n, heads, d]`. */
  weights?: TensorLike | undefined;
}

/**
 * `segmentReduce(gather(x, from) * weights, to, count)` without the intermediate: one step of
 * message passing. An edge with either end skipped is ignored.
 */
export const gatherReduce: WeightedTotal<
  GatherReduceOptions,
  [from: TensorLike, to: TensorLike, count: number]
> = (x, from, to, count, options) => {
  const [rows, all] = unpack('gatherReduce', x, options);
  return call(ops.gatherReduce, [rows, from, to], all, { count });
};
