// One frame of the map: every point goes to its bin, on whichever device holds the points.
import { add, cast, floor, mul, type Reduce, scatterNdUpdate, scope, type Tensor } from 'strew';

export interface Binning {
  xy: Tensor;
  values: Tensor;
  /** A grid of NaN, `[columns, rows]`, which marks the bins that no point reaches. */
  empty: Tensor;
  zoom: number;
  pan: [number, number];
  reduce: Reduce;
}

export async function bin({ xy, values, empty, zoom, pan, reduce }: Binning) {
  // #region density
  using grid = scope(() => {
    const bins = cast(floor(add(mul(xy, zoom), pan)), 'int32');
    // 'skip' drops the points that are out of view.
    return scatterNdUpdate(empty, bins, values, { reduce, includeSelf: false, bounds: 'skip' });
  });
  const pixels = await grid.read(); // The same lines run on wasm and on WebGPU.
  // #endregion
  return pixels as Float32Array;
}
