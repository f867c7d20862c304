// The partial derivatives of a scatter that multiplies: for each factor, the product of the others.
import { div, maximum, mul } from '../ops/arithmetic.js';
import { equal, less } from '../ops/comparisons.js';
import { neg } from '../ops/functions.js';
import { stopGradient } from '../ops/stop-gradient.js';
import { where } from '../ops/where.js';
import type { Tensor } from '../tensor.js';
import type { Cells } from './cells.js';
import { positions } from './tools.js';

/**
 * How safe it is to divide by each value: min(|x|, 1 / |x|). That is 1 for ±1, and falls to 0 for
 * 0, ±∞ and NaN.
 */
function safetyOf(values: Tensor): Tensor {
  const size = maximum(values, neg(values));
  return where(less(size, 1), size, where(equal(size, size), div(1, maximum(size, 1)), 0));
}

/** True for exactly one element of each cell, which has the cell's least score. */
function isLeast(cells: Cells, scores: Tensor): Tensor {
  const order = positions(scores);
  const candidates = where(equal(scores, cells.reduceInCells(scores, 'min')), order, -1);
  return equal(order, cells.reduceInCells(candidates, 'max'));
}

/**
 * For each of `values`, the product of the other values in its cell.
 *
 * Dividing the whole product by the value would fail at 0 and ∞, and where the whole product
 * overflows or underflows. So each cell's two least safe factors are left out of the product, and
 * multiplied in after the division. Two are needed for the second derivative to be right at a zero.
 */
export function otherFactors(cells: Cells, values: Tensor): Tensor {
  const safety = safetyOf(stopGradient(values));
  const isFirst = isLeast(cells, safety);
  const isSecond = where(isFirst, false, isLeast(cells, where(isFirst, 2, safety)));
  const rest = where(maximum(isFirst, isSecond), 1, values);
  // A cell with a third factor of 0, ∞ or NaN has a product of 0, ∞ or NaN whichever factor is left
  // out. Only that factor's sign needs to be divided out.
  const divisor = where(equal(safety, 0), where(less(rest, 0), -1, 1), rest);
  const unlessOwn = (isPivot: Tensor): Tensor =>
    where(isPivot, 1, cells.reduceInCells(where(isPivot, values, 1), 'prod'));
  return mul(
    mul(div(cells.reduceInCells(rest, 'prod'), divisor), unlessOwn(isSecond)),
    unlessOwn(isFirst),
  );
}
