// Turns a grid into a picture.
import { LEVELS, PIXELS } from './palette.js';
import { type Scale, scaleFor } from './scale.js';

export type Cells = Int32Array | Float32Array | Float64Array;

export interface Picture {
  image: ImageData;
  /** Undefined if no bin has a value. */
  scale: Scale | undefined;
}

/** A pixel for each of `cells`. Totals span decades, so they ask for a log scale. */
export function shade(cells: Cells, width: number, prefersLog: boolean): Picture {
  const image = new ImageData(width, cells.length / width);
  const none = cells instanceof Int32Array ? 0 : Number.NaN;
  const [places, values] = [new Int32Array(cells.length), new Float64Array(cells.length)];
  let count = 0;
  for (let at = 0; at < cells.length; at++) {
    if (cells[at] === none || !Number.isFinite(cells[at])) continue;
    places[count] = at;
    values[count++] = cells[at];
  }
  if (count === 0) return { image, scale: undefined };

  const scale = scaleFor(values.subarray(0, count), count / cells.length, prefersLog);
  const { ends, isLogarithmic } = scale;
  const [low, high] = isLogarithmic ? ends.map(Math.log) : ends;
  const first = Math.floor(scale.start * LEVELS);
  // If all bins are alike, they take the top of the palette.
  const [base, slope] = high > low ? [first, (LEVELS - first) / (high - low)] : [LEVELS, 0];
  const pixels = new Uint32Array(image.data.buffer);
  for (let at = 0; at < count; at++) {
    const level = base + ((isLogarithmic ? Math.log(values[at]) : values[at]) - low) * slope;
    pixels[places[at]] = PIXELS[level > first ? (level < LEVELS ? level | 0 : LEVELS - 1) : first];
  }
  return { image, scale };
}
