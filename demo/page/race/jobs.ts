// The jobs as a user of strew writes them: from basic ops, which `compile` fuses.
import {
  add,
  argmax,
  cast,
  compile,
  div,
  floor,
  gather,
  maximum,
  mul,
  neg,
  reshape,
  scatterNd,
  segmentReduce,
  segmentSoftmax,
  sigmoid,
  sqrt,
  sub,
  sum,
  type Tensor,
} from 'strew';
import { CENTRES, DAMPING, HEADS, SLOPE } from './constants.js';

export function sentences() {
  // #region Sentences
  return compile((table: Tensor, ids: Tensor, mask: Tensor) => {
    const sums = sum(mul(gather(table, ids), mask), { axes: 1 });
    return div(sums, sqrt(sum(mul(sums, sums), { axes: 1, keepDims: true })));
  });
  // #endregion
}

export function attention(nodes: number) {
  // #region Attention
  return compile((h: Tensor, send: Tensor, take: Tensor, from: Tensor, to: Tensor) => {
    const [sent, taken] = [send, take].map((a) => sum(mul(h, a), { axes: -1 }));
    const scores = add(gather(sent, from), gather(taken, to));
    const shares = segmentSoftmax(maximum(scores, mul(scores, SLOPE)), to, nodes);
    return segmentReduce(mul(gather(h, from), reshape(shares, [-1, HEADS, 1])), to, nodes);
  });
  // #endregion
}

export function links() {
  // #region Links
  return compile((x: Tensor, from: Tensor, to: Tensor) =>
    sigmoid(sum(mul(gather(x, from), gather(x, to)), { axes: -1 })),
  );
  // #endregion
}

export function pageRank(nodes: number) {
  // #region PageRank
  return compile((ranks: Tensor, degrees: Tensor, from: Tensor, to: Tensor) => {
    const arriving = segmentReduce(gather(div(ranks, degrees), from), to, nodes);
    return add(mul(arriving, DAMPING), 1 - DAMPING);
  });
  // #endregion
}

export function kMeans() {
  // #region k-means
  return compile((points: Tensor, centres: Tensor) => {
    const gaps = sub(reshape(points, [points.shape[0], 1, -1]), centres);
    const closest = argmax(neg(sum(mul(gaps, gaps), { axes: -1 })), { axis: -1 });
    return segmentReduce(points, closest, CENTRES, { reduce: 'mean' });
  });
  // #endregion
}

export function heatmap(side: number) {
  // #region Heatmap
  return compile((points: Tensor, values: Tensor) => {
    const cells = cast(floor(mul(add(points, 1), side / 2)), 'int32');
    return scatterNd(cells, values, [side, side]);
  });
  // #endregion
}
