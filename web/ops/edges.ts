// Gathers fused with a reduction. Neither they nor their gradients hold the gathered rows.
import { StrewError } from '../errors.js';
import type { Attrs } from '../runtime/attrs.js';
import { Op } from '../runtime/op.js';
import type { Backward } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import { cast, div, equal, maximum, mul } from './arithmetic.js';
import { fullLike, positions } from './fill.js';
import { gather } from './gather.js';
import { perRow } from './reshape.js';
import type { SegmentReduceOptions } from './segment.js';
import type { CombineOptions, Reduce, TensorLike } from './types.js';

/** Options of {@link gatherReduce}. */
export interface GatherReduceOptions extends SegmentReduceOptions {
  /** One factor for each edge. */
  weights?: TensorLike | undefined;
}

/** Options of {@link embeddingBag}. */
export interface EmbeddingBagOptions extends CombineOptions {
  /** Where each bag starts in flat `ids`: from 0, and never falling. */
  offsets?: TensorLike | undefined;
  /** One factor for each id, in the shape of `ids`. */
  weights?: TensorLike | undefined;
  /** The default is `'sum'`. */
  reduce?: Reduce | undefined;
}

function sumAlong(
  x: Tensor,
  from: Tensor,
  to: Tensor,
  count: number,
  weights: Tensor | undefined,
  attrs: Attrs,
): Tensor {
  return gatherReduceOp.apply([x, from, to, weights], { ...attrs, count });
}

function rowCount(x: Tensor): number {
  return x.dims[0] as number;
}

/** 1 for the last edge into each row, and 0 for the others. */
function lastEdges(x: Tensor, from: Tensor, to: Tensor, dy: Tensor, attrs: Attrs): Tensor {
  const ones = fullLike(x, 1, [rowCount(x)], 'int32');
  const order = positions(fullLike(x, 0, from.dims, 'int32'));
  const last = gatherReduceOp.apply([ones, from, to, order], {
    ...attrs,
    count: rowCount(dy),
    reduce: 'max',
  });
  return cast(
    equal(gather(last, to, { bounds: (attrs as CombineOptions).bounds }), order),
    dy.dtype,
  );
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
    const both = gatherReduceGradOp.applyForAll([dy, x, from, to, weights], { ...attrs, reduce });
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
    () => masked(edgeDotOp.apply([x, from, share, to], attrs)),
  ];
}

const gatherReduceOp: Op = new Op(
  'gatherReduce',
  ['operand', 'indices', 'indices', 'operand'],
  (backward) => {
    const [x, from, to, weights] = backward.inputs;
    const [dx, dWeights] = edgeGradients(backward, x, from, to, weights);
    return [dx, undefined, undefined, dWeights];
  },
  ['weights'],
);

const embeddingBagOp = new Op(
  'embeddingBag',
  ['operand', 'indices', 'indices', 'operand'],
  (backward) => {
    const [table, ids, offsets, weights] = backward.inputs;
    if (rowCount(backward.y) === 0) return [];
    const bags = bagIdsOp.apply([ids, offsets]);
    const [dTable, dWeights] = edgeGradients(backward, table, ids, bags, weights);
    return [dTable, undefined, undefined, dWeights];
  },
  ['offsets', 'weights'],
);

/** For each edge, the dot product of `a[from]` and `b[to]`. */
const edgeDotOp: Op = new Op(
  'edgeDot',
  ['data', 'indices'],
  ({ dy, inputs: [a, from, b, to], attrs }) => [
    () => sumAlong(b, to as Tensor, from, rowCount(a), dy, attrs),
    undefined,
    () => sumAlong(a, from, to as Tensor, rowCount(b), dy, attrs),
  ],
);

/** The bag of each id. */
const bagIdsOp = new Op('bagIds', ['indices']);

const gatherReduceGradOp = new Op('gatherReduceGrad', ['data'], ({ attrs }) => {
  const advice = 'use gather and segmentReduce instead';
  throw new StrewError(
    'argument',
    `grad: a fused '${attrs.reduce}' has no second gradient; ${advice}`,
  );
});

/**
 * `segmentReduce(gather(x, from) * weights, to, count)` without the intermediate: one step of
 * message passing. An edge with either end skipped is ignored.
 */
export function gatherReduce(
  x: TensorLike,
  from: TensorLike,
  to: TensorLike,
  count: number,
  options?: GatherReduceOptions,
): Tensor {
  return gatherReduceOp.call([x, from, to], options, { count });
}

/**
 * One row for each bag: the reduction of the table's rows at its ids. `ids` is `[bags, length]`,
 * or flat with `offsets`. An empty bag gives 0; pad with -1 under `bounds: 'skip'`.
 */
export function embeddingBag(
  table: TensorLike,
  ids: TensorLike,
  options?: EmbeddingBagOptions,
): Tensor {
  return embeddingBagOp.call([table, ids], options);
}
