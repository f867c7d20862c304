// Gradients of gatherReduce, embeddingBag and gatherDot. All three are treated as edges, each of
// which leads from a row of a table to a row of the result or of a second table. Their gradients
// are the same fused ops with the edges reversed, so the gathered rows are never stored. The
// exception is a minimum, maximum or product of quantised rows, which must be decoded first.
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
import {
  type LazyGradient,
  plainTable,
  type ScalesAndBiases,
  scaleAndBiasGradients,
} from './tables.js';
import { fullLike, gradMul, perRow, positions } from './tools.js';

interface Edges {
  readonly from: Tensor;
  readonly to: Tensor;
  readonly bounds: Attrs['bounds'];
}

/** A table's rows; or, if it is quantised, its codes, scales and biases, and bits. */
type Table = readonly [rows: Tensor, scaling?: ScalesAndBiases, bits?: number | undefined];

/** Which factor of each product is the gradient that flows back. */
type Cotangent = Attrs['cotangent'];

const rowCount = (x: Tensor): number => x.dims[0] as number;

/**
 * The gradient of `table`: each edge carries a weighted row of `values` from its end back to its
 * start.
 */
function sumBack(
  table: Tensor,
  [values, scaling = [], bits]: Table,
  { from, to, bounds }: Edges,
  weights: Tensor | undefined,
  cotangent: Cotangent,
): Tensor {
  // The forward op's `dtype` option may have made the values narrower than the table. The sum is
  // then taken in the table's dtype.
  const dtype =
    table.dtype === 'float64' || (values.dtype === 'float16' && table.dtype === 'float32')
      ? table.dtype
      : undefined;
  const attrs = { bounds, count: rowCount(table), dtype, storedType: table.dtype, bits, cotangent };
  return apply(ops.gatherReduce, [values, to, from, weights, ...scaling], attrs);
}

/** For each edge, the dot product of the row of `a` at its start and the row of `b` at its end. */
function dots(
  [a, aScaling = [], aBits]: Table,
  [b, bScaling = [], bBits]: Table,
  { from, to, bounds }: Edges,
  cotangent?: Cotangent,
): Tensor {
  const inputs = [a, from, b, to, aScaling[0], aScaling[1], ...bScaling];
  return apply(ops.gatherDot, inputs, { bounds, aBits, bBits, cotangent });
}

/**
 * The gradient of `weights`. Each weight scales one head of an edge's row, so its gradient is the
 * dot product of that head with the same head of `dy`.
 */
function dotsFor(weights: Tensor, table: Table, dy: Tensor, edges: Edges): Tensor {
  const [x, scaling] = table;
  if (scaling?.[0]) return dots(table, [dy], edges, 'second');
  const heads = weights.dims.slice(edges.from.dims.length);
  const row = [sizeOf(heads), sizeOf(x.dims.slice(1 + heads.length))];
  const inHeads = (rows: Tensor): Table => [withShape(rows, [rowCount(rows), ...row])];
  return withShape(dots(inHeads(x), inHeads(dy), edges, 'second'), weights.dims);
}

/**
 * The gradients of `table` and of its scales and biases, where each edge is a weighted dot with a
 * row of `other`. The cotangent is either `other` ('first') or the weights ('second').
 */
function tableGradients(
  table: Table,
  other: Table,
  edges: Edges,
  weights: Tensor | undefined,
  cotangent: Cotangent,
): LazyGradient[] {
  const [x, [scales, biases] = [], bits] = table;
  const inputs = [x, scales, biases, edges.from] as Inputs;
  return [
    () => sumBack(x, other, edges, weights, cotangent),
    ...scaleAndBiasGradients(inputs, edges.bounds, (unit) => {
      const terms = dots([x, unit, bits], other, edges);
      if (weights === undefined) return terms;
      const factors = cast(weights, terms.dtype);
      return cotangent === 'first' ? gradMul(terms, factors) : gradMul(factors, terms);
    }),
  ];
}

/** True for the edges whose start is not skipped, or undefined if `bounds` skips nothing. */
function liveEdges(x: Tensor, { from, bounds }: Edges): Tensor | undefined {
  if (bounds !== 'skip') return undefined;
  return greater(apply(ops.pickRows, [from], { xShape: [rowCount(x)], bounds }), -1);
}

/** How many edges reach each row of the result, not counting skipped ones. */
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

/**
 * The rule that gatherReduce and embeddingBag share. The inputs of both are a table, two tensors of
 * indices, weights, scales and biases.
 */
function edgeGradients({ dy, inputs, attrs }: Backward, edges: Edges): ReturnType<GradientRule> {
  const [x, , , weights, ...scaling] = inputs;
  const { reduce, bits } = attrs;
  const { bounds } = edges;
  if (reduce === 'min' || reduce === 'max' || reduce === 'prod') {
    const [rows, from, scalingGradients] = plainTable(x, edges.from, scaling, { bits, bounds });
    let both: Tensor[] | undefined;
    // One call gives the gradients of both the table and the weights. The table's is asked for
    // first, if at all, so its call is kept for the weights.
    const gradient =
      (output: number): LazyGradient =>
      () => {
        const options = { bounds, reduce, weightsOnly: output === 1 };
        const found =
          both ?? applyForAll(ops.gatherReduceGrad, [dy, rows, from, edges.to, weights], options);
        if (output === 0) both = found;
        return found[output] as Tensor;
      };
    return [gradient(0), undefined, undefined, gradient(1), ...scalingGradients(gradient(0))];
  }
  const table: Table = [x, scaling, bits];
  const wide = reduce === 'mean' && dy.dtype === 'float16' ? cast(dy, 'float32') : dy;
  const dSums = reduce === 'mean' ? div(wide, perRow(maximum(countsOf(x, dy, edges), 1), dy)) : dy;
  const used = reduce === 'replace' ? lastEdges(x, dy, edges) : edges;
  const [dx, ...scalingGradients] = tableGradients(table, [dSums], used, weights, 'first');
  const dWeights: LazyGradient = () => dotsFor(weights as Tensor, table, dSums, used);
  return [dx, undefined, undefined, dWeights, ...scalingGradients];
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
    // Ids are checked before they are broadcast, so that a bad one is reported at its own position.
    const forEachPick = (ids: Tensor, [table]: Table): Tensor =>
      isSameShape(ids.dims, picks)
        ? ids
        : broadcastTo(apply(ops.pickRows, [ids], { xShape: [rowCount(table)], bounds }), picks);
    const [from, to] = [forEachPick(inputs[1], a), forEachPick(inputs[3] as Tensor, b)];
    const [da, ...aScalingGradients] = tableGradients(a, b, { from, to, bounds }, dy, 'second');
    const [db, ...bScalingGradients] = tableGradients(
      b,
      a,
      { from: to, to: from, bounds },
      dy,
      'second',
    );
    return [da, undefined, db, undefined, ...aScalingGradients, ...bScalingGradients];
  },
  gatherReduceGrad: ({ attrs }) => {
    const advice = 'use gather and segmentReduce instead';
    throw new StrewError(
      'argument',
      `grad: a fused '${attrs.reduce}' has no second gradient; ${advice}`,
    );
  },
};
