// Gradients of gathers that are fused with a reduction. None holds the gathered rows, and only the
// gradient of a table is as large as a table.
import { StrewError } from '../errors.js';
import { div, maximum, mul } from '../ops/arithmetic.js';
import { broadcastTo } from '../ops/broadcast-to.js';
import { cast } from '../ops/cast.js';
import { equal, greater } from '../ops/comparisons.js';
import { withShape } from '../ops/reshape.js';
import { where } from '../ops/where.js';
import { apply, applyForAll } from '../runtime/call.js';
import { type Attrs, ops } from '../runtime/schema.js';
import type { Backward, GradientRule, GradientRules } from '../runtime/tape.js';
import { isSameShape, sizeOf } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import { plainTable } from './tables.js';
import { fullLike, perRow, positions } from './tools.js';

interface Edges {
  readonly from: Tensor;
  readonly to: Tensor;
  readonly bounds: Attrs['bounds'];
}

const rowCount = (x: Tensor): number => x.dims[0] as number;

/** The gradient of `table`, whose rows are at the edges' starts, from `values` at their ends. */
function sumBack(
  table: Tensor,
  values: Tensor,
  { from, to, bounds }: Edges,
  weights?: Tensor,
): Tensor {
  // Under the option `dtype`, the values may be narrower than the table.
  const dtype =
    table.dtype === 'float64' || (values.dtype === 'float16' && table.dtype === 'float32')
      ? table.dtype
      : undefined;
  const attrs = { bounds, count: rowCount(table), dtype, storedType: table.dtype };
  return apply(ops.gatherReduce, [values, to, from, weights], attrs);
}

/** The gradient of `weights`: for each, the dot product of the parts of two rows that it weighs. */
function dotsFor(weights: Tensor, x: Tensor, dy: Tensor, { from, to, bounds }: Edges): Tensor {
  const heads = weights.dims.slice(from.dims.length);
  const row = [sizeOf(heads), sizeOf(x.dims.slice(1 + heads.length))];
  const [a, b] = [x, dy].map((table) => withShape(table, [rowCount(table), ...row]));
  return withShape(apply(ops.gatherDot, [a, from, b, to], { bounds }), weights.dims);
}

/** True for the edges whose start is not skipped, if any can be. */
function liveEdges(x: Tensor, { from, bounds }: Edges): Tensor | undefined {
  if (bounds !== 'skip') return undefined;
  return greater(apply(ops.pickRows, [from], { xShape: [rowCount(x)], bounds }), -1);
}

function countsOf(x: Tensor, dy: Tensor, edges: Edges): Tensor {
  const live = liveEdges(x, edges);
  const ones = live ? cast(live, 'int32') : fullLike(dy, 1, [], 'int32');
  return apply(ops.segmentReduce, [ones, edges.to], { bounds: edges.bounds, count: rowCount(dy) });
}

/** 1 for the last edge into each row, and 0 for the others. */
function lastEdges(x: Tensor, dy: Tensor, edges: Edges): Tensor {
  const { to, bounds } = edges;
  const order = positions(to);
  const live = liveEdges(x, edges);
  const attrs: Attrs = { bounds, count: rowCount(dy), reduce: 'max' };
  const last = apply(ops.segmentReduce, [live ? where(live, order, -1) : order, to], attrs);
  return cast(equal(apply(ops.gather, [last, to], { bounds }), order), dy.dtype);
}

/** The gradients of a table that is not quantised, and of the weights. */
function plainGradients(
  { dy, attrs: { reduce = 'sum' } }: Backward,
  x: Tensor,
  edges: Edges,
  weights: Tensor | undefined,
): [() => Tensor, () => Tensor] {
  if (reduce === 'min' || reduce === 'max' || reduce === 'prod') {
    const { from, to, bounds } = edges;
    let both: Tensor[] | undefined;
    const gradient = (output: number): Tensor => {
      const attrs = { bounds, reduce, weightsOnly: output === 1 };
      const found = both ?? applyForAll(ops.gatherReduceGrad, [dy, x, from, to, weights], attrs);
      if (output === 0) both = found;
      return found[output] as Tensor;
    };
    return [() => gradient(0), () => gradient(1)];
  }
  const wide = reduce === 'mean' && dy.dtype === 'float16' ? cast(dy, 'float32') : dy;
  const share = reduce === 'mean' ? div(wide, perRow(maximum(countsOf(x, dy, edges), 1), dy)) : dy;
  const mask = reduce === 'replace' ? lastEdges(x, dy, edges) : undefined;
  const masked = (factors: Tensor): Tensor =>
    mask ? mul(factors, perRow(mask, factors)) : factors;
  return [
    () => sumBack(x, share, edges, weights ? masked(weights) : mask),
    () => masked(dotsFor(weights as Tensor, x, share, edges)),
  ];
}

/** For an op whose inputs are a table, two of indices, weights, scales and biases. */
function edgeGradients(backward: Backward, edges: Edges): ReturnType<GradientRule> {
  const [table, , , weights, ...factors] = backward.inputs;
  const attrs = { bits: backward.attrs.bits, bounds: edges.bounds };
  const [x, from, shares] = plainTable(table, edges.from, factors, attrs);
  const [dx, dWeights] = plainGradients(backward, x, { ...edges, from }, weights);
  return [dx, undefined, undefined, dWeights, ...shares(dx)];
}

export const edgeRules: GradientRules = {
  gatherReduce: (backward) => {
    const [, from, to] = backward.inputs;
    return edgeGradients(backward, { from, to, bounds: backward.attrs.bounds });
  },
  embeddingBag: (backward) => {
    const [table, ids, offsets] = backward.inputs;
    const { bounds, includeLastOffset, paddingIndex } = backward.attrs;
    if (rowCount(backward.y) === 0) return [];
    const to = apply(ops.bagIds, [ids, offsets], { includeLastOffset });
    const unpadded = (): Tensor =>
      apply(ops.pickRows, [ids], { xShape: [rowCount(table)], bounds, paddingIndex });
    const edges: Edges =
      paddingIndex === undefined
        ? { from: ids, to, bounds }
        : { from: unpadded(), to, bounds: 'skip' };
    return edgeGradients(backward, edges);
  },
  gatherDot: ({ dy, inputs, attrs: { bounds, aBits, bBits } }) => {
    const [a, aIds, aShares] = plainTable(inputs[0], inputs[1], inputs.slice(4), {
      bounds,
      bits: aBits,
    });
    const [b, bIds, bShares] = plainTable(inputs[2], inputs[3] as Tensor, inputs.slice(6), {
      bounds,
      bits: bBits,
    });
    const picks = dy.dims.slice(0, dy.dims.length - a.dims.length + 2);
    const [from, to] = [aIds, bIds].map((ids) =>
      isSameShape(ids.dims, picks) ? ids : broadcastTo(ids, picks),
    ) as [Tensor, Tensor];
    const da = (): Tensor => sumBack(a, b, { from, to, bounds }, dy);
    const db = (): Tensor => sumBack(b, a, { from: to, to: from, bounds }, dy);
    return [da, undefined, db, undefined, ...aShares(da), ...bShares(db)];
  },
  gatherReduceGrad: ({ attrs }) => {
    const advice = 'use gather and segmentReduce instead';
    throw new StrewError(
      'argument',
      `grad: a fused '${attrs.reduce}' has no second gradient; ${advice}`,
    );
  },
};
