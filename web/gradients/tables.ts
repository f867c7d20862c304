// Gradients of dequantize, nearest and within, and of the scales and biases of any quantised table. They
// decode only the rows that were picked, never a whole table.
import { mul, sub } from '../ops/arithmetic.js';
import { cast } from '../ops/cast.js';
import { less } from '../ops/comparisons.js';
import { gather } from '../ops/gather.js';
import { normalize } from '../ops/normalize.js';
import { sum } from '../ops/reductions.js';
import { withShape } from '../ops/reshape.js';
import { where } from '../ops/where.js';
import { apply } from '../runtime/call.js';
import { type Attrs, ops } from '../runtime/schema.js';
import type { Backward, GradientRules } from '../runtime/tape.js';
import { sizeOf } from '../shapes.js';
import type { Inputs, Tensor } from '../tensor.js';
import { gradDiv, gradMul, perRow, positions, withoutFill } from './tools.js';

/** Computes a gradient when it is called, so that one which nothing needs costs nothing. */
export type LazyGradient = () => Tensor;

/** A table's scales and biases, if it is quantised. */
export type ScalesAndBiases = readonly (Tensor | number | undefined)[];

/**
 * The gradients of a table's scales and of its biases. A decoded row is linear in both. So a pick's
 * contribution to its scale's gradient is what `termsOf` gives for a scale of 1 and no bias, and
 * its contribution to the bias's gradient is what it gives for a scale of 0 and a bias of 1.
 */
export function scaleAndBiasGradients(
  [codes, scales, biases, ids]: Inputs,
  bounds: Attrs['bounds'],
  termsOf: (unit: ScalesAndBiases) => Tensor,
): LazyGradient[] {
  const gradientOf = (member: Tensor, unit: ScalesAndBiases) => (): Tensor => {
    let totals = termsOf(unit);
    if (ids) totals = apply(ops.segmentReduce, [totals, ids], { count: codes?.dims[0], bounds });
    return withShape(member.size === 1 ? sum(totals) : totals, member.dims);
  };
  return [gradientOf(scales as Tensor, [1]), gradientOf(biases as Tensor, [0, 1])];
}

/** The gradients of the scales and biases, given the gradient of the decoded rows. */
function gradientsFromDecodedRows(
  inputs: Inputs,
  attrs: Attrs,
  dRows: LazyGradient,
): LazyGradient[] {
  return scaleAndBiasGradients(inputs, attrs.bounds, ([scale, bias]) => {
    const rows = apply(ops.dequantize, [inputs[0], scale, bias, inputs[3]], withoutFill(attrs));
    return sum(mul(dRows(), rows), { axes: -1 });
  });
}

/**
 * Lets a rule treat a quantised table as a plain one. It decodes the picked rows into a new table,
 * and returns that, ids that pick the same rows from it, and a function that turns its gradient
 * into those of the scales and biases. A plain table is returned as it is.
 */
export function plainTable(
  table: Tensor,
  ids: Tensor,
  [scales, biases]: Inputs,
  attrs: Attrs,
): [table: Tensor, ids: Tensor, scalingGradients: (dTable: LazyGradient) => LazyGradient[]] {
  if (scales === undefined) return [table, ids, () => []];
  const rows = apply(ops.pickRows, [ids], { xShape: table.dims, bounds: attrs.bounds });
  const inputs = [table, scales, biases, withShape(rows, [rows.size])];
  return [
    apply(ops.dequantize, inputs, attrs),
    where(less(rows, 0), -1, positions(rows)),
    (dTable) => gradientsFromDecodedRows(inputs, attrs, dTable),
  ];
}

/**
 * The rule of a search, whose second output lists the rows that it found. `pairUp` gives the query of
 * each of those rows, in a shape that broadcasts to theirs. `collect` is its reverse: it adds up the
 * gradients of the pairs for each query.
 */
function searchGradients(
  { dy, y, outputs, inputs: [table, queries, , scales, biases], attrs: { bits } }: Backward,
  metric: Attrs['metric'],
  pairUp: (queries: Tensor) => Tensor,
  collect: (dPairs: Tensor) => Tensor,
): (LazyGradient | undefined)[] {
  const bounds = 'skip';
  const [rows, ids, scalingGradients] = plainTable(table, outputs[1] as Tensor, [scales, biases], {
    bits,
    bounds,
  });
  const isWide = [y, queries, scales, biases].some((input) => input?.dtype === 'float64');
  const x = cast(gather(rows, ids, { bounds }), isWide ? 'float64' : 'float32');
  const query = pairUp(cast(queries, x.dtype));
  const ofEachPlace = (values: Tensor): Tensor => perRow(where(less(ids, 0), 0, values), x);
  const direction = (a: Tensor): Tensor => normalize(a, { epsilon: 0 });
  /** The gradient with respect to `a`, which is the found rows or the query. `b` is the other. */
  const gradientOf = (a: Tensor, b: Tensor): Tensor => {
    const flow = ofEachPlace(dy);
    if (metric === 'l2') return gradMul(flow, direction(sub(a, b)));
    if (metric !== 'cosine') return gradMul(flow, b);
    const unit = direction(a);
    const length = sum(mul(a, unit), { axes: -1, keepDims: true });
    const across = sub(direction(b), mul(unit, ofEachPlace(y)));
    // The cosine of a zero vector is the constant 0.
    return gradDiv(gradMul(where(length, flow, 0), across), length);
  };
  const dRows: LazyGradient = () =>
    apply(ops.gatherGrad, [gradientOf(x, query), ids], { xShape: rows.dims, bounds });
  const dQueries: LazyGradient = () => collect(gradientOf(query, x));
  return [dRows, dQueries, undefined, ...scalingGradients(dRows)];
}

export const tableRules: GradientRules = {
  dequantize: ({ dy, inputs, attrs }) => [
    undefined,
    ...gradientsFromDecodedRows(inputs, attrs, () => dy),
  ],
  nearest: (backward) =>
    searchGradients(
      backward,
      backward.attrs.metric,
      (queries) => withShape(queries, [...queries.dims.slice(0, -1), 1, ...queries.dims.slice(-1)]),
      (dPairs) => sum(dPairs, { axes: -2 }),
    ),
  within: (backward) => {
    const { dims } = backward.inputs[1];
    const to = backward.outputs[2] as Tensor;
    const xShape = [sizeOf(dims.slice(0, -1)), ...dims.slice(-1)];
    return searchGradients(
      backward,
      backward.attrs.metric ?? 'l2',
      (queries) => gather(withShape(queries, xShape), to),
      (dPairs) => withShape(apply(ops.gatherGrad, [dPairs, to], { xShape }), dims),
    );
  },
};
