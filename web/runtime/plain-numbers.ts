// Every rule for the dtype that plain JavaScript values take. Typed arrays and tensors have their
// own dtypes, and how two dtypes combine is decided in src/core/dtype.h.
import {
  bytesPerElement,
  type DType,
  dtypeNames,
  integerRange,
  isBigInteger,
  isFloat,
  isInteger,
  type Scalar,
} from '../dtypes.js';
import { type Attrs, type Role, roleAt } from './schema.js';
import { bindings, checked } from './wasm.js';

/** A JavaScript value, read as a shape and a flat list of elements. */
export interface Flat {
  shape: number[];
  values: ArrayLike<Scalar>;
  /** The dtype to store the values in. Where it is float16, a `Uint16Array` holds their bits. */
  dtype: DType;
  /** Whether the values came in typed arrays. The rules below apply only to those that did not. */
  isTyped: boolean;
}

type Values = ArrayLike<Scalar>;

/** An op's arguments: a tensor or a flattened value for each input that is given. */
type Arguments = readonly (Flat | { readonly dtype: DType; isTyped?: undefined } | undefined)[];

/**
 * Whether float32 would change a number from 2^24 to 2^53 in size. Such a number is probably an id,
 * a date or a time, whose last digits matter.
 */
function needsFloat64(values: Values): boolean {
  for (let i = 0; i < values.length; i++) {
    const size = Math.abs(Number(values[i]));
    if (size > 2 ** 24 && size <= 2 ** 53 && Math.fround(size) !== size) return true;
  }
  return false;
}

/** The dtype of plain values with nothing beside them. A bigint outranks numbers in a mixed list. */
export function defaultType(values: Values, hasNumber: boolean, hasBigint: boolean): DType {
  if (hasBigint) return 'int64';
  if (!hasNumber && values.length > 0) return 'bool';
  return needsFloat64(values) ? 'float64' : 'float32';
}

/** The position of the first value that an integer or bool `dtype` cannot hold, or -1. */
export function findMisfit(values: Values, dtype: DType): number {
  const [least, limit] = integerRange(dtype);
  for (let i = 0; i < values.length; i++) {
    const value = values[i] as number;
    const isWhole = typeof value !== 'number' || Number.isInteger(value);
    if (!(isWhole && value >= least && value < limit)) return i;
  }
  return -1;
}

const fits = (values: Values, dtype: DType): boolean => findMisfit(values, dtype) < 0;

function every(values: Values, test: (value: Scalar) => boolean): boolean {
  for (let i = 0; i < values.length; i++) if (!test(values[i] as Scalar)) return false;
  return true;
}

/** Plain indices are int32 if they can be. Booleans stay bool, which the op then refuses. */
function indexType(values: Values): DType {
  let dtype: DType = 'int32';
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value === 'boolean') return 'bool';
    if (typeof value === 'bigint' || value !== ((value as number) | 0)) dtype = 'int64';
  }
  return dtype;
}

/** A graph's feed takes the dtype of its input, and a typed array must already have it. */
export function feedType(flat: Flat, input: DType): DType {
  return flat.isTyped ? flat.dtype : input;
}

/** The numbers in another framework's attribute reach its bridge unrounded. */
export function attributeType({ values }: Flat): DType {
  return every(values, (x) => typeof x !== 'number' || Number.isSafeInteger(x))
    ? 'int64'
    : 'float64';
}

/** Beside a float tensor, a lone number is rounded to its dtype, and an array to float32 or wider. */
function besideFloat(flat: Flat, peer: DType): DType {
  if (peer === 'float64' || flat.shape.length === 0) return peer;
  return flat.dtype === 'float64' ? 'float32' : flat.dtype;
}

/**
 * Whether a lone number lies outside float16's normal range, so that rounding it would give an
 * infinity, a zero or only a few digits. Arithmetic on a float16 tensor reads it as float32 instead.
 */
export function isBeyondFloat16(value: unknown): boolean {
  if (typeof value !== 'number' && typeof value !== 'bigint') return false;
  const size = Math.abs(Number(value));
  return size > 65504 ? size < Infinity : size > 0 && size < 2 ** -14;
}

/** The dtype of a list of whole numbers beside the integer dtype `peer`, if they are whole. */
function wholeType(values: Values, peer: DType, hasBigint: boolean): DType | undefined {
  // No signed dtype promotes with uint64.
  if (peer === 'uint64' && fits(values, peer)) return peer;
  if (!hasBigint && fits(values, 'int32')) return 'int32';
  return fits(values, 'int64') ? 'int64' : undefined;
}

