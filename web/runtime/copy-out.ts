// Copies a tensor's values out to a typed array: either a new one, or the caller's `into`.
import { type DType, storageClasses, type TypedArray } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { checkAttached, dtypeOfTypedArray, lengthOf } from './flatten.js';
import { badArgument, checkDType, checkOptions } from './options.js';

/** Options of a tensor's `data` and `read`. */
export interface ReadOptions<Into = TypedArray | Uint8ClampedArray> {
  /**
   * An array to fill instead of allocating one. It needs the type and length that a new one would
   * have.
   */
  into?: Into | undefined;
  /** What to convert the values to, as by `cast`. */
  dtype?: DType | undefined;
}

/**
 * Checks the options of `data` and `read`, and returns `[into, dtype]`. `own` is the tensor's
 * dtype.
 */
export function readOptions(
  op: string,
  options: ReadOptions | undefined,
  own: DType,
): [unknown, DType] {
  checkOptions(op, options, ['into', 'dtype']);
  const { into, dtype = own } = options ?? {};
  return [into, dtype === own ? own : checkDType(op, dtype)];
}

/** The element type of the array that values of `dtype` are returned in. */
const arrayTypeFor = (dtype: DType): DType =>
  dtype === 'float16' ? 'float32' : dtype === 'bool' ? 'uint8' : dtype;

/**
 * If there is an `into`, checks that it has the right type and length for `size` values of `dtype`.
 */
export function checkInto(op: string, into: unknown, dtype: DType, size: number): void {
  if (into === undefined) return;
  const actual = dtypeOfTypedArray(into);
  if (actual === undefined) throw badArgument(op, 'into', into, 'a typed array');
  if (actual !== arrayTypeFor(dtype)) {
    const wanted = `a tensor of ${dtype} needs a ${storageClasses[arrayTypeFor(dtype)].name}`;
    throw new StrewError('dtype', `${op}: into holds ${actual}, but ${wanted}`);
  }
  checkAttached(op, 'into', into as Uint8Array);
  const length = lengthOf(into as Uint8Array);
  if (length !== size) {
    throw new StrewError('shape', `${op}: into has ${length} elements, but the tensor has ${size}`);
  }
}

interface ArrayClass {
  new (source: TypedArray | number): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
}

/** `new Class(source)`, with a failed allocation reported as a `memory` error. */
function construct(op: string, Class: ArrayClass, source: TypedArray | number): TypedArray {
  try {
    return new Class(source);
  } catch (cause) {
    const bytes = typeof source === 'number' ? source * Class.BYTES_PER_ELEMENT : source.byteLength;
    throw new StrewError('memory', `${op}: no room for a copy of ${bytes} bytes`, { cause });
  }
}

/** A new array for `size` values of `dtype`. */
export function newArray(op: string, dtype: DType, size: number): TypedArray {
  return construct(op, storageClasses[arrayTypeFor(dtype)] as unknown as ArrayClass, size);
}

/**
 * Copies `view` into `into`, or into a new array if that is undefined. Call `checkInto` just
 * before.
 */
export function copyOut(op: string, view: TypedArray, into: unknown, offset?: number): TypedArray {
  // The constructor is faster than `slice`, which fills the new array with zeros before it copies.
  if (into === undefined) return construct(op, view.constructor as ArrayClass, view);
  // All typed arrays share this `set`. Calling it directly bypasses any override in a subclass.
  Uint8Array.prototype.set.call(into, view as Uint8Array, offset);
  return into as TypedArray;
}
