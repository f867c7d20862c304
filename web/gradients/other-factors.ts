// The partial derivatives of a product within cells.
import { div, maximum, mul } from '../ops/arithmetic.js';
import { equal, less } from '../ops/comparisons.js';
import { neg } from '../ops/functions.js';
import { stopGradient } from '../ops/stop-gradient.js';
import { where } from '../ops/where.js';
import type { Tensor } from '../tensor.js';
import type { Cells } from './cells.js';
import { positions } from './tools.js';

/** From 1 for ±1 down to 0 for a value that nothing can be divided by: 0, ±∞ or NaN. */
function tamenessOf(values: Tensor): Tensor {
  const size = maximum(values, neg(values));
  return where(less(size, 1), size, where(equal(size, size), div(1, maximum(size, 1)), 0));
}

/** True for one of the least of `scores` in each cell. */
function isLeast(cells: Cells, scores: Tensor): Tensor {
  const order = positions(scores);
  const candidates = where(equal(scores, cells.meet(scores, 'min')), order, -1);
  return equal(order, cells.meet(candidates, 'max'));
}

/**
 * For each of `values`, the product of the others in its cell. Dividing the whole product by one
 * factor fails at 0 and ∞, and where the whole leaves the range of floats. So each cell's two
 * wildest factors stay out of it, and are multiplied in afterwards, which derivatives see too.
 */
export function otherFactors(cells: Cells, values: Tensor): Tensor {
  const tameness = tamenessOf(stopGradient(values));
  const isFirst = isLeast(cells, tameness);
  const isSecond = where(isFirst, false, isLeast(cells, where(isFirst, 2, tameness)));
  const rest = where(maximum(isFirst, isSecond), 1, values);
  // Past two wild factors the product is 0, infinite or NaN anyway, and only a sign is left to undo.
  const divisor = where(equal(tameness, 0), where(less(rest, 0), -1, 1), rest);
  const unlessOwn = (isPivot: Tensor): Tensor =>
    where(isPivot, 1, cells.meet(where(isPivot, values, 1), 'prod'));
  return mul(mul(div(cells.meet(rest, 'prod'), divisor), unlessOwn(isSecond)), unlessOwn(isFirst));
}
