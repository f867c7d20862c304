// Checks of the arguments and options that callers pass, and the errors that those checks throw.
import { type DType, dtypeNames } from '../dtypes.js';
import { StrewError } from '../errors.js';

/**
 * A property that only this library's tensors have. It identifies them without importing `Tensor`.
 */
export const ownTensor: symbol = Symbol();

/** Describes any value briefly, for an error message. It never calls the value's own `toString`. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return `'${value.length > 40 ? `${value.slice(0, 40)}…` : value}'`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return 'an array';
  if (ArrayBuffer.isView(value)) return 'a typed array';
  if (value instanceof Promise) return 'a promise (await it)';
  return ownTensor in value ? 'a tensor' : 'an object';
}

/** Whether `value` looks like a column of apache-arrow or flechette. */
export function isArrowColumn(value: unknown): boolean {
  const keys = ['type', 'data', 'nullCount'];
  return describe(value) === 'an object' && keys.every((key) => key in (value as object));
}

/** If `value` looks like another library's tensor or column, advice on converting it. Otherwise empty. */
function adviceOnForeign(value: unknown): string {
  if (describe(value) !== 'an object') return '';
  if (isArrowColumn(value))
    return "; for an Arrow column, use fromArrow from 'strew/io', which keeps its nulls";
  const first = (...keys: string[]) => keys.find((key) => key in (value as object));
  const shape = first('shape', 'dims');
  if (!shape || !first('data', 'dataSync', 'dispose')) return '';
  const values = first('dataSync') ? 'dataSync()' : first('read') ? 'data()' : 'data';
  const call = `tensor(x.${values}, { shape: x.${shape} })`;
  return `; for another library's tensor, pass its values as a typed array: ${call}`;
}

export function badArgument(op: string, name: string, value: unknown, wanted: string): StrewError {
  const problem = `${op}: ${name} is ${describe(value)}, but must be ${wanted}`;
  return new StrewError('argument', problem + adviceOnForeign(value));
}

export function unknownOption(op: string, name: string, allowed: readonly string[]): StrewError {
  const known = allowed.length > 0 ? `its options are ${allowed.join(', ')}` : 'it takes none';
  return new StrewError('argument', `${op}: unknown option ${describe(name)}; ${known}`);
}

export function checkIsOptions(op: string, options: unknown): asserts options is object {
  // Do not write this as `!(typeof … && … !== null)`: the minifier of webpack 5.114 inverts that
  // test.
  if (
    typeof options !== 'object' ||
    !options ||
    Array.isArray(options) ||
    ArrayBuffer.isView(options)
  ) {
    throw badArgument(op, 'options', options, 'an object');
  }
}

/** Refuses anything but `undefined` or an object whose keys are all `allowed`. */
export function checkOptions(op: string, options: unknown, allowed: readonly string[]): void {
  if (options === undefined) return;
  checkIsOptions(op, options);
  for (const name in options) {
    if (!allowed.includes(name)) throw unknownOption(op, name, allowed);
  }
}

/** The position of `value` among `choices`. It is an error if it is none of them. */
export function choose(
  op: string,
  name: string,
  value: unknown,
  choices: readonly string[],
): number {
  const position = choices.indexOf(value as string);
  if (position < 0) throw badArgument(op, name, value, `one of ${choices.join(', ')}`);
  return position;
}

export function checkDType(op: string, value: unknown): DType {
  if (dtypeNames.includes(value as DType)) return value as DType;
  const wanted = `one of ${dtypeNames.join(', ')}`;
  throw new StrewError('dtype', `${op}: dtype is ${describe(value)}, but must be ${wanted}`);
}

export function checkFunction(op: string, value: unknown): void {
  if (typeof value !== 'function') throw badArgument(op, 'fn', value, 'a function');
}

/** Fails where a compiled function treats the tensor that it got for an array as that array. */
export function refuseArrayArgument(op: string): never {
  const cause = 'compile is tracing this array argument, so it has no values to read or change';
  throw new StrewError('graph', `${op}: ${cause}; have fn close over the array, or pass a tensor`);
}

/** Fails unless `signal` is an AbortSignal or undefined. */
export function checkSignal(op: string, signal: AbortSignal | undefined): void {
  if (signal !== undefined && typeof signal?.throwIfAborted !== 'function') {
    throw badArgument(op, 'signal', signal, 'an AbortSignal');
  }
}
