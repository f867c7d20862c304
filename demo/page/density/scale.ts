// Which values get which colours.
import * as strew from 'strew';
import { div, greater, maximum, mul, sub, type Tensor, where } from 'strew';
import { type Range, rangesIn } from './bulk.js';

/** A wider log scale would spend its colours on stray points, and wash out the rest. */
const MOST_RATIO = 48;
/** How much of the palette's dark end a picture of lone points passes over. */
const MOST_LIFT = 0.45;

export interface Scale {
  /** The values at the ends of the colours. */
  ends: Range;
  /** The least and the greatest value, which may lie beyond them. */
  whole: Range;
  isLogarithmic: boolean;
  /** Where in the palette, from 0 to 1, the colours start. */
  start: number;
}

/** The members of a {@link Scale} as tensors. A bin with no value is NaN among `values`. */
export function scaleFor(values: Tensor, prefersLog: boolean) {
  const { count, whole, bulk } = rangesIn(values, 0.002, 0.02);
  const isLogarithmic = greater(bulk[0], prefersLog ? 0 : Infinity);
  const least = div(bulk[1], MOST_RATIO);
  // The legend of a count should not start at 8.6 points.
  const floor = where(greater(least, 1), strew.round(least), least);
  const ends = [where(isLogarithmic, maximum(bulk[0], floor), bulk[0]), bulk[1]];
  // The darkest colours show only in a mass. Scattered, they are lost against the background.
  const start = mul(strew.relu(sub(1, div(count, 0.25 * values.size))), MOST_LIFT);
  return { count, ends, whole, isLogarithmic, start };
}

/** One short tensor, for one read. */
export function packed({ count, ends, whole, isLogarithmic, start }: ReturnType<typeof scaleFor>) {
  const parts = [count, ...ends, ...whole, strew.cast(isLogarithmic, count.dtype), start];
  return strew.concat(parts.map((part) => strew.reshape(part, [1])));
}

/** Undefined if no bin has a value. */
export async function readScale(numbers: Tensor): Promise<Scale | undefined> {
  const [count, low, high, least, most, isLog, start] = (await numbers.read()) as Float32Array;
  if (count === 0) return undefined;
  return { ends: [low, high], whole: [least, most], isLogarithmic: isLog === 1, start };
}