/** An operand of arithmetic or selection. `peer` is the dtype of the tensors beside it. */
function operandType(flat: Flat, peer: DType): DType {
  const { values, dtype } = flat;
  if (isFloat(peer)) return besideFloat(flat, peer);
  const fractional = isBigInteger(peer) ? 'float64' : dtype;
  if (flat.shape.length > 0) {
    if (peer === 'bool' || dtype === 'bool') return dtype;
    return wholeType(values, peer, dtype === 'int64') ?? fractional;
  }
  const value = values[0];
  if (typeof value === 'number' && !Number.isInteger(value)) return fractional;
  // A whole number that does not fit an integer peer is refused when it is stored.
  return peer !== 'bool' || fits(values, peer) ? peer : indexType(values);
}

/** A true quotient is a float, so a lone number need not fit the integers beside it. */
function quotientType(flat: Flat, peer: DType): DType {
  const { values } = flat;
  const dtype = operandType(flat, peer);
  if (flat.shape.length > 0 || isFloat(dtype) || (dtype !== 'bool' && fits(values, dtype)))
    return dtype;
  const wider: DType[] = isBigInteger(peer) ? ['int64', 'uint64'] : ['int32', 'uint32'];
  return wider.find((each) => fits(values, each)) ?? (isBigInteger(peer) ? 'float64' : flat.dtype);
}

/** A value that is compared, ordered or cast. It is rounded only to match a float `peer`. */
function exactType(flat: Flat, peer: DType | undefined): DType {
  const { values, dtype } = flat;
  const isBesideIntegers = peer !== undefined && !isFloat(peer);
  if (isBesideIntegers && fits(values, peer)) return peer;
  if (dtype === 'bool') return dtype;
  if (dtype === 'int64') return bigintType(flat, peer);
  if (peer !== undefined && isFloat(peer)) return besideFloat(flat, peer);
  // If float32 keeps a lone number between the same two integers, the answers are the same.
  const isLoneFraction =
    flat.shape.length === 0 && !Number.isInteger(Math.fround(values[0] as number));
  if (isBesideIntegers && isLoneFraction) return 'float32';
  return every(values, (x) => Object.is(Math.fround(x as number), Number(x)))
    ? 'float32'
    : 'float64';
}

/** {@link exactType} for a list with bigints. If no dtype is exact, int64 gives the error. */
function bigintType(flat: Flat, peer: DType | undefined): DType {
  if (fits(flat.values, 'int64')) return 'int64';
  if (fits(flat.values, 'uint64')) return 'uint64';
  if (peer !== undefined && isFloat(peer)) return 'float64';
  // A value outside the peer's range compares with it as an infinity does.
  const [least, limit] = peer === undefined ? [-Infinity, Infinity] : integerRange(peer);
  const values = Array.from(flat.values as ArrayLike<number>, (x) =>
    x < least ? -Infinity : x >= limit ? Infinity : x,
  );
  if (values.some((x) => x < Number(x) || x > Number(x))) return 'int64';
  flat.values = values;
  return 'float64';
}

/** The dtype that the option `dtype` gives to plain terms of a total, if it gives one. */
function namedType(flat: Flat, named: DType | undefined): DType | undefined {
  // An op on float16 works in float32, and rounds only its result.
  if (named === undefined || named === 'bool' || named === 'float16') return undefined;
  return isFloat(flat.dtype) || (named === 'uint64' && fits(flat.values, named))
    ? named
    : undefined;
}

function promote(op: string, a: DType | undefined, b: DType): DType {
  if (a === undefined || a === b) return b;
  const promoted = bindings._strew_promote(dtypeNames.indexOf(a), dtypeNames.indexOf(b));
  return dtypeNames[checked(op, promoted)] as DType;
}

const isOperand = (role: Role): boolean =>
  role === 'operand' || role === 'lowerBound' || role === 'upperBound' || role === 'quotient';

/** The dtype of the op's typed operands. With none, bigints or a list of booleans stand in. */
function peerOfOperands(op: string, roles: readonly Role[], args: Arguments): DType | undefined {
  let typed: DType | undefined;
  let standIn: DType | undefined;
  for (let slot = 0; slot < args.length; slot++) {
    const arg = args[slot];
    if (arg === undefined || !isOperand(roleAt(roles, slot))) continue;
    if (arg.isTyped !== false) typed = promote(op, typed, arg.dtype);
    else if (arg.dtype === 'int64') standIn = 'int64';
    else if (arg.dtype === 'bool' && arg.shape.length > 0) standIn ??= 'bool';
  }
  return typed ?? standIn;
}

/** What an input with the role 'exact' is compared with: its typed partner, or the op's data. */
function peerOfExact(roles: readonly Role[], args: Arguments, slot: number): DType | undefined {
  const other = slot === 0 ? 1 : 0;
  const arg = args[other];
  if (roleAt(roles, other) !== 'exact') return slot > 0 ? arg?.dtype : undefined;
  return arg?.isTyped === false ? undefined : arg?.dtype;
}

