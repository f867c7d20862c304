// Which values get which colours.
import { type Range, rangesOf } from './bulk.js';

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

/** `values` are those of the bins that hold a point, and `cover` is their share of all bins. */
export function scaleFor(values: Float64Array, cover: number, prefersLog: boolean): Scale {
  const { whole, bulk } = rangesOf(values, 0.002, 0.02);
  const isLogarithmic = prefersLog && bulk[0] > 0;
  const least = bulk[1] / MOST_RATIO;
  // The legend of a count should not start at 8.6 points.
  if (isLogarithmic) bulk[0] = Math.max(bulk[0], least > 1 ? Math.round(least) : least);
  // The darkest colours show only in a mass. Scattered, they are lost against the background.
  const start = MOST_LIFT * Math.max(0, 1 - cover / 0.25);
  return { ends: bulk, whole, isLogarithmic, start };
}
