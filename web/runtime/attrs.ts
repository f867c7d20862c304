// The checks that turn an op's options into attributes.
import { type DType, isInteger } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { showShape, sizeOf } from '../shapes.js';
import { Tensor } from '../tensor.js';
import { flatten, isForeign } from './flatten.js';
import {
  badArgument,
  checkDType,
  checkIsOptions,
  choose,
  describe,
  unknownOption,
} from './options.js';
import { isScalar } from './plain.js';
import { type AttrSchema, type Attrs, attrSchemas, type OpSchema } from './schema.js';
import { maxRank } from './wasm.js';

type AttrRecord = Record<string, unknown>;

export const noAttrs: Attrs = {};

/** Integers saturate here, far past any size, so that they stay exact on both sides. */
function saturate(value: number): number {
  return Math.max(-(2 ** 53), Math.min(2 ** 53, value));
}

function checkIntegers(
  op: string,
  name: string,
  dtype: DType,
  shape: readonly number[],
  rank: number,
): void {
  if (!isInteger(dtype)) {
    throw new StrewError('dtype', `${op}: ${name} has dtype ${dtype}, but needs integers`);
  }
  const size = sizeOf(shape);
  if (rank === 0 ? size !== 1 : shape.length > 1 || size > maxRank) {
    const wanted = rank === 0 ? 'one element' : `a list of at most ${maxRank}`;
    throw new StrewError(
      'shape',
      `${op}: ${name} has shape ${showShape(shape)}, but must be ${wanted}`,
    );
  }
}

/** The elements of a tensor, this library's or another's. Any other value stays as it is. */
function elementsOf(op: string, name: string, value: unknown, rank: number): unknown {
  if (value instanceof Tensor) {
    value.checkReadable(op, name);
    checkIntegers(op, name, value.dtype, value.dims, rank);
    return value.values(op);
  }
  if (!isForeign(value)) return value;
  const { values, shape, dtype, isTyped } = flatten(op, name, value);
  checkIntegers(op, name, isTyped ? dtype : 'int32', shape, rank);
  return values;
}

/** Reads numbers, an integer tensor, or a list that mixes numbers and one-element tensors. */
export function toIntegers(op: string, name: string, value: unknown, isShape = true): number[] {
  const list = elementsOf(op, name, value, 1);
  if (!isList(list)) throw badArgument(op, name, value, 'a list of integers');
  const { length } = list;
  if (length > maxRank) {
    const message = `${op}: ${name} has ${length} entries, but the rank is at most ${maxRank}`;
    throw new StrewError('shape', message);
  }
  const integers: number[] = [];
  for (let i = 0; i < length; i++) {
    let entry = list[i];
    if (entry instanceof Tensor || isForeign(entry))
      entry = (elementsOf(op, `${name}[${i}]`, entry, 0) as ArrayLike<unknown>)[0];
    if (typeof entry === 'bigint') entry = Number(entry);
    const isOpenEnd = !isShape && (entry === Infinity || entry === -Infinity);
    if (!Number.isInteger(entry) && !isOpenEnd) {
      const message = `${op}: ${name}[${i}] is ${describe(entry)}, but must be an integer`;
      throw new StrewError(isShape ? 'shape' : 'argument', message);
    }
    integers.push(saturate(entry as number) + 0);
  }
  return integers;
}

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);

function toRange(op: string, name: string, value: unknown): number[] {
  const ends = isList(value) && value.length === 2 ? [value[0], value[1]] : [undefined];
  if (ends.every((end) => typeof end === 'number' || typeof end === 'bigint')) {
    // The bits of -0 would spell an unknown size.
    return ends.map((end) => Number(end) + 0);
  }
  throw badArgument(op, name, value, 'a pair of numbers, [low, high]');
}

function toRanges(op: string, name: string, list: ArrayLike<unknown>): number[] {
  const { length } = list;
  if (2 * length > maxRank) {
    const message = `${op}: ${name} has ${length} pairs, but may have at most ${maxRank / 2}`;
    throw new StrewError('shape', message);
  }
  return Array.from({ length }, (_, i) => toRange(op, `${name}[${i}]`, list[i])).flat();
}

/** Checks one attribute and stores it in `attrs`. */
function setAttr(op: string, attrs: Attrs, name: string, value: unknown): void {
  const { kind, choices } = attrSchemas[name] as AttrSchema;
  let checked = value;
  if (kind === 'integer') {
    if (typeof value === 'bigint') checked = Number(value);
    if (!Number.isInteger(checked)) throw badArgument(op, name, value, 'an integer');
    checked = saturate(checked as number);
  } else if (kind === 'choice') {
    choose(op, name, value, choices);
  } else if (kind === 'boolean') {
    if (typeof value !== 'boolean') throw badArgument(op, name, value, 'true or false');
  } else if (kind === 'dtype') {
    checkDType(op, value);
  } else if (kind === 'number') {
    if (!isScalar(value)) throw badArgument(op, name, value, 'a number');
    const nearest = Number(value);
    if (typeof value === 'bigint' && Number.isFinite(nearest)) {
      attrs.fillRemainder = Number(value - BigInt(nearest));
    }
    checked = nearest;
  } else if (kind === 'bins') {
    attrs.loneBins = typeof value === 'number' || typeof value === 'bigint';
    checked = toIntegers(op, name, attrs.loneBins ? [value] : value, false);
  } else if (kind === 'ranges') {
    attrs.loneRange = !(isList(value) && isList(value[0]));
    checked = attrs.loneRange ? toRange(op, name, value) : toRanges(op, name, value as unknown[]);
  } else {
    const isOneAxis = kind === 'axes' && typeof value === 'number';
    checked = toIntegers(op, name, isOneAxis ? [value] : value, kind === 'shape');
  }
  (attrs as AttrRecord)[name] = checked;
}

/**
 * Checks the `options` of a public call of `op`, and its positional non-tensor arguments, which are
 * `named` as attributes. The caller takes the options that are optional inputs.
 */
export function toAttrs(
  label: string,
  op: OpSchema,
  options: unknown,
  named?: Readonly<AttrRecord>,
): Attrs {
  if (options === undefined && named === undefined) return noAttrs;
  const attrs: Attrs = {};
  for (const name in named) setAttr(label, attrs, name, named[name]);
  if (options === undefined) return attrs;
  checkIsOptions(label, options);
  for (const name in options) {
    if (op.options.includes(name)) {
      const value = (options as AttrRecord)[name];
      if (value !== undefined) setAttr(label, attrs, name, value);
    } else if (!op.optionalInputs.includes(name)) {
      throw unknownOption(label, name, [...op.optionalInputs, ...op.options]);
    }
  }
  return attrs;
}
