import type { Scalar } from '../dtypes.js';
import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Total } from './signatures.js';
import type {
  AccumulateOptions,
  CombineOptions,
  MaskOptions,
  Reduce,
  TensorLike,
} from './types.js';

/** Options of {@link segmentReduce}. */
export interface SegmentReduceOptions extends CombineOptions, AccumulateOptions, MaskOptions {
  /** The default is `'sum'`. */
  reduce?: Reduce | undefined;
  /** The value of a row that nothing reaches; the default is 0. */
  fill?: Scalar | undefined;
}

/** The rows of `values` reduced by `ids`, which need not be sorted, into `count` rows. */
export const segmentReduce: Total<
  'reduced',
  SegmentReduceOptions,
  [ids: TensorLike, count: number]
> = (values, ids, count, options) => call(ops.segmentReduce, [values, ids], options, { count });
