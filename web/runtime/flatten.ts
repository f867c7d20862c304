// Reads a number, nested array, typed array or another library's tensor as a shape and a flat list
// of elements, and refuses anything that is ragged or not numeric.
import type { DType, ForeignTensor, Scalar } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { showShape, sizeOf } from '../shapes.js';
import { badArgument, checkDType, describe, ownTensor } from './options.js';
import { defaultType, type Flat } from './plain-numbers.js';
import { maxRank } from './wasm.js';

export type { Flat };

/**
 * Plain arrays longer than this are slow, or cannot be created at all. Typed arrays have no such
 * limit.
 */
const mostNestedElements = 2 ** 26;

/**
 * The getter for `key` that all typed arrays inherit. Calling it directly gives the true answer for
 * arrays from another realm, and for subclasses such as Node's Buffer.
 */
function builtIn<T>(key: PropertyKey): (this: unknown) => T {
  const prototype: object = Object.getPrototypeOf(Int8Array.prototype);
  return Object.getOwnPropertyDescriptor(prototype, key)?.get as () => T;
}

const builtInTag = builtIn<string | undefined>(Symbol.toStringTag);
const builtInLength = builtIn<number>('length');
const dtypesByTag: Record<string, DType> = {};

/**
 * The dtype that matches a typed array's elements, or undefined if `value` is not a typed array.
 */
export function dtypeOfTypedArray(value: unknown): DType | undefined {
  const tag = builtInTag.call(value);
  if (tag === undefined) return undefined;
  dtypesByTag[tag] ??= tag.replace(/^Big|(Clamped)?Array$/g, '').toLowerCase() as DType;
  return dtypesByTag[tag];
}

/** A typed array's real length, even if a subclass overrides `length`. */
export function lengthOf(array: Uint8Array): number {
  return builtInLength.call(array);
}

/**
 * Refuses an array whose buffer was transferred. Its length is 0, so it would pass for an empty
 * one.
 */
export function checkAttached(op: string, name: string, array: Uint8Array): void {
  if (array.length > 0) return;
  try {
    array.at(0);
  } catch {
    throw new StrewError('argument', `${op}: ${name} is a typed array whose buffer is detached`);
  }
}

export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || dtypeOfTypedArray(value) !== undefined;
}

/**
 * The coordinates of the element at the flat `position`, as text such as `[1, 2]`. Empty for a
 * scalar.
 */
export function positionIn(shape: readonly number[], position: number): string {
  let rest = position;
  const coordinates = [...shape].reverse().map((length) => {
    const coordinate = rest % length;
    rest = Math.floor(rest / length);
    return coordinate;
  });
  return shape.length > 0 ? `[${coordinates.reverse().join(', ')}]` : '';
}

/**
 * Refuses a shape with too many elements for nested plain arrays, whether they are read or
 * returned.
 */
export function checkNestable(op: string, name: string, shape: readonly number[]): void {
  let entries = 1;
  for (const length of shape) {
    entries *= length;
    if (entries <= mostNestedElements) continue;
    const advice = `more than ${mostNestedElements} elements need one typed array`;
    throw new StrewError('memory', `${op}: ${name} has shape ${showShape(shape)}; ${advice}`);
  }
}

/**
 * The shape that the first entry at each depth suggests. `flatten` then checks all the others
 * against it.
 */
function leadingShape(op: string, name: string, data: unknown): number[] {
  const shape: number[] = [];
  for (let first = data; isList(first); first = first[0]) {
    if (shape.push(first.length) > maxRank) {
      const message = `${op}: ${name} is cyclic or nested more than ${maxRank} deep, the highest rank`;
      throw new StrewError('shape', message);
    }
  }
  checkNestable(op, name, shape);
  return shape;
}

