// The jobs as a user of strew writes them: from basic ops, which `compile` fuses. The narrow ones
// are the benchmark's own code. It writes the wide ones for several libraries at once, so they
// are spelled out here for strew alone.
import { NARROW_JOBS, type Sizes } from 'demo:benchmark';
import * as strew from 'strew';
import {
  add,
  argmax,
  div,
  gather,
  maximum,
  mul,
  neg,
  reshape,
  segmentReduce,
  segmentSoftmax,
  sqrt,
  sub,
  sum,
  type Tensor,
} from 'strew';

type Tensors = Record<string, Tensor>;

const WIDE_JOBS: Record<string, (inputs: Tensors, sizes: Sizes) => Tensor> = {
  sentences({ table, ids, mask }) {
    // #region sentences
    const words = mul(gather(table, ids), reshape(mask, [...mask.shape, 1]));
    const means = div(sum(words, { axes: 1 }), sum(mask, { axes: 1, keepDims: true }));
    return div(means, sqrt(sum(mul(means, means), { axes: 1, keepDims: true })));
    // #endregion
  },

  attention({ h, asSource, asTarget, from, to }, { nodes, heads }) {
    // #region attention
    const [sent, taken] = [asSource, asTarget].map((a) => sum(mul(h, a), { axes: -1 }));
    const scores = add(gather(sent, from), gather(taken, to));
    const shares = segmentSoftmax(maximum(scores, mul(scores, 0.2)), to, nodes);
    return segmentReduce(mul(gather(h, from), reshape(shares, [-1, heads, 1])), to, nodes);
    // #endregion
  },

  edgeDots({ x, from, to }) {
    // #region edgeDots
    return sum(mul(gather(x, from), gather(x, to)), { axes: -1 });
    // #endregion
  },

  kMeans({ points, means }, { centres, width }) {
    // #region kMeans
    const gaps = sub(reshape(points, [-1, 1, width]), means);
    const closest = argmax(neg(sum(mul(gaps, gaps), { axes: -1 })), { axis: -1 });
    return segmentReduce(points, closest, centres, { reduce: 'mean' });
    // #endregion
  },
};

export const runJob = (kind: string, inputs: Tensors, sizes: Sizes): Tensor =>
  kind in WIDE_JOBS
    ? WIDE_JOBS[kind](inputs, sizes)
    : NARROW_JOBS[kind].run(strew, inputs, sizes).result;
