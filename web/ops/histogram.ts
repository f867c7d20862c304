import type { DType, Scalar } from '../dtypes.js';
import type { DTypeOf } from '../known-dtypes.js';
import { call } from '../runtime/call.js';
import { checkOptions } from '../runtime/options.js';
import { ops } from '../runtime/schema.js';
import type { Result } from './signatures.js';
import type { AccumulateOptions, Reduce, TensorLike } from './types.js';

/** Options of {@link histogram}. */
export interface HistogramOptions extends AccumulateOptions {
  /** The number of bins along each axis, or one number for all. */
  bins: number | readonly number[];
  /** A `[low, high]` for each axis, or one for all. */
  range: readonly number[] | readonly (readonly number[])[];
  /**
   * A weight for each point. The result then has the dtype that `segmentReduce` would give for
   * them. Without weights, it has int32 counts.
   */
  weights?: TensorLike | undefined;
  /** How the weights in a bin combine. The default is `'sum'`. */
  reduce?: Reduce | undefined;
  /** The value of a bin that holds no point; the default is 0. */
  fill?: Scalar | undefined;
}

/**
 * Bins `points`, `[n]` or `[n, d]` with `d` up to 4, with the edges of NumPy's `histogramdd`. The
 * last bin includes `high`. Points that are outside, or have a NaN, are dropped.
 */
export function histogram<Weights extends TensorLike = never, Named extends DType = never>(
  points: TensorLike,
  options: HistogramOptions & AccumulateOptions<Named> & { weights?: Weights | undefined },
): Result<[Weights] extends [never] ? 'index' : 'reduced', DTypeOf<Weights>, Named> {
  const op = ops.histogram;
  checkOptions(op.name, options, ['bins', 'range', ...op.optionalInputs, ...op.options]);
  const { bins, range, ...rest } = options ?? {};
  return call(op, [points], rest, { bins, range });
}
