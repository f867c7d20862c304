// Copies JavaScript values into tensors. The dtype that they take is decided in plain-numbers.ts.
import { type DType, integerRange, isBigInteger, isInteger, type Scalar } from '../dtypes.js';
import { type ErrorCode, StrewError } from '../errors.js';
import { Tensor } from '../tensor.js';
import { dtypeOfTypedArray, type Flat, flatten, lengthOf, positionIn } from './flatten.js';
import { scope } from './lifetime.js';
import { describe } from './options.js';
import { choosePlainTypes, findMisfit } from './plain-numbers.js';
import { allocate, convertAndFree } from './raw.js';
import { type Attrs, inputName, type Role, roleAt } from './schema.js';
import { plainOf, tracing } from './tracing.js';

/** From this length on, a typed array's `set` is faster than a loop. It refuses bigints. */
const leastForBulkCopy = 32;

function hasBigint(values: ArrayLike<Scalar>): boolean {
  for (let i = 0; i < values.length; i++) if (typeof values[i] === 'bigint') return true;
  return false;
}

function checkIntegers(op: string, name: string, flat: Flat, dtype: DType, code: ErrorCode): void {
  const at = findMisfit(flat.values, dtype);
  if (at < 0) return;
  const value = flat.values[at];
  const isWhole = typeof value !== 'number' || Number.isInteger(value);
  const [least, limit] = integerRange(dtype);
  const range = `${dtype} holds integers from ${BigInt(least)} to ${BigInt(limit) - 1n}`;
  const wanted = code === 'index' && !isWhole ? 'an index must be an integer' : range;
  const place = `${name}${positionIn(flat.shape, at)}`;
  throw new StrewError(code, `${op}: ${place} is ${describe(value)}, but ${wanted}`);
}

/**
 * Copies `flat` into a new tensor. A value that an integer `dtype` cannot hold is an error with the
 * given `code`.
 */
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
    // Only a float16 array is viewed as its bits, because reading `buffer` is slow for a small
    // array.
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
  else if (length >= leastForBulkCopy && !hasBigint(values))
    (view as Float64Array).set(values as number[]);
  else for (let i = 0; i < length; i++) view[i] = Number(values[i]);
  return tensor;
}

/** An argument as a checked list of elements, or the tensor itself if it is one. */
export function readArgument(op: string, name: string, value: unknown): Tensor | Flat {
  if (!(value instanceof Tensor)) return flatten(op, name, value);
  const plain = plainOf(value);
  // Choosing a dtype changes the `Flat`, and the next op must see the original, so it is copied.
  return plain === undefined ? value : { ...plain };
}

/** A temporary tensor for an op's argument `flat`, which has been given its dtype. */
export function storeArgument(op: string, name: string, flat: Flat, role: Role): Tensor {
  const code = role === 'indices' ? 'index' : 'dtype';
  // A compiled program has its numbers built in, so copying them to wasm would be wasted.
  const trace = flat.shape.length === 0 && !flat.isTyped ? tracing.open : undefined;
  if (trace && isInteger(flat.dtype)) checkIntegers(op, name, flat, flat.dtype, code);
  const tensor = trace ? trace.deferNumber(flat) : store(op, name, flat, flat.dtype, code);
  tensor.isPlain = true;
  return tensor;
}

/** A temporary tensor for one plain argument. For updates, `target` is the dtype that they go into. */
export function toArgument(
  op: string,
  name: string,
  value: unknown,
  role: Role,
  target?: DType,
): Tensor {
  const flat = readArgument(op, name, value) as Flat;
  choosePlainTypes(op, ['data', role], [target && { dtype: target }, flat]);
  return storeArgument(op, name, flat, role);
}

/**
 * `value` itself if it is a tensor, and otherwise a temporary copy. Call this inside a scope, which
 * frees the copy.
 */
export function toTensor(op: string, name: string, value: unknown): Tensor {
  if (!(value instanceof Tensor)) return toArgument(op, name, value, 'data');
  value.check(op, name);
  return value;
}

/**
 * Converts `values` to tensors, calls `use` with them, and frees the temporary ones. If there are
 * more values than `names` and `roles`, the last name and role cover the rest. Only the values from
 * `firstOptional` on may be undefined.
 */
export function withArguments<T>(
  op: string,
  names: readonly string[],
  roles: readonly Role[],
  values: readonly unknown[],
  firstOptional: number,
  use: (inputs: (Tensor | undefined)[]) => T,
  attrs?: Attrs,
): T {
  const args = values.map((value, slot) =>
    value === undefined && slot >= firstOptional
      ? undefined
      : readArgument(op, inputName(names, slot), value),
  );
  choosePlainTypes(op, roles, args, attrs);
  const inputs: (Tensor | undefined)[] = [];
  try {
    for (let slot = 0; slot < args.length; slot++) {
      const arg = args[slot];
      inputs.push(
        arg === undefined || arg instanceof Tensor
          ? arg
          : storeArgument(op, inputName(names, slot), arg, roleAt(roles, slot)),
      );
    }
    return use(inputs);
  } finally {
    for (let slot = 0; slot < inputs.length; slot++)
      if (inputs[slot] !== values[slot]) inputs[slot]?.dispose();
  }
}
