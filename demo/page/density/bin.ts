// One frame of the map: every point goes to its bin, on whichever device holds the points.
import {
  add,
  cast,
  floor,
  full,
  histogram,
  mul,
  scatterNdUpdate,
  scope,
  sum,
  type Tensor,
} from 'strew';
import type { Box } from './clouds.js';

export interface Binning {
  xy: Tensor;
  /** Without them the points are counted. */
  weights: Tensor | undefined;
  reduce: 'sum' | 'mean' | 'max';
  bins: [columns: number, rows: number];
  range: Box;
}

/** `histogram` has no WebGPU kernel, so there it is spelled out. */
async function scatterToBins({ xy, weights, reduce, bins, range }: Binning): Promise<Tensor> {
  using made = weights ? full(bins, Number.NaN) : full(bins, 0, { dtype: 'int32' });
  using empty = await made.to(xy.device);
  return scope(() => {
    const zoom = range.map(([low, high], axis) => bins[axis] / (high - low));
    const pan = range.map(([low], axis) => -low * zoom[axis]);
    const cells = cast(floor(add(mul(xy, zoom), pan)), 'int32');
    return scatterNdUpdate(empty, cells, weights ?? 1, {
      reduce,
      includeSelf: false,
      bounds: 'skip',
    });
  });
}

/** A grid of `[columns, rows]`. An empty bin has a count of 0, or a value of NaN. */
export async function bin(binning: Binning): Promise<Tensor> {
  const { xy, weights, reduce, bins, range } = binning;
  if (xy.device === 'webgpu') return scatterToBins(binning);
  // #region density
  // xy is [n, 2], and range is the view. Without weights, it counts.
  const fill = weights ? Number.NaN : 0;
  const grid = histogram(xy, { bins, range, weights, reduce, fill });
  // #endregion
  return grid;
}

/** How many points `grid`, which `binning` gave, was made of. */
export async function countInView(binning: Binning, grid: Tensor): Promise<number> {
  using counts = binning.weights && (await bin({ ...binning, weights: undefined, reduce: 'sum' }));
  using total = sum(counts ?? grid);
  return Number((await total.read())[0]);
}
