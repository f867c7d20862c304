// Gradients of the variances and quantiles of segments.
import { add, maximum, mul, sub } from '../ops/arithmetic.js';
import { bincount } from '../ops/bincount.js';
import { cast } from '../ops/cast.js';
import { gather } from '../ops/gather.js';
import { withShape } from '../ops/reshape.js';
import { segmentReduce } from '../ops/segment-reduce.js';
import { applyForAll } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { GradientRules } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import { asDType, gradDiv, gradMul, keptIds, perRow, sumTo } from './tools.js';

const skip = { bounds: 'skip' } as const;

export const statisticRules: GradientRules = {
  segmentVariance: ({ dy, inputs: [values, allIds, mask], attrs }) => [
    () => {
      const { count = 0, correction = 1 } = attrs;
      const { ids, bounds } = keptIds(allIds, mask, attrs);
      const centred = (x: Tensor): Tensor =>
        sub(x, gather(segmentReduce(x, ids, count, { bounds, reduce: 'mean' }), ids, { bounds }));
      const counts = cast(bincount(ids, count, { bounds }), dy.dtype);
      const slopes = gradDiv(mul(dy, 2), perRow(maximum(sub(counts, correction), 0), dy));
      // Far from the origin the mean is rounded by more than the deviations can bear. Centring them
      // again removes that error.
      return gradMul(gather(slopes, ids, { bounds }), centred(centred(values)));
    },
  ],
  // A quantile is a weighted mean of two values, and of equal values the earlier counts as lesser.
  segmentQuantile: ({ dy, inputs, attrs }) => {
    const [values, ids, q, mask] = inputs;
    const neighbours = applyForAll(ops.quantileNeighbours, inputs, attrs);
    const [fractions, below, above] = neighbours as [Tensor, Tensor, Tensor];
    const scattered = (weights: Tensor, positions: Tensor): Tensor =>
      segmentReduce(gradMul(dy, weights), positions, values.size, skip);
    return [
      () =>
        withShape(
          add(scattered(sub(1, fractions), below), scattered(fractions, above)),
          values.dims,
        ),
      undefined,
      () => {
        const flat = asDType(withShape(values, [values.size]), fractions.dtype);
        const gaps = sub(gather(flat, above, skip), gather(flat, below, skip));
        const counts = bincount(ids, attrs.count ?? 0, { bounds: attrs.bounds, mask });
        return sumTo(gradMul(dy, mul(gaps, perRow(sub(counts, 1), dy))), q.dims);
      },
    ];
  },
};
