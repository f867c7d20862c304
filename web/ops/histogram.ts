import type { DType, Scalar } from '../dtypes.js';
import { StrewError } from '../errors.js';
import type { DTypeOf } from '../known-dtypes.js';
import { apply, call } from '../runtime/call.js';
import { toArgument } from '../runtime/convert.js';
import { scope } from '../runtime/lifetime.js';
import { checkOptions } from '../runtime/options.js';
import { ops } from '../runtime/schema.js';
import { requireInit } from '../runtime/wasm.js';
import { showShape } from '../shapes.js';
import { Tensor } from '../tensor.js';
import type { Result } from './signatures.js';
import type { AccumulateOptions, MaskOptions, Reduce, TensorLike } from './types.js';

interface CellOptions extends AccumulateOptions, MaskOptions {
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

/** Options of {@link histogram}, for bins of equal width. */
export interface HistogramOptions extends CellOptions {
  /** The number of bins along each axis, or one number for all. */
  bins: number | readonly number[];
  /** A `[low, high]` for each axis, or one for all. */
  range: readonly number[] | readonly (readonly number[])[];
  edges?: undefined;
}

/** Options of {@link histogram}, for bins of any widths. */
export interface HistogramEdgesOptions extends CellOptions {
  /** A list of ascending edges for each axis, or one list for all. They may be infinite. */
  edges: TensorLike | readonly TensorLike[];
  bins?: undefined;
  range?: undefined;
}

const op = ops.histogram;

/** The op takes the lists of all axes end to end, and tells them apart by `bins`. */
function joinEdges(lists: readonly unknown[]): { edges: Tensor; bins: number[] } {
  const parts = Array.from(lists, (list, axis) => {
    const name = `edges[${axis}]`;
    const part = list instanceof Tensor ? list : toArgument(op.name, name, list, 'setting');
    part.check(op.name, name);
    if (part.dims.length !== 1) {
      const problem = `${name} has shape ${showShape(part.dims)}, but must be a list of numbers`;
      throw new StrewError('shape', `${op.name}: ${problem}`);
    }
    return apply(ops.cast, [part], { dtype: 'float64' });
  });
  return { edges: apply(ops.concat, parts), bins: parts.map(({ size }) => Math.max(size - 1, 0)) };
}

/**
 * Bins `points`, `[n]` or `[n, d]` with `d` up to 4, as NumPy's `histogramdd` does. The last bin
 * includes its upper edge. Points that are outside, or have a NaN, are dropped.
 */
export function histogram<Weights extends TensorLike = never, Named extends DType = never>(
  points: TensorLike,
  options: (HistogramOptions | HistogramEdgesOptions) &
    AccumulateOptions<Named> & { weights?: Weights | undefined },
): Result<[Weights] extends [never] ? 'index' : 'reduced', DTypeOf<Weights>, Named> {
  requireInit(op.name);
  checkOptions(op.name, options, [...op.optionalInputs, ...op.options]);
  const { edges, bins, range } = options ?? {};
  if (edges === undefined) return call(op, [points], options);
  if (bins !== undefined || range !== undefined)
    throw new StrewError('argument', `${op.name}: it takes either bins and range, or edges`);
  const hasListPerAxis = Array.isArray(edges) && typeof edges[0] === 'object';
  if (!hasListPerAxis) return call(op, [points], options);
  return scope(() => call(op, [points], { ...options, ...joinEdges(edges) }));
}
