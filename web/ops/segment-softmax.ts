import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';
import type { CombineOptions, TensorLike } from './types.js';

/** The stable softmax over the rows of each segment, for each column. Skipped rows give 0. */
export const segmentSoftmax: Unary<
  'fractional',
  [ids: TensorLike, count: number, options?: CombineOptions]
> = (values, ids, count, options) => call(ops.segmentSoftmax, [values, ids], options, { count });
