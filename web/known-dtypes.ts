// What the compiler can know of dtypes. Nothing here exists at run time. These types mirror the
// rules of src/core/dtype.cc and runtime/plain-numbers.ts, and tests/types checks them against the
// results of real calls. Where a dtype depends on values, the type is a union of the possible ones.
import type { ArrayOf, DType, Scalar, TypedArray } from './dtypes.js';

export type Float = 'float16' | 'float32' | 'float64';
type Big = 'int64' | 'uint64';
type Narrow = 'bool' | 'int8' | 'uint8' | 'int16' | 'uint16';
/** Plain numbers are float64 if one of them needs it. */
type PlainFloat = 'float32' | 'float64';

/** Carries `Type` for {@link DTypeOf} to read. No member uses it, so it restricts no assignment. */
export interface Known<_Type extends DType> {
  readonly known?: true;
}

/** What all flags have in common. TypeScript assigns no all-optional type without a shared member. */
interface AnyFlags {
  isTensor?: true;
}

/**
 * A flag for each dtype, which only those of `Type` may have set. A tensor sets the flags of the
 * dtypes that it may have, so it is assignable only where all of those are allowed.
 */
export type Allowed<Type extends DType> = AnyFlags & {
  [Each in DType]?: Each & Type;
};

/**
 * Sets the flags of `Type`, and forbids none. `inferred` keeps TypeScript from merging the members
 * of a union of tensors: a plain `Tensor` lacks it, and it makes `Type` count in a comparison.
 */
export type Flags<Type extends DType> = AnyFlags & { [Each in Type]?: Each } & {
  inferred?: Type | DType;
};

/** The dtypes of the typed arrays, by their `Symbol.toStringTag`. */
interface DTypeByTag {
  Int8Array: 'int8';
  Uint8Array: 'uint8';
  Uint8ClampedArray: 'uint8';
  Int16Array: 'int16';
  Uint16Array: 'uint16';
  Int32Array: 'int32';
  Uint32Array: 'uint32';
  BigInt64Array: 'int64';
  BigUint64Array: 'uint64';
  Float32Array: 'float32';
  Float64Array: 'float64';
}

type Nested<Leaf> = Leaf | readonly Nested<Leaf>[];

/** The dtype of a tensor, of a quantised table's rows, or that `tensor(data)` would have. */
export type DTypeOf<Data> = Data extends { readonly dtype: DType; '~known'?: Known<infer Type> }
  ? Type
  : Data extends { readonly [Symbol.toStringTag]: infer Tag extends keyof DTypeByTag }
    ? DTypeByTag[Tag]
    : Data extends Nested<number>
      ? PlainFloat
      : Data extends boolean
        ? 'bool'
        : Data extends bigint
          ? 'int64'
          : Data extends { codes: unknown }
            ? 'float32'
            : DType;

/** What `data()` gives for a dtype. */
export type DataOf<Type extends DType> = DType extends Type ? TypedArray : ArrayOf<Type>;

/** What `item()` gives for a dtype. */
export type ScalarOf<Type extends DType> = Type extends 'bool'
  ? boolean
  : Type extends Big
    ? bigint
    : number;

type Sum<Type extends DType> = DType extends Type ? DType : Type extends Narrow ? 'int32' : Type;
type Mean<Type extends DType> = Type extends Float
  ? Type
  : Type extends Big
    ? 'float64'
    : 'float32';

/** The dtype of an op's result under each rule, for operands that promote to `Type`. */
export interface ResultTypes<Type extends DType> {
  kept: Type;
  bool: 'bool';
  index: 'int32';
  /** As `exp`: a float keeps its dtype, and anything else gives float32. */
  fractional: Type extends Float ? Type : 'float32';
  sum: Sum<Type>;
  mean: Mean<Type>;
  /** As `segmentReduce`, where for integers it depends on the option `reduce`. */
  reduced: Type | Sum<Type> | Mean<Type>;
  /** As `div`, where for integers it depends on the option `rounding`. */
  quotient: Type extends Float ? Type : Type | PlainFloat;
  angle: Type extends Float ? Type : PlainFloat;
}

export type Rule = keyof ResultTypes<DType>;

/** The dtype that the option `dtype` names, or `Default` if there is no such option. */
export type NamedOr<Named extends DType, Default extends DType> = [Named] extends [never]
  ? Default
  : NoInfer<Named>;

/** The promotion of two dtypes. That of two different integers is left open. */
type Promoted<A extends DType, B extends DType> = A extends 'float64'
  ? A
  : B extends 'float64' | A
    ? B
    : A extends 'float32'
      ? A
      : B extends Float
        ? B
        : A extends 'float16'
          ? A
          : A extends 'bool'
            ? B
            : B extends 'bool'
              ? A
              : DType;

/** The result of a tensor of `Peer` and the plain value `Plain`. */
type Beside<Peer extends DType, Plain> = Peer extends PlainFloat
  ? Peer
  : Plain extends Scalar
    ? Peer extends 'float16'
      ? Peer
      : Peer extends 'bool'
        ? DType
        : `${Plain}` extends `${bigint}`
          ? Peer
          : Peer | (Peer extends Big ? 'float64' : PlainFloat)
    : DType;

/** {@link CommonType} for each pair of the members of `X` and `Y`. */
type OfPairs<X, Y> =
  X extends Nested<Scalar>
    ? Y extends Nested<Scalar>
      ? [X | Y] extends [Nested<number>]
        ? PlainFloat
        : DType
      : Beside<DTypeOf<Y>, X>
    : Y extends Nested<Scalar>
      ? Beside<DTypeOf<X>, Y>
      : Promoted<DTypeOf<X>, DTypeOf<Y>>;

/** The dtype that the operands `X` and `Y` promote to. The first test spares the compiler work. */
export type CommonType<X, Y> = DType extends DTypeOf<X> | DTypeOf<Y> ? DType : OfPairs<X, Y>;
