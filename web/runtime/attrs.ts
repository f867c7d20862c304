// Checks the options and non-tensor arguments of a call, and turns them into attributes, the form
// in which C++ takes them. Each attribute's kind, and so its check, comes from src/ops/attrs.h.
import { type DType, isInteger } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { showShape, sizeOf } from '../shapes.js';
import { Tensor } from '../tensor.js';
import { flatten, isForeign, isList } from './flatten.js';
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

/**
 * Limits an integer to ±2^53. That is far beyond any real size, and both a JavaScript number and an
 * int64 hold it exactly.
 */
function saturate(value: number): number {
  return Math.max(-(2 ** 53), Math.min(2 ** 53, value));
}

/**
 * Checks a tensor that stands for one integer (`rank` 0) or for a short list of them (`rank` 1).
 */
function checkIntegerTensor(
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

/**
 * If `value` is a tensor, of this library or another, returns its elements. Otherwise returns
 * `value`.
 */
function elementsOf(op: string, name: string, value: unknown, rank: number): unknown {
  if (value instanceof Tensor) {
    value.checkReadable(op, name);
    checkIntegerTensor(op, name, value.dtype, value.dims, rank);
    return value.values(op);
  }
  if (!isForeign(value)) return value;
  const { values, shape, dtype, isTyped } = flatten(op, name, value);
  checkIntegerTensor(op, name, isTyped ? dtype : 'int32', shape, rank);
  return values;
}

/**
 * Reads a list of integers from an array, an integer tensor, or an array that mixes numbers with
 * one-element tensors. A list that is not a shape, such as the ends of a slice, may hold
 * infinities.
 */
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

function toAxes(op: string, name: string, value: unknown): number[] {
  const isOne = Number.isInteger(value) || typeof value === 'bigint';
  if (isOne || isList(value) || value instanceof Tensor || isForeign(value))
    return toIntegers(op, name, isOne ? [value] : value, false);
  throw badArgument(op, name, value, 'an integer, or a list of integers');
}

function toRange(op: string, name: string, value: unknown): number[] {
  const ends = isList(value) && value.length === 2 ? [value[0], value[1]] : [undefined];
  if (ends.every((end) => typeof end === 'number' || typeof end === 'bigint')) {
    // Adding 0 turns -0 into 0. The bits of -0 are those of kUnknown, which marks an unknown size.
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

/** The attribute that an option stands for. Wherever an op takes `axes`, `axis` means the same. */
export function attrNamed({ required, options }: OpSchema, name: string): string {
  return name === 'axis' && (options.includes('axes') || required.includes('axes')) ? 'axes' : name;
}

/** Checks the value of the attribute `attr`, which the caller knows as `name`, and stores it. */
function setAttr(op: string, attrs: Attrs, attr: string, name: string, value: unknown): void {
  const { kind, choices } = attrSchemas[attr] as AttrSchema;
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
    // A double cannot hold every 64-bit integer, so the part that it loses is passed separately.
    if (name === 'fill' && typeof value === 'bigint' && Number.isFinite(nearest)) {
      attrs.fillRemainder = Number(value - BigInt(nearest));
    }
    checked = nearest;
  } else if (kind === 'bins') {
    attrs.loneBins = typeof value === 'number' || typeof value === 'bigint';
    checked = toIntegers(op, name, attrs.loneBins ? [value] : value, false);
  } else if (kind === 'axes') {
    if (attrs.axes !== undefined)
      throw new StrewError('argument', `${op}: axis and axes are the same option; give only one`);
    checked = toAxes(op, name, value);
  } else if (kind === 'ranges') {
    attrs.loneRange = !(isList(value) && isList(value[0]));
    checked = attrs.loneRange ? toRange(op, name, value) : toRanges(op, name, value as unknown[]);
  } else {
    checked = toIntegers(op, name, value, kind === 'shape');
  }
  (attrs as AttrRecord)[attr] = checked;
}

/**
 * Builds the attributes for a public call of `op`. They come from its `options` object and from
 * `named`, which holds the positional arguments that are not tensors. An option that is really an
 * optional input, such as `weights`, is left for the caller to pick up. Errors name `label`.
 */
export function toAttrs(
  label: string,
  op: OpSchema,
  options: unknown,
  named?: Readonly<AttrRecord>,
): Attrs {
  if (options === undefined && named === undefined) return noAttrs;
  const attrs: Attrs = {};
  for (const name in named) setAttr(label, attrs, attrNamed(op, name), name, named[name]);
  if (options === undefined) return attrs;
  checkIsOptions(label, options);
  for (const name in options) {
    const attr = attrNamed(op, name);
    if (op.options.includes(attr)) {
      const value = (options as AttrRecord)[name];
      if (value !== undefined) setAttr(label, attrs, attr, name, value);
    } else if (!op.optionalInputs.includes(name)) {
      const known = op.options.flatMap((each) => (each === 'axes' ? ['axis', each] : each));
      throw unknownOption(label, name, [...op.optionalInputs, ...known]);
    }
  }
  return attrs;
}
