// The ops that add or multiply many terms: the option `dtype`, exact integer totals, and quantised
// tables in the place of plain ones.

import { bitsOf, cast, isFloat, limitsOf, promote } from './dtypes.js';
import * as indexing from './indexing.js';
import * as order from './order.js';
import { Refusal } from './plain.js';
import * as reductions from './reductions.js';
import { valuesOf } from './tables.js';

function exactType(terms, reduce) {
  if (reduce === 'mean') return bitsOf(terms) === 64 ? 'float64' : 'float32';
  return (reduce === 'sum' || reduce === 'prod') && bitsOf(terms) < 32 ? 'int32' : terms;
}

/** Reduces `terms` by `compute`, which is given the function that converts each of its operands. */
function total(terms, { dtype, reduce = 'sum' }, compute) {
  const computeIn = (type) => compute((x) => x && cast(x, type));
  if (dtype !== undefined) {
    if (dtype !== terms && (dtype === 'bool' || (isFloat(terms) && !isFloat(dtype)))) {
      throw new Refusal('dtype', 'the dtype is of a lesser kind');
    }
    return cast(computeIn(dtype === 'float16' ? 'float32' : dtype), dtype);
  }
  const exact = exactType(terms, reduce);
  if (isFloat(terms) || exact === 'bool') return compute((x) => x);
  if (reduce === 'mean') return cast(computeIn('float64'), exact);
  const totals = computeIn('bigint');
  const [least, greatest] = limitsOf(exact);
  if (totals.data.some((value) => value < least || value > greatest)) {
    throw new Refusal('dtype', 'a total does not fit');
  }
  return cast(totals, exact);
}

/** For the ops that count bools even under the option `dtype`. */
const counted = (dtype) => (dtype === 'bool' ? 'int32' : dtype);

const alongAxes =
  (op, reduce, termsOf) =>
  (x, { dtype, ...options } = {}) =>
    total(termsOf(x.dtype), { dtype, reduce }, (convert) => op(convert(x), options));

export const sum = alongAxes(reductions.sum, 'sum', counted);
export const cumsum = alongAxes(order.cumsum, 'sum', counted);
export const mean = alongAxes(reductions.mean, 'mean', (dtype) => dtype);

/** `op`, whose options are argument `at`, and whose first argument may be a quantised table. */
const overRows =
  (op, at) =>
  (table, ...rest) => {
    const x = valuesOf(table);
    const { dtype = table.codes && x.dtype, weights, ...options } = rest[at - 1] ?? {};
    const terms = weights && !table.codes ? promote(x.dtype, weights.dtype) : x.dtype;
    return total(terms, { dtype, reduce: options.reduce }, (convert) =>
      op(convert(x), ...rest.slice(0, at - 1), { ...options, weights: convert(weights) }),
    );
  };

export const segmentReduce = overRows(indexing.segmentReduce, 3);
export const gatherReduce = overRows(indexing.gatherReduce, 4);
export const embeddingBag = overRows(indexing.embeddingBag, 2);

export const matmul = (a, b, options = {}) =>
  total(promote(a.dtype, b.dtype), options, (convert) => reductions.matmul(convert(a), convert(b)));

export function gatherDot(aTable, aIds, bTable, bIds, { dtype, ...options } = {}) {
  const [a, b] = [valuesOf(aTable), valuesOf(bTable)];
  return total(counted(promote(a.dtype, b.dtype)), { dtype }, (convert) =>
    indexing.gatherDot(convert(a), aIds, convert(b), bIds, options),
  );
}

export function histogram(points, { dtype, weights, ...options }) {
  const [count] = points.shape;
  const terms = weights ?? { dtype: 'int32', shape: [count], data: Array(count).fill(1) };
  return total(terms.dtype, { dtype, reduce: options.reduce }, (convert) =>
    order.histogram(points, { ...options, weights: convert(terms) }),
  );
}