/** Whether `value` looks like a tensor of onnxruntime or transformers.js: `{ data, dims }`. */
export function isForeign(value: unknown): value is ForeignTensor {
  return (
    Array.isArray((value as Partial<ForeignTensor> | undefined)?.dims) &&
    !(ownTensor in (value as object)) &&
    'data' in (value as object)
  );
}

function flattenForeign(op: string, name: string, { data, dims, type }: ForeignTensor): Flat {
  const dtype = type === undefined ? type : checkDType(op, type);
  if (!isList(data)) throw badArgument(op, `${name}.data`, data, 'a typed array');
  const flat = flatten(op, `${name}.data`, data);
  const shape = dims.slice(0, maxRank + 1);
  const count = flat.values.length;
  if (
    shape.length > maxRank ||
    shape.some((size) => typeof size !== 'number' || size !== size >>> 0) ||
    sizeOf(shape) !== count
  ) {
    const shown = showShape(shape.map(describe));
    throw new StrewError(
      'shape',
      `${op}: ${name}.dims, ${shown}, does not fit its ${count} elements`,
    );
  }
  return { ...flat, shape, ...(dtype && { dtype, isTyped: true }) };
}

/**
 * Reads each element of a plain array only once, so a getter cannot change a value after it has
 * been checked. A typed array is not copied.
 */
export function flatten(op: string, name: string, data: unknown): Flat {
  if (typeof data === 'number') {
    const values = [data];
    return { shape: [], values, dtype: defaultType(values, true, false), isTyped: false };
  }
  const own = dtypeOfTypedArray(data);
  if (own !== undefined) {
    const values = data as Uint8Array;
    checkAttached(op, name, values);
    return { shape: [values.length], values, dtype: own, isTyped: true };
  }
  if (isForeign(data)) return flattenForeign(op, name, data);

  const shape = leadingShape(op, name, data);
  const values: Scalar[] = [];
  const path: number[] = [];
  let sawNumber = false;
  let sawBigint = false;
  // The type of the innermost arrays so far: a dtype while they are typed arrays of one kind.
  let rowType: DType | 'plain' | undefined;
  const place = (depth: number): string =>
    depth > 0 ? `${name}[${path.slice(0, depth).join(', ')}]` : name;
  const ragged = (depth: number, found: unknown): StrewError => {
    const is = isList(found) ? `has length ${found.length}` : `is ${describe(found)}`;
    const wanted = `the first entries give shape ${showShape(shape)}`;
    return new StrewError(
      'shape',
      `${op}: ${name} is ragged: ${place(depth)} ${is}, but ${wanted}`,
    );
  };
  const visit = (item: unknown, depth: number): void => {
    if (depth === shape.length) {
      if (typeof item === 'number') sawNumber = true;
      else if (typeof item === 'bigint') sawBigint = true;
      else if (isList(item)) throw ragged(depth, item);
      else if (typeof item !== 'boolean') {
        const wanted = depth > 0 ? 'a number, bigint or boolean' : 'a tensor, array or number';
        throw badArgument(op, place(depth), item, wanted);
      }
      values.push(item);
      return;
    }
    const length = shape[depth] as number;
    if (!isList(item) || item.length !== length) throw ragged(depth, item);
    const isRow = depth === shape.length - 1;
    if (isRow) {
      const type = dtypeOfTypedArray(item) ?? 'plain';
      if (type !== 'plain') checkAttached(op, place(depth), item as Uint8Array);
      rowType = rowType === undefined || rowType === type ? type : 'plain';
    }
    for (let i = 0; i < length; i++) {
      const entry = item[i];
      if (isRow && typeof entry === 'number') {
        sawNumber = true;
        values.push(entry);
      } else {
        path[depth] = i;
        visit(entry, depth + 1);
      }
    }
  };
  visit(data, 0);

  if (rowType !== undefined && rowType !== 'plain') {
    return { shape, values, dtype: rowType, isTyped: true };
  }
  return { shape, values, dtype: defaultType(values, sawNumber, sawBigint), isTyped: false };
}