/** A query is read in the dtype that its table is searched in, so that it is rounded only once. */
function queryType(table: DType = 'float32'): DType {
  return table !== 'float32' && bytesPerElement(table) >= 4 ? 'float64' : 'float32';
}

/** The infinity that leaves a bound open. */
const openEnd = (role: Role): number | undefined =>
  role === 'lowerBound' ? -Infinity : role === 'upperBound' ? Infinity : undefined;

/** The integer dtype of a bound that is whole apart from open ends; undefined for any other. */
function openBoundType(flat: Flat, role: Role, peer: DType): DType | undefined {
  const end = openEnd(role);
  if (end === undefined || !isInteger(peer) || every(flat.values, (x) => x !== end))
    return undefined;
  const finite = Array.from(flat.values).filter((x) => x !== end);
  return flat.shape.length === 0 ? peer : wholeType(finite, peer, flat.dtype === 'int64');
}

/** Replaces the open ends of `bounds` by the extremes of the result's dtype, which limit nothing. */
function closeBounds(op: string, args: Arguments, bounds: readonly Flat[]): void {
  let result: DType | undefined;
  for (const arg of args) if (arg !== undefined) result = promote(op, result, arg.dtype);
  for (const bound of bounds) {
    bound.dtype = result as DType;
    if (isFloat(bound.dtype)) continue;
    const [least, limit] = integerRange(bound.dtype);
    bound.values = Array.from(bound.values, (x) =>
      x === Infinity ? BigInt(limit) - 1n : x === -Infinity ? least : x,
    );
  }
}

/** A plain target of a scatter holds its updates unrounded, unless they are a float32 tensor. */
function targetType(flat: Flat, updates: Arguments[number]): DType {
  if (updates === undefined || !isFloat(flat.dtype)) return flat.dtype;
  if (updates.isTyped !== false) return updates.dtype === 'float32' ? 'float32' : flat.dtype;
  return needsFloat64(updates.values) ? 'float64' : flat.dtype;
}

/**
 * Sets the dtype of each plain value among an op's arguments, from the role of its input and the
 * arguments beside it. `attrs` are the op's, where `dtype` is the one that it adds up in.
 */
export function choosePlainTypes(
  op: string,
  roles: readonly Role[],
  args: Arguments,
  attrs?: Attrs,
): void {
  const hasPlainOperand = args.some(
    (arg, slot) => arg?.isTyped === false && isOperand(roleAt(roles, slot)),
  );
  const peer = hasPlainOperand ? peerOfOperands(op, roles, args) : undefined;
  let openBounds: Flat[] | undefined;
  let hasWideOperand = false;
  for (let slot = 0; slot < args.length; slot++) {
    const flat = args[slot];
    if (flat?.isTyped !== false) continue;
    const role = roleAt(roles, slot);
    let dtype: DType | undefined;
    if (role === 'indices') dtype = indexType(flat.values);
    else if (role === 'condition') dtype = 'bool';
    else if (role === 'setting') dtype = 'float64';
    else if (role === 'updates') dtype = args[0]?.dtype;
    else if (role === 'query') dtype = queryType(args[0]?.dtype);
    else if (role === 'exact') dtype = exactType(flat, peerOfExact(roles, args, slot));
    else dtype = namedType(flat, attrs?.dtype);

    if (dtype === undefined && isOperand(role) && peer !== undefined) {
      dtype = openBoundType(flat, role, peer);
      if (dtype !== undefined) openBounds = [...(openBounds ?? []), flat];
      else if (role === 'quotient' && attrs?.rounding === undefined)
        dtype = quotientType(flat, peer);
      else dtype = operandType(flat, peer);
    } else if (dtype === undefined && slot === 0) {
      const hasWideFill = flat.dtype === 'float32' && needsFloat64([attrs?.fill ?? 0]);
      dtype = hasWideFill ? 'float64' : targetType(flat, args[roles.indexOf('updates')]);
    }
    flat.dtype = dtype ?? flat.dtype;
    hasWideOperand ||= flat.dtype === 'float64' && isOperand(role);
  }
  // The result is then float64, so rounding the other operands to float32 would only lose digits.
  for (let slot = 0; hasWideOperand && slot < args.length; slot++) {
    const flat = args[slot];
    if (flat?.isTyped === false && flat.dtype === 'float32' && isOperand(roleAt(roles, slot)))
      flat.dtype = 'float64';
  }
  if (openBounds !== undefined) closeBounds(op, args, openBounds);
}
