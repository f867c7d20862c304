// One frame of the map: every point goes to its bin, on whichever device holds the points.
import { histogram, sum, type Tensor } from 'strew';
import type { Box } from './clouds.js';

export interface Binning {
  xy: Tensor;
  /** Without them the points are counted. */
  weights: Tensor | undefined;
  reduce: 'sum' | 'mean' | 'max';
  bins: [columns: number, rows: number];
  range: Box;
}

/** A grid of `[columns, rows]`. An empty bin has a count of 0, or a value of NaN. */
export function bin({ xy, weights, reduce, bins, range }: Binning): Tensor {
  // #region binning
  // xy is [n, 2], and range is the view. Without weights, it counts.
  const fill = weights ? Number.NaN : 0;
  const grid = histogram(xy, { bins, range, weights, reduce, fill });
  // #endregion
  return grid;
}

/** How many points `grid`, which `binning` gave, was made of. */
export async function countInView(binning: Binning, grid: Tensor): Promise<number> {
  using counts = binning.weights && bin({ ...binning, weights: undefined, reduce: 'sum' });
  using total = sum(counts ?? grid);
  return Number((await total.read())[0]);
}
