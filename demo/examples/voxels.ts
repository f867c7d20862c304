// Downsamples a point cloud into a sparse voxel grid, which costs nothing where there are no points.
//   npm run example -- voxels

import {
  gatherNd,
  histogram,
  nonzero,
  scope,
  segmentArgmax,
  segmentReduce,
  type Tensor,
  tensor,
  unique,
} from 'strew';
import { runIfMain } from './support/main.js';
import { seeded } from './support/random.js';
import { heatMap, LINES_PER_ROW, timed } from './support/terminal.js';

/** One row for each voxel, in the order of their coordinates. */
export interface Voxels {
  coordinates: Tensor;
  /** How many points it holds, and their mean. */
  counts: Tensor;
  centroids: Tensor;
  /** The number of its point with the greatest score. */
  best: Tensor;
}

/** Groups finite `points` `[n, 3]` by voxel, and drops the voxels with fewer than `leastPoints`. */
export function downsample(
  points: Tensor,
  scores: Tensor,
  voxelSize: number,
  leastPoints = 1,
): Voxels {
  return scope(() => {
    const cells = points.div(voxelSize).floor().cast('int32');
    const { values, inverse, counts } = unique(cells, { axis: 0 });
    const occupied = values.shape[0];
    const kept = nonzero(counts.greaterEqual(leastPoints));
    return {
      coordinates: gatherNd(values, kept),
      counts: gatherNd(counts, kept),
      centroids: gatherNd(segmentReduce(points, inverse, occupied, { reduce: 'mean' }), kept),
      best: gatherNd(segmentArgmax(scores, inverse, occupied), kept),
    };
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
    return curve.map((centre) => centre + (i % 10 === 0 ? 1000 : 0.6) * (random() - 0.5));
  });
  const heights = points.map(([, , z]) => z + 1.5);
  return { points: tensor(points), heights: tensor(heights) };
}

await runIfMain(import.meta.url, () => {
  const { points, heights } = syntheticScan(200_000);
  const { result: voxels, time } = timed(() => downsample(points, heights, 0.1, 3));
  console.log(`${points.shape[0]} points, some of them 5,000 voxels away, downsampled in ${time}`);
  console.log(`${voxels.counts.size} voxels are filled. The greatest height, from above:`);
  const fromAbove = histogram(voxels.centroids.slice([0, 0], [Infinity, 2]), {
    bins: [28 / LINES_PER_ROW, 56],
    range: [
      [-3.75, 3.25],
      [-3.5, 3.5],
    ],
    weights: heights.gather(voxels.best),
    reduce: 'max',
  });
  console.log(heatMap(fromAbove));
});
