// Max-pools the features of a point cloud into a voxel grid, dropping the points outside it.
//   npm run example -- voxels

import {
  cast,
  div,
  floor,
  max,
  scatterNdUpdate,
  scope,
  sub,
  type Tensor,
  tensor,
  zeros,
} from 'strew';
import { runIfMain } from './support/main.js';
import { seeded } from './support/random.js';
import { heatMap, LINES_PER_ROW, timed } from './support/terminal.js';

export interface Grid {
  /** The lowest corner, the size of a voxel and the number of voxels, along each axis. */
  origin: number[];
  voxelSize: number[];
  shape: number[];
}

/** Pools `features` `[n, channels]` of `points` `[n, 3]`. Empty voxels hold 0. */
export function maxPool(points: Tensor, features: Tensor, grid: Grid): Tensor {
  return scope(() => {
    const voxels = cast(floor(div(sub(points, grid.origin), grid.voxelSize)), 'int32');
    const empty = zeros([...grid.shape, features.shape[1]], { dtype: features.dtype });
    // Each coordinate is checked by itself, so a point past one edge never wraps into another row.
    return scatterNdUpdate(empty, voxels, features, {
      reduce: 'max',
      includeSelf: false,
      bounds: 'skip',
    });
  });
}

/** A scan of a trefoil knot, in which one point in ten is a stray echo from far away. */
function syntheticScan(count: number) {
  const random = seeded(3);
  const points = Array.from({ length: count }, (_, i) => {
    const t = 2 * Math.PI * random();
    const curve = [
      Math.cos(t) - 2 * Math.cos(2 * t),
      Math.sin(t) + 2 * Math.sin(2 * t),
      Math.sin(3 * t),
    ];
    return curve.map((centre) => centre + 0.6 * (random() - 0.5) + (i % 10 === 0 ? 10 : 0));
  });
  const heights = points.map(([, , z]) => [z + 1.5]);
  return { points: tensor(points), heights: tensor(heights) };
}

await runIfMain(import.meta.url, () => {
  const { points, heights } = syntheticScan(200_000);
  const shape = [28 / LINES_PER_ROW, 56, 16];
  const voxelSize = [7 / shape[0], 7 / shape[1], 3 / shape[2]];
  const grid = { origin: [-3.75, -3.5, -1.5], voxelSize, shape };

  const { result: pooled, time } = timed(() => maxPool(points, heights, grid));
  const filled = [...pooled.data()].filter((height) => height > 0).length;
  console.log(`${points.shape[0]} points into ${shape.join(' × ')} voxels in ${time}`);
  console.log(`${filled} voxels are filled. The greatest height, from above:`);
  console.log(heatMap(max(pooled, { axes: [2, 3] })));
});
