// A cloud's values as WebGPU takes them. It has no float64.
import type { Range } from './bulk.js';
import type { Scale } from './scale.js';

/** Sizes that float32 holds, with room for sums. */
const SIZES: Range = [1e-30, 1e30];
/** A span below this share of its ends has too few of float32's digits left to tell bins apart. */
const LEAST_SPAN = 1e-4;

const sizeOf = (range: Range): number => Math.max(...range.map(Math.abs));

/** Values that huddle far from 0, as timestamps do, keep their differences once `offset` is off. */
export function narrow(values: Float32Array | Float64Array) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const size = sizeOf([low, high]);
  const offset = high - low < size / 100 ? low : 0;
  return {
    offset,
    shifted: offset === 0 ? values : values.map((value) => value - offset),
    isOutOfRange: size > SIZES[1] || (size > 0 && size < SIZES[0]),
  };
}

export type Narrowed = ReturnType<typeof narrow>;

export const isBlurred = ({ ends }: Scale): boolean =>
  ends[1] - ends[0] < LEAST_SPAN * sizeOf(ends);

export function withOffset(scale: Scale, offset: number): Scale {
  const [ends, whole] = [scale.ends, scale.whole].map(
    ([low, high]): Range => [low + offset, high + offset],
  );
  return { ...scale, ends, whole };
}
