// The signatures that ops share. Each carries the dtypes of the arguments into the result's type.
// Its member `~method`, which exists only for the compiler, is the same signature as a method.
//
// They have the same three type parameters, even where some go unused. Otherwise TypeScript would
// refuse to call a union of ops, as in `(isTotal ? sum : max)(x)`.
import type { DType } from '../dtypes.js';
import type { CommonType, DTypeOf, NamedOr, ResultTypes, Rule } from '../known-dtypes.js';
import type { TensorOf } from '../tensor.js';
import type { QuantisedTable, TableLike } from './tables.js';
import type { AccumulateOptions, TensorLike } from './types.js';

/** The tensor that an op gives: by the option `dtype`, or else by a rule for operands of `Type`. */
export type Result<By extends Rule, Type extends DType, Named extends DType = never> = TensorOf<
  NamedOr<Named, ResultTypes<Type>[By]>
>;

/** An op whose result's dtype follows from that of its first argument. */
export interface Unary<By extends Rule, Rest extends unknown[] = []> {
  <X extends TensorLike, _Y extends TensorLike, _Named extends DType = never>(
    x: X,
    ...rest: Rest
  ): Result<By, DTypeOf<X>>;
  '~method'?: <X>(this: X, ...rest: Rest) => Result<By, DTypeOf<X>>;
}

/** An op of two operands, which promote. */
export interface Binary<By extends Rule, Rest extends unknown[] = []> {
  <X extends TensorLike, Y extends TensorLike, _Named extends DType = never>(
    x: X,
    y: Y,
    ...rest: Rest
  ): Result<By, CommonType<X, Y>>;
  '~method'?: <X, Y extends TensorLike>(
    this: X,
    y: Y,
    ...rest: Rest
  ) => Result<By, CommonType<X, Y>>;
}

/** The arguments `Middle`, and then options that may name a dtype. */
type Naming<Named extends DType, Options, Middle extends unknown[]> = [
  ...Middle,
  options?: Options & AccumulateOptions<Named>,
];

/** A {@link Unary} op that adds up, and so takes the option `dtype`. */
export interface Total<By extends Rule, Options, Middle extends unknown[] = []> {
  <X extends TensorLike, _Y extends TensorLike, Named extends DType = never>(
    x: X,
    ...rest: Naming<Named, Options, Middle>
  ): Result<By, DTypeOf<X>, Named>;
  '~method'?: <X, Named extends DType = never>(
    this: X,
    ...rest: Naming<Named, Options, Middle>
  ) => Result<By, DTypeOf<X>, Named>;
}

/** A {@link Binary} op that adds up. */
export interface Product {
  <X extends TensorLike, Y extends TensorLike, Named extends DType = never>(
    a: X,
    b: Y,
    options?: AccumulateOptions<Named>,
  ): Result<'sum', CommonType<X, Y>, Named>;
  '~method'?: <X, Y extends TensorLike, Named extends DType = never>(
    this: X,
    b: Y,
    options?: AccumulateOptions<Named>,
  ) => Result<'sum', CommonType<X, Y>, Named>;
}

/** An op that picks rows of a table. A quantised one gives float32. */
export interface Lookup<Rest extends unknown[]> {
  (x: QuantisedTable<TensorLike>, ...rest: Rest): TensorOf<'float32'>;
  <X extends TensorLike, _Y extends TensorLike, _Named extends DType = never>(
    x: X | QuantisedTable<TensorLike>,
    ...rest: Rest
  ): Result<'kept', DTypeOf<X>>;
  '~method'?: <X>(this: X, ...rest: Rest) => Result<'kept', DTypeOf<X>>;
}

/** An op that reduces rows of a table, each times its weight. */
export type WeightedTotal<Options, Middle extends unknown[]> = <
  X extends TableLike,
  Y extends TableLike = X,
  Named extends DType = never,
>(
  x: X,
  ...rest: Naming<Named, Options & { weights?: Y | undefined }, Middle>
) => Result<'reduced', DTypeOf<X> | CommonType<X, Y>, Named>;
