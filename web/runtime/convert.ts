// JavaScript values copied into tensors, and the dtype that each kind of argument takes.
import {
  type DType,
  integerRange,
  isBigInteger,
  isFloat,
  isInteger,
  type Scalar,
} from '../dtypes.js';
import { type ErrorCode, StrewError } from '../errors.js';
import { Tensor } from '../tensor.js';
import {
  dtypeOfTypedArray,
  type Flat,
  flatten,
  isForeign,
  lengthOf,
  positionIn,
} from './flatten.js';
import { scope } from './lifetime.js';
import { describe } from './options.js';
import { allocate, convertAndFree } from './raw.js';
import { inputName, type Role, roleAt } from './schema.js';
import { tracing } from './tracing.js';

function checkIntegers(op: string, name: string, flat: Flat, dtype: DType, code: ErrorCode): void {
  const [least, limit] = integerRange(dtype);
  const { values } = flat;
  for (let i = 0; i < values.length; i++) {
    const value = values[i] as Scalar;
    const isWhole = typeof value !== 'number' || Number.isInteger(value);
    if (isWhole && (value as number) >= least && (value as number) < limit) continue;
    const range = `${dtype} holds integers from ${BigInt(least)} to ${BigInt(limit) - 1n}`;
    const wanted = code === 'index' && !isWhole ? 'an index must be an integer' : range;
    const place = `${name}${positionIn(flat.shape, i)}`;
    throw new StrewError(code, `${op}: ${place} is ${describe(value)}, but ${wanted}`);
  }
}

/** Copies `flat` into a new tensor. A value that `dtype` cannot hold is an error of `code`. */
export function store(
  op: string,
  name: string,
  flat: Flat,
  dtype: DType,
  code: ErrorCode = 'dtype',
): Tensor {
  const { values, shape } = flat;
  let own = dtypeOfTypedArray(values);
  const holdsBits = own === 'uint16' && flat.dtype === 'float16';
  if (holdsBits) own = 'float16';
  if (own === dtype) {
    const tensor = allocate(op, dtype, shape);
    const array = values as Uint8Array;
    if (lengthOf(array) !== tensor.size) {
      tensor.dispose();
      throw new StrewError('argument', `${op}: ${name} changed while it was read`);
    }
    if (tensor.size === 0) return tensor;
    // Asking a small array for its buffer is slow, but Float16Array is not its storage's class.
    const bits =
      dtype === 'float16' ? new Uint16Array(array.buffer, array.byteOffset, tensor.size) : array;
    (tensor.view() as Uint8Array).set(bits);
    return tensor;
  }
  if (isInteger(dtype)) {
    const numbers = holdsBits ? scope(() => store(op, name, flat, 'float16').values(op)) : values;
    checkIntegers(op, name, { ...flat, values: numbers }, dtype, code);
  }
  if (own !== undefined) return convertAndFree(op, store(op, name, flat, own), dtype);
  if (dtype === 'float16') return convertAndFree(op, store(op, name, flat, 'float64'), dtype);

  const tensor = allocate(op, dtype, shape);
  const view: { [position: number]: number | bigint } = tensor.view();
  const { length } = values;
  if (dtype === 'bool') for (let i = 0; i < length; i++) view[i] = Number(values[i]) !== 0 ? 1 : 0;
  else if (isBigInteger(dtype))
    for (let i = 0; i < length; i++) view[i] = BigInt(values[i] as Scalar);
  else for (let i = 0; i < length; i++) view[i] = Number(values[i]);
  return tensor;
}

/** The dtype that plain indices take. */
export function indexType(values: ArrayLike<Scalar>): DType {
  let dtype: DType = 'int32';
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value === 'boolean') return 'bool';
    if (typeof value === 'bigint' || value !== ((value as number) | 0)) dtype = 'int64';
  }
  return dtype;
}

function operandType(flat: Flat, other: DType): DType {
  // The result is float64 anyway, so rounding the values to float32 first would only lose digits.
  if (other === 'float64') return other;
  if (flat.shape.length > 0) return flat.dtype;
  const value = flat.values[0];
  if (isFloat(other) || typeof value === 'boolean') return other;
  if (typeof value === 'number' && !Number.isInteger(value)) return 'float32';
  if (other !== 'bool' || value === 0 || value === 1) return other;
  return indexType(flat.values);
}

/**
 * A temporary tensor for an argument. `peer` is the dtype that its Role in C++ refers to, and
 * `total` the one that the op was asked to add up in.
 */
export function toArgument(
  op: string,
  name: string,
  value: unknown,
  role: Role,
  peer?: DType,
  total?: DType,
): Tensor {
  const plain = tracing.open?.plainOf(value);
  const flat = plain ?? flatten(op, name, value);
  let { dtype } = flat;
  if (!flat.isTyped) {
    if (role === 'indices') dtype = indexType(flat.values);
    else if (dtype === 'float32' && total && (total === 'float64' || isInteger(total)))
      dtype = total;
    else if (role === 'updates') dtype = peer ?? dtype;
    else if (role === 'operand' && peer !== undefined) dtype = operandType(flat, peer);
    else if (role === 'position' && dtype === 'float32')
      dtype = peer !== undefined && isFloat(peer) ? operandType(flat, peer) : 'float64';
  }
  const tensor = store(op, name, flat, dtype, role === 'indices' ? 'index' : 'dtype');
  tensor.isPlain = true;
  if (plain === undefined) return tensor;
  tensor.dispose();
  return tracing.open?.readAs(value, dtype, role) as Tensor;
}

/** `value` as a tensor. Call it in a scope, which frees the tensor if one had to be made. */
export function toTensor(op: string, name: string, value: unknown): Tensor {
  if (!(value instanceof Tensor)) return toArgument(op, name, value, 'data');
  value.check(op, name);
  return value;
}

/**
 * Calls `use` with a tensor for each of `values`, and frees those that it had to make. The last
 * name and role serve for any further values. Only the values from `firstOptional` on may be absent.
 */
export function withArguments<T>(
  op: string,
  names: readonly string[],
  roles: readonly Role[],
  values: readonly unknown[],
  firstOptional: number,
  use: (inputs: (Tensor | undefined)[]) => T,
  total?: DType,
): T {
  const inputs = values.map((value) =>
    value instanceof Tensor && !tracing.open?.plainOf(value) ? value : undefined,
  );
  const convert = (slot: number): void => {
    const value = values[slot];
    if (inputs[slot] !== undefined || (value === undefined && slot >= firstOptional)) return;
    const role = roleAt(roles, slot);
    const peer =
      role === 'operand'
        ? inputs.find((input, at) => input && roleAt(roles, at) === role)
        : inputs[0];
    inputs[slot] = toArgument(op, inputName(names, slot), value, role, peer?.dtype, total);
  };
  try {
    // Typed operands first and then arrays, so that what has no dtype can adopt that of one.
    for (let slot = 0; slot < values.length; slot++) {
      const value = values[slot];
      if (roleAt(roles, slot) === 'operand' && (ArrayBuffer.isView(value) || isForeign(value)))
        convert(slot);
    }
    for (let slot = 0; slot < values.length; slot++) {
      if (typeof values[slot] === 'object' || roleAt(roles, slot) !== 'operand') convert(slot);
    }
    for (let slot = 0; slot < values.length; slot++) convert(slot);
    return use(inputs);
  } finally {
    inputs.forEach((input, slot) => {
      if (input !== values[slot]) input?.dispose();
    });
  }
}
