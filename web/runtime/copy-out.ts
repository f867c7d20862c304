// A tensor's values on their way to a typed array: a new one, or the caller's.
import { type DType, storageClasses, type TypedArray } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { checkAttached, dtypeOfTypedArray, lengthOf } from './flatten.js';
import { badArgument, checkDType, checkOptions } from './options.js';

/** Options of a tensor's `data` and `read`. */
export interface ReadOptions<Into = TypedArray | Uint8ClampedArray> {
  /** An array to fill instead of a new one, of the same type and length as that would have. */
  into?: Into | undefined;
  /** What to convert the values to, as by `cast`. */
  dtype?: DType | undefined;
}

/** The options `into` and `dtype`, which is `own` by default. */
export function readOptions(
  op: string,
  options: ReadOptions | undefined,
  own: DType,
): [unknown, DType] {
  checkOptions(op, options, ['into', 'dtype']);
  const { into, dtype = own } = options ?? {};
  return [into, dtype === own ? own : checkDType(op, dtype)];
}

const readAs = (dtype: DType): DType =>
  dtype === 'float16' ? 'float32' : dtype === 'bool' ? 'uint8' : dtype;

/** Fails unless `into` is absent, or can take `size` values of `dtype`. */
export function checkInto(op: string, into: unknown, dtype: DType, size: number): void {
  if (into === undefined) return;
  const given = dtypeOfTypedArray(into);
  if (given === undefined) throw badArgument(op, 'into', into, 'a typed array');
  if (given !== readAs(dtype)) {
    const wanted = `a tensor of ${dtype} needs a ${storageClasses[readAs(dtype)].name}`;
    throw new StrewError('dtype', `${op}: into holds ${given}, but ${wanted}`);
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

/** A copy of `source`, or an array of that length. */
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
  return construct(op, storageClasses[readAs(dtype)] as unknown as ArrayClass, size);
}

/** Copies `view` to `into`, which has just been checked, or else to a new array. */
export function copyOut(op: string, view: TypedArray, into: unknown, offset?: number): TypedArray {
  // Unlike `slice`, a constructor does not clear the new array first.
  if (into === undefined) return construct(op, view.constructor as ArrayClass, view);
  Uint8Array.prototype.set.call(into, view as Uint8Array, offset);
  return into as TypedArray;
}
