// Turns a grid into pixels, on whichever device holds it.
import * as strew from 'strew';
import { add, cast, div, greater, mul, sub, type Tensor, where } from 'strew';
import { LEVELS, PIXELS } from './palette.js';
import { packed, scaleFor } from './scale.js';

/**
 * An RGBA pixel for each bin, and the scale for `readScale`. Totals span decades, so they ask for a
 * log scale.
 */
export const shade = strew.compile((grid: Tensor, prefersLog: boolean) => {
  const cells = strew.reshape(grid, [-1]);
  const values = cells.dtype === 'int32' ? where(cells, cast(cells, 'float32'), Number.NaN) : cells;
  const scale = scaleFor(values, prefersLog);
  const [place, low, high] = [values, ...scale.ends].map((x) =>
    where(scale.isLogarithmic, strew.log(x), x),
  );
  const first = strew.floor(mul(scale.start, LEVELS));
  const spread = add(first, mul(div(sub(place, low), sub(high, low)), sub(LEVELS, first)));
  // If all bins are alike, they take the top of the palette.
  const level = where(greater(high, low), where(greater(spread, first), spread, first), LEVELS);
  const isShown = strew.less(strew.abs(values), Infinity);
  const colour = cast(where(isShown, strew.minimum(level, LEVELS - 1), -1), 'int32');
  const pixels = strew.gather(PIXELS, colour, { bounds: 'skip' });
  return { pixels: strew.reshape(pixels, grid.shape), scale: packed(scale) };
});
