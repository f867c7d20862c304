// Gradients of gathers that are fused with a reduction. None holds the gathered rows.
import { StrewError } from '../errors.js';
import { div, maximum, mul } from '../ops/arithmetic.js';
import { cast } from '../ops/cast.js';
import { equal } from '../ops/comparisons.js';
import { gather } from '../ops/gather.js';
import { apply, applyForAll } from '../runtime/call.js';
import { type Attrs, ops } from '../runtime/schema.js';
import type { Backward, GradientRules } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import { fullLike, perRow, positions } from './tools.js';

function sumAlong(
  x: Tensor,
  from: Tensor,
  to: Tensor,
  count: number,
  weights: Tensor | undefined,
  attrs: Attrs,
): Tensor {
  return apply(ops.gatherReduce, [x, from, to, weights], { ...attrs, count });
}

function rowCount(x: Tensor): number {
  return x.dims[0] as number;
}

/** 1 for the last edge into each row, and 0 for the others. */
function lastEdges(x: Tensor, from: Tensor, to: Tensor, dy: Tensor, attrs: Attrs): Tensor {
  const ones = fullLike(x, 1, [rowCount(x)], 'int32');
  const order = positions(fullLike(x, 0, from.dims, 'int32'));
  const last = apply(ops.gatherReduce, [ones, from, to, order], {
    ...attrs,
    count: rowCount(dy),
    reduce: 'max',
  });
  return cast(equal(gather(last, to, { bounds: attrs.bounds }), order), dy.dtype);
}

/** The gradients of the table and of the weights. */
function edgeGradients(
  { dy, y, attrs: { reduce = 'sum', count: _, fill: __, fillRemainder: ___, ...attrs } }: Backward,
  x: Tensor,
  from: Tensor,
  to: Tensor,
  weights: Tensor | undefined,
): [() => Tensor, () => Tensor] {
  if (reduce === 'min' || reduce === 'max' || reduce === 'prod') {
    const both = applyForAll(ops.gatherReduceGrad, [dy, x, from, to, weights], {
      ...attrs,
      reduce,
    });
    return [() => both[0] as Tensor, () => both[1] as Tensor];
  }
  let share = dy;
  if (reduce === 'mean') {
    const ones = fullLike(x, 1, [rowCount(x)], 'float32');
    const counts = sumAlong(ones, from, to, rowCount(y), undefined, attrs);
    share = div(dy, perRow(maximum(counts, 1), dy));
  }
  const mask = reduce === 'replace' ? lastEdges(x, from, to, dy, attrs) : undefined;
  const masked = (factors: Tensor): Tensor => (mask ? mul(factors, mask) : factors);
  return [
    () => sumAlong(share, to, from, rowCount(x), weights ? masked(weights) : mask, attrs),
    () => masked(apply(ops.edgeDot, [x, from, share, to], attrs)),
  ];
}

export const edgeRules: GradientRules = {
  gatherReduce: (backward) => {
    const [x, from, to, weights] = backward.inputs;
    const [dx, dWeights] = edgeGradients(backward, x, from, to, weights);
    return [dx, undefined, undefined, dWeights];
  },
  embeddingBag: (backward) => {
    const [table, ids, offsets, weights] = backward.inputs;
    if (rowCount(backward.y) === 0) return [];
    const bags = apply(ops.bagIds, [ids, offsets]);
    const [dTable, dWeights] = edgeGradients(backward, table, ids, bags, weights);
    return [dTable, undefined, undefined, dWeights];
  },
  edgeDot: ({ dy, inputs: [a, from, b, to], attrs }) => [
    () => sumAlong(b, to as Tensor, from, rowCount(a), dy, attrs),
    undefined,
    () => sumAlong(a, from, to as Tensor, rowCount(b), dy, attrs),
  ],
  gatherReduceGrad: ({ attrs }) => {
    const advice = 'use gather and segmentReduce instead';
    throw new StrewError(
      'argument',
      `grad: a fused '${attrs.reduce}' has no second gradient; ${advice}`,
    );
  },
};
