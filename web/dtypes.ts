// The element types of tensors, and the JavaScript types that hold their values.
import * as boundary from './generated/boundary.js';

/** An element type. `float16` is stored in two bytes, computed in float32 and read as numbers. */
export type DType =
  | 'bool'
  | 'int8'
  | 'uint8'
  | 'int16'
  | 'uint16'
  | 'int32'
  | 'uint32'
  | 'int64'
  | 'uint64'
  | 'float16'
  | 'float32'
  | 'float64';

/** The typed arrays that a tensor's values can be returned in. */
export type TypedArray =
  | Int8Array
  | Uint8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

/** One element: a bigint for `int64` and `uint64`, a boolean for `bool`, else a number. */
export type Scalar = number | bigint | boolean;

/** A scalar, or arrays of them nested to a tensor's rank. */
export type NestedArray = Scalar | NestedArray[];

/** A tensor of onnxruntime or transformers.js. With `type` float16, a `Uint16Array` holds bits. */
export interface ForeignTensor {
  readonly data: ArrayLike<unknown>;
  readonly dims: readonly number[];
  readonly type?: string | undefined;
}

/** Plain JavaScript values that `tensor()` can copy. */
export type TensorData =
  Scalar | TypedArray | Uint8ClampedArray | ForeignTensor | readonly TensorData[];

/**
 * The typed array that values of a dtype are returned in. It is spelt as the result of `slice` so
 * that its buffer has the type `ArrayBuffer`, and not `SharedArrayBuffer`.
 */
export type ArrayOf<Type extends DType> = ReturnType<
  {
    bool: Uint8Array;
    int8: Int8Array;
    uint8: Uint8Array;
    int16: Int16Array;
    uint16: Uint16Array;
    int32: Int32Array;
    uint32: Uint32Array;
    int64: BigInt64Array;
    uint64: BigUint64Array;
    float16: Float32Array;
    float32: Float32Array;
    float64: Float64Array;
  }[Type]['slice']
>;

interface ArrayClass {
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): TypedArray;
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
}

/** The typed array class that views each dtype's storage. For float16 it holds the bits. */
export const storageClasses: Readonly<Record<DType, ArrayClass>> = {
  bool: Uint8Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
};

/**
 * Every dtype, in the order of the C++ enum, so an index in this list is the value that C++ uses.
 */
export const dtypeNames: readonly DType[] = boundary.dtypeNames;

export function bytesPerElement(dtype: DType): number {
  return storageClasses[dtype].BYTES_PER_ELEMENT;
}

export function isFloat(dtype: DType): boolean {
  return dtype[0] === 'f';
}

export function isInteger(dtype: DType): boolean {
  return dtype !== 'bool' && !isFloat(dtype);
}

export function isBigInteger(dtype: DType): boolean {
  return dtype === 'int64' || dtype === 'uint64';
}

/** An integer or bool dtype holds `least <= value < limit`. Both ends are exact as numbers. */
export function integerRange(dtype: DType): [least: number, limit: number] {
  if (dtype === 'bool') return [0, 2];
  const values = 2 ** (8 * bytesPerElement(dtype));
  return dtype[0] === 'u' ? [0, values] : [-values / 2, values / 2];
}
