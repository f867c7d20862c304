// Turns a tensor's flat values into nested arrays, for `toArray`, and into text, for `toString`.
import { type DType, isFloat, type NestedArray, type TypedArray } from './dtypes.js';

/** A tensor with more elements than this is printed with only the two ends of each long axis. */
const mostElementsShown = 100;

export function nest(values: TypedArray, shape: readonly number[], dtype: DType): NestedArray {
  let next = 0;
  const build = (axis: number): NestedArray => {
    const length = shape[axis];
    if (length === undefined) {
      const value = values[next++] as number | bigint;
      return dtype === 'bool' ? value !== 0 : value;
    }
    const row: NestedArray[] = [];
    for (let i = 0; i < length; i++) row.push(build(axis + 1));
    return row;
  };
  return build(0);
}

function halfToNumber(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  let magnitude = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
  if (exponent === 31) magnitude = fraction === 0 ? Infinity : NaN;
  return bits >> 15 ? -magnitude : magnitude;
}

function formatElement(stored: number | bigint, dtype: DType): string {
  if (dtype === 'bool') return String(stored !== 0);
  if (!isFloat(dtype)) return String(stored);
  const value = dtype === 'float16' ? halfToNumber(stored as number) : (stored as number);
  const digits = dtype === 'float16' ? 4 : 7;
  return String(
    Number.isInteger(value) && Math.abs(value) < 1e15 ? value : +value.toPrecision(digits),
  );
}

/** Prints a tensor. It reads only the elements that it shows, so a large tensor is not copied. */
export function formatTensor(
  storage: TypedArray,
  shape: readonly number[],
  dtype: DType,
  summary: string,
): string {
  const opening = 'tensor(';
  const shownAtEachEnd = storage.length <= mostElementsShown ? Infinity : shape.length > 3 ? 1 : 3;
  let widest = 0;
  const render = (axis: number, position: number): string => {
    const length = shape[axis];
    if (length === undefined) {
      const text = formatElement(storage[position] as number | bigint, dtype);
      widest = Math.max(widest, text.length);
      return shape.length > 1 ? text.padStart(widest) : text;
    }
    const parts: string[] = [];
    for (let i = 0; i < length; i++) {
      if (i === shownAtEachEnd && length > 2 * shownAtEachEnd) {
        parts.push('...');
        i = length - shownAtEachEnd;
      }
      parts.push(render(axis + 1, position * length + i));
    }
    const innerAxes = shape.length - axis - 1;
    const indent = ' '.repeat(opening.length + axis + 1);
    return `[${parts.join(innerAxes === 0 ? ', ' : `,${'\n'.repeat(Math.min(innerAxes, 2))}${indent}`)}]`;
  };
  if (storage.length === 0) return `${opening}[], ${summary})`;
  render(0, 0); // The first pass finds the width of the columns.
  return `${opening}${render(0, 0)}, ${summary})`;
}
