// The argument types that ops share.
import type { DType, ForeignTensor, Scalar, TensorData, TypedArray } from '../dtypes.js';
import type { Tensor } from '../tensor.js';

export type { TensorData };

/** A tensor, or anything that `tensor()` can copy. */
export type TensorLike = Tensor | TensorData;

/**
 * An object whose members are all tensors. Unlike `Record`, this accepts a type that is declared as
 * an interface.
 */
export type NamedTensors<Names> = { readonly [Name in keyof Names]: TensorLike };

/** Sizes: numbers, an integer tensor, or a list that mixes numbers and one-element tensors. */
export type ShapeLike =
  readonly (number | bigint | Tensor | ForeignTensor)[] | TypedArray | Tensor | ForeignTensor;

/**
 * What happens to an index `i` outside `0 <= i < n`:
 * - `error`: it is an error
 * - `fromEnd`: `-n <= i < 0` counts from the end; any other is an error
 * - `clamp`: `-n <= i < 0` counts from the end; any other moves to the nearest valid index
 * - `edge`: a negative index becomes 0, and one past the end becomes the last
 * - `skip`: gathers give their `fill`, and scatters and bags ignore the entry
 */
export type Bounds = 'error' | 'fromEnd' | 'clamp' | 'edge' | 'skip';

/** How values that meet in one place combine. With `replace` the last wins, as a whole slice. */
export type Reduce = 'replace' | 'sum' | 'prod' | 'min' | 'max' | 'mean';

/** Options of every op that takes indices. */
export interface BoundsOptions {
  /** The default is `'error'`. */
  bounds?: Bounds | undefined;
}

/** Options of every op that looks a result up for each index. */
export interface LookupOptions extends BoundsOptions {
  /** What a skipped index gives, under `bounds: 'skip'`. The default is 0. */
  fill?: Scalar | undefined;
}

/** Options of every op that combines values at indices. */
export interface CombineOptions extends BoundsOptions {
  /**
   * `false` allows floats to be added in any order. By default, every call gives exactly the same
   * result.
   */
  deterministic?: boolean | undefined;
}

/** The option of ops that summarise entries by group. */
export interface MaskOptions {
  /**
   * One value for each id, or for each point. An entry where it is false is left out, whatever its
   * id or value.
   */
  mask?: TensorLike | undefined;
}

/** The option of ops that add up. */
export interface AccumulateOptions<Named extends DType = DType> {
  /**
   * What to accumulate in, and to give. Integer totals wrap in it; without it, one that does not fit
   * is an error.
   */
  dtype?: Named | undefined;
}

/** The option of ops that work along one axis. */
export interface AxisOptions {
  /** A negative axis counts from the end. */
  axis?: number | undefined;
}
