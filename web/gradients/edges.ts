// Gradients of gathers that are fused with a reduction. Only the gradient of a table is as large as
// a table, and only an extreme or a product of quantised rows holds what is gathered.
import { StrewError } from '../errors.js';
import { div, maximum } from '../ops/arithmetic.js';
import { broadcastTo } from '../ops/broadcast-to.js';
import { cast } from '../ops/cast.js';
import { equal, greater } from '../ops/comparisons.js';
import { withShape } from '../ops/reshape.js';
import { where } from '../ops/where.js';
import { apply, applyForAll } from '../runtime/call.js';
import { type Attrs, ops } from '../runtime/schema.js';
import type { Backward, GradientRule, GradientRules } from '../runtime/tape.js';
import { isSameShape, sizeOf } from '../shapes.js';
import type { Inputs, Tensor } from '../tensor.js';
import { type Factors, factorShares, plainTable, type Share } from './tables.js';
import { fullLike, gradMul, perRow, positions } from './tools.js';

interface Edges {
  readonly from: Tensor;
  readonly to: Tensor;
  readonly bounds: Attrs['bounds'];
}

/** Its rows or codes, and what a quantised one has besides. */
type Table = readonly [rows: Tensor, factors?: Factors, bits?: number | undefined];

/** Which factor of each product is the gradient that flows back. */
type Cotangent = Attrs['cotangent'];

const rowCount = (x: Tensor): number => x.dims[0] as number;

/** The gradient of `table`, whose rows are at the edges' starts, from `values` at their ends. */
function sumBack(
  table: Tensor,
  [values, factors = [], bits]: Table,
  { from, to, bounds }: Edges,
  weights: Tensor | undefined,
  cotangent: Cotangent,
): Tensor {
  // Under the option `dtype`, the values may be narrower than the table.
  const dtype =
    table.dtype === 'float64' || (values.dtype === 'float16' && table.dtype === 'float32')
      ? table.dtype
      : undefined;
  const attrs = { bounds, count: rowCount(table), dtype, storedType: table.dtype, bits, cotangent };
  return apply(ops.gatherReduce, [values, to, from, weights, ...factors], attrs);
}

function dots(
  [a, aFactors = [], aBits]: Table,
  [b, bFactors = [], bBits]: Table,
  { from, to, bounds }: Edges,
  cotangent?: Cotangent,
): Tensor {
  const inputs = [a, from, b, to, aFactors[0], aFactors[1], ...bFactors];
  return apply(ops.gatherDot, inputs, { bounds, aBits, bBits, cotangent });
}

/** The gradient of `weights`: for each, the dot product of the parts of two rows that it weighs. */
function dotsFor(weights: Tensor, table: Table, dy: Tensor, edges: Edges): Tensor {
  const [x, factors] = table;
  if (factors?.[0]) return dots(table, [dy], edges, 'second');
  const heads = weights.dims.slice(edges.from.dims.length);
  const row = [sizeOf(heads), sizeOf(x.dims.slice(1 + heads.length))];
  const inHeads = (rows: Tensor): Table => [withShape(rows, [rowCount(rows), ...row])];
  return withShape(dots(inHeads(x), inHeads(dy), edges, 'second'), weights.dims);
}

/**
 * The gradients of `table` and of its scales and biases, where each edge is a weighted dot with a
 * row of `other`. The cotangent is either `other` ('first') or the weights ('second').
 */
function tableShares(
  table: Table,
  other: Table,
  edges: Edges,
  weights: Tensor | undefined,
  cotangent: Cotangent,
): Share[] {
  const [x, [scales, biases] = [], bits] = table;
  const inputs = [x, scales, biases, edges.from] as Inputs;
  return [
    () => sumBack(x, other, edges, weights, cotangent),
    ...factorShares(inputs, edges.bounds, (unit) => {
      const terms = dots([x, unit, bits], other, edges);
      if (weights === undefined) return terms;
      const factors = cast(weights, terms.dtype);
      return cotangent === 'first' ? gradMul(terms, factors) : gradMul(factors, terms);
    }),
  ];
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

/** The same edges, with all but the last into each row skipped. */
function lastEdges(x: Tensor, dy: Tensor, { from, to, bounds }: Edges): Edges {
  const starts = apply(ops.pickRows, [from], { xShape: [rowCount(x)], bounds });
  const ends = apply(ops.pickRows, [to], { xShape: [rowCount(dy)], bounds });
  const order = positions(ends);
  const attrs: Attrs = { bounds: 'skip', count: rowCount(dy), reduce: 'max' };
  const last = apply(ops.segmentReduce, [where(greater(starts, -1), order, -1), ends], attrs);
  const isLast = equal(apply(ops.gather, [last, ends], { bounds: 'skip' }), order);
  return { from: starts, to: where(isLast, ends, -1), bounds: 'skip' };
}

/** For an op whose inputs are a table, two of indices, weights, scales and biases. */
function edgeGradients({ dy, inputs, attrs }: Backward, edges: Edges): ReturnType<GradientRule> {
  const [x, , , weights, ...factors] = inputs;
  const { reduce, bits } = attrs;
  const { bounds } = edges;
  if (reduce === 'min' || reduce === 'max' || reduce === 'prod') {
    const [rows, from, shares] = plainTable(x, edges.from, factors, { bits, bounds });
    let both: Tensor[] | undefined;
    const gradient =
      (output: number): Share =>
      () => {
        const options = { bounds, reduce, weightsOnly: output === 1 };
        const found =
          both ?? applyForAll(ops.gatherReduceGrad, [dy, rows, from, edges.to, weights], options);
        if (output === 0) both = found;
        return found[output] as Tensor;
      };
    return [gradient(0), undefined, undefined, gradient(1), ...shares(gradient(0))];
  }
  const table: Table = [x, factors, bits];
  const wide = reduce === 'mean' && dy.dtype === 'float16' ? cast(dy, 'float32') : dy;
  const share = reduce === 'mean' ? div(wide, perRow(maximum(countsOf(x, dy, edges), 1), dy)) : dy;
  const used = reduce === 'replace' ? lastEdges(x, dy, edges) : edges;
  const [dx, ...shares] = tableShares(table, [share], used, weights, 'first');
  const dWeights: Share = () => dotsFor(weights as Tensor, table, share, used);
  return [dx, undefined, undefined, dWeights, ...shares];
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
    const a: Table = [inputs[0], inputs.slice(4, 6), aBits];
    const b: Table = [inputs[2], inputs.slice(6), bBits];
    const picks = dy.dims.slice(0, dy.dims.length - inputs[0].dims.length + 2);
    const [from, to] = [inputs[1], inputs[3] as Tensor].map((ids) =>
      isSameShape(ids.dims, picks) ? ids : broadcastTo(ids, picks),
    ) as [Tensor, Tensor];
    const [da, ...aShares] = tableShares(a, b, { from, to, bounds }, dy, 'second');
    const [db, ...bShares] = tableShares(b, a, { from: to, to: from, bounds }, dy, 'second');
    return [da, undefined, db, undefined, ...aShares, ...bShares];
  },
  gatherReduceGrad: ({ attrs }) => {
    const advice = 'use gather and segmentReduce instead';
    throw new StrewError(
      'argument',
      `grad: a fused '${attrs.reduce}' has no second gradient; ${advice}`,
    );
  },
};
