// Gradients through quantised tables and searches. None holds a widened table.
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
import type { GradientRules } from '../runtime/tape.js';
import type { Inputs, Tensor } from '../tensor.js';
import { gradDiv, gradMul, perRow, positions, withoutFill } from './tools.js';

export type Share = () => Tensor;

/** A table's scales and biases, if it is quantised. */
export type Factors = readonly (Tensor | number | undefined)[];

/**
 * The gradients of the scales and of the biases. A row is linear in both, so `termsOf` gives each
 * pick's part in one of them from the table in which that is 1, and the other 0.
 */
export function factorShares(
  [codes, scales, biases, ids]: Inputs,
  bounds: Attrs['bounds'],
  termsOf: (unit: Factors) => Tensor,
): Share[] {
  const share = (factors: Tensor, unit: Factors) => (): Tensor => {
    let totals = termsOf(unit);
    if (ids) totals = apply(ops.segmentReduce, [totals, ids], { count: codes?.dims[0], bounds });
    return withShape(factors.size === 1 ? sum(totals) : totals, factors.dims);
  };
  return [share(scales as Tensor, [1]), share(biases as Tensor, [0, 1])];
}

/** Likewise, from the gradient of the decoded rows. */
function decodedShares(inputs: Inputs, attrs: Attrs, dRows: Share): Share[] {
  return factorShares(inputs, attrs.bounds, ([scale, bias]) => {
    const rows = apply(ops.dequantize, [inputs[0], scale, bias, inputs[3]], withoutFill(attrs));
    return sum(mul(dRows(), rows), { axes: -1 });
  });
}

/**
 * A table and ids that pick the same rows as those given, of which the table is not quantised; and
 * what makes the gradients of scales and biases of that table's. It holds the picked rows.
 */
export function plainTable(
  table: Tensor,
  ids: Tensor,
  [scales, biases]: Inputs,
  attrs: Attrs,
): [table: Tensor, ids: Tensor, shares: (dTable: Share) => Share[]] {
  if (scales === undefined) return [table, ids, () => []];
  const rows = apply(ops.pickRows, [ids], { xShape: table.dims, bounds: attrs.bounds });
  const inputs = [table, scales, biases, withShape(rows, [rows.size])];
  return [
    apply(ops.dequantize, inputs, attrs),
    where(less(rows, 0), -1, positions(rows)),
    (dTable) => decodedShares(inputs, attrs, dTable),
  ];
}

export const tableRules: GradientRules = {
  dequantize: ({ dy, inputs, attrs }) => [undefined, ...decodedShares(inputs, attrs, () => dy)],
  nearest: ({
    dy,
    y,
    outputs,
    inputs: [table, queries, , ...factors],
    attrs: { metric, bits },
  }) => {
    const bounds = 'skip';
    const [rows, ids, shares] = plainTable(table, outputs[1] as Tensor, factors, { bits, bounds });
    const isWide = [y, queries, ...factors].some((input) => input?.dtype === 'float64');
    const x = cast(gather(rows, ids, { bounds }), isWide ? 'float64' : 'float32');
    const query = withShape(cast(queries, x.dtype), [
      ...y.dims.slice(0, -1),
      1,
      x.dims.at(-1) as number,
    ]);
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
    const dRows: Share = () =>
      apply(ops.gatherGrad, [gradientOf(x, query), ids], { xShape: rows.dims, bounds });
    const dQueries: Share = () => sum(gradientOf(query, x), { axes: -2 });
    return [dRows, dQueries, undefined, ...shares(dRows)];
  },
};
