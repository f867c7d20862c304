// Turns a grid of values into a picture.
import { bulkOf } from './bulk.js';
import { LEVELS, PIXELS } from './palette.js';

/** A wider log scale would spend its colours on stray points, and wash out the rest. */
const MOST_RATIO = 48;

export interface Picture {
  image: ImageData;
  /** The values at the ends of the palette; undefined if no point is in view. */
  range: [number, number] | undefined;
  isLogarithmic: boolean;
}

/** A pixel for each element of `grid`. Totals span decades, so they ask for a log scale. */
export function shade(grid: Float32Array, width: number, prefersLog: boolean): Picture {
  const image = new ImageData(width, grid.length / width);
  const range = bulkOf(grid, 0.002);
  if (range === undefined) return { image, range, isLogarithmic: false };

  const isLogarithmic = prefersLog && range[0] > 0;
  if (isLogarithmic) {
    const least = range[1] / MOST_RATIO;
    // The legend of a count should not start at 8.6 points.
    range[0] = Math.max(range[0], least > 1 ? Math.round(least) : least);
  }
  const [low, high] = isLogarithmic ? range.map(Math.log) : range;
  // If all bins are alike, they take the middle of the palette.
  const [base, slope] = high > low ? [0, LEVELS / (high - low)] : [LEVELS / 2, 0];
  const pixels = new Uint32Array(image.data.buffer);
  for (let at = 0; at < grid.length; at++) {
    const value = grid[at];
    if (Number.isNaN(value)) continue;
    const level = base + ((isLogarithmic ? Math.log(value) : value) - low) * slope;
    pixels[at] = PIXELS[level > 0 ? (level < LEVELS ? level | 0 : LEVELS - 1) : 0];
  }
  return { image, range, isLogarithmic };
}
