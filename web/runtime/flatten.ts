// JavaScript values read as a shape and a flat list of elements.
import type { DType, ForeignTensor, Scalar } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { showShape, sizeOf } from '../shapes.js';
import { badArgument, checkDType, describe, ownTensor } from './options.js';
import { defaultType, type Flat } from './plain-numbers.js';
import { maxRank } from './wasm.js';

export type { Flat };

/** Past this a JavaScript array is slow or cannot be made; typed arrays have no such limit. */
const mostNestedElements = 2 ** 26;

/** A built-in getter, which is right for other realms and for subclasses such as Buffer. */
function builtIn<T>(key: PropertyKey): (this: unknown) => T {
  const prototype: object = Object.getPrototypeOf(Int8Array.prototype);
  return Object.getOwnPropertyDescriptor(prototype, key)?.get as () => T;
}

const builtInTag = builtIn<string | undefined>(Symbol.toStringTag);
const builtInLength = builtIn<number>('length');
const dtypesByTag: Record<string, DType> = {};

export function dtypeOfTypedArray(value: unknown): DType | undefined {
  const tag = builtInTag.call(value);
  if (tag === undefined) return undefined;
  dtypesByTag[tag] ??= tag.replace(/^Big|(Clamped)?Array$/g, '').toLowerCase() as DType;
  return dtypesByTag[tag];
}

/** The true length of a typed array, whatever a subclass says. */
export function lengthOf(array: Uint8Array): number {
  return builtInLength.call(array);
}

/** A detached array looks empty, but cannot be read. */
export function checkAttached(op: string, name: string, array: Uint8Array): void {
  if (array.length > 0) return;
  try {
    array.at(0);
  } catch {
    throw new StrewError('argument', `${op}: ${name} is a typed array whose buffer is detached`);
  }
}

function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || dtypeOfTypedArray(value) !== undefined;
}

/** `[1, 2]` for the element at flat `position`, or nothing for a scalar. */
export function positionIn(shape: readonly number[], position: number): string {
  let rest = position;
  const coordinates = [...shape].reverse().map((length) => {
    const coordinate = rest % length;
    rest = Math.floor(rest / length);
    return coordinate;
  });
  return shape.length > 0 ? `[${coordinates.reverse().join(', ')}]` : '';
}

/** Refuses a shape too large for plain arrays, on the way in or out. */
export function checkNestable(op: string, name: string, shape: readonly number[]): void {
  let entries = 1;
  for (const length of shape) {
    entries *= length;
    if (entries <= mostNestedElements) continue;
    const advice = `more than ${mostNestedElements} elements need one typed array`;
    throw new StrewError('memory', `${op}: ${name} has shape ${showShape(shape)}; ${advice}`);
  }
}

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
    const given = showShape(shape.map(describe));
    throw new StrewError(
      'shape',
      `${op}: ${name}.dims, ${given}, does not fit its ${count} elements`,
    );
  }
  return { ...flat, shape, ...(dtype && { dtype, isTyped: true }) };
}

/** Reads every element once, so that a getter cannot change what was checked. */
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
