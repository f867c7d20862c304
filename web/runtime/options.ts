// Checks on the plain JavaScript values that callers pass.
import { type DType, dtypeNames } from '../dtypes.js';
import { StrewError } from '../errors.js';

/** The key that tells this library's tensors from all others. */
export const ownTensor: symbol = Symbol();

/** A short rendering of any value for a message. It never runs the caller's code. */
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

/** For what looks like another library's tensor, how to make one of ours from it. */
function adviceOnForeign(value: unknown): string {
  if (describe(value) !== 'an object') return '';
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
  // Not `!(typeof … && … !== null)`, which the minifier of webpack 5.114 inverts.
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

/** The position of `value` among `choices`. */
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
