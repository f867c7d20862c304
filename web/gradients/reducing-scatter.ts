// The gradient of a scatter under each `reduce`. It serves scatter, scatterNdUpdate,
// scatterElements and segmentReduce, which differ only in how they address their target.
import { add, div, maximum, mul } from '../ops/arithmetic.js';
import { broadcastTo } from '../ops/broadcast-to.js';
import { cast } from '../ops/cast.js';
import { equal } from '../ops/comparisons.js';
import type { Reduce } from '../ops/types.js';
import { where } from '../ops/where.js';
import type { Tensor } from '../tensor.js';
import type { Cells } from './cells.js';
import { otherFactors } from './other-factors.js';
import { fullLike, gradMul, splitAmongTies, sumTo, widened } from './tools.js';

export interface Scattered {
  /** The target before the scatter, if its old values took part in the reduction. */
  readonly self: Tensor | undefined;
  readonly updates: Tensor;
  readonly y: Tensor;
  readonly dy: Tensor;
  readonly reduce: Reduce;
  cells(): Cells;
  /** Gathers from a tensor that has the shape of `y`, at the places that the scatter wrote to. */
  pick(table: Tensor): Tensor;
}

/**
 * The gradients of the updates, and of the target's old values at the picked places. Both have the
 * shape of the picked values, or broadcast to it.
 */
interface PickGradients {
  ofUpdates(): Tensor;
  /** Absent for a sum, where the target's gradient is just `dy`. */
  ofSelf?(): Tensor;
}

function gradientsOfExtreme(
  { self, updates, y, dy, pick }: Scattered,
  cells: Cells,
): PickGradients {
  const result = pick(y);
  const isTied = equal(updates, result);
  const isSelfTied = self && equal(pick(self), result);
  const ties = cells.reduceInCells(cast(isTied, 'int32'), 'sum');
  const gradientOf = splitAmongTies(pick(dy), isSelfTied ? add(ties, isSelfTied) : ties);
  return { ofUpdates: () => gradientOf(isTied), ofSelf: () => gradientOf(isSelfTied as Tensor) };
}

function gradientsOfProduct({ self, updates, dy, pick }: Scattered, cells: Cells): PickGradients {
  const factors = broadcastTo(widened(updates), cells.shape);
  const slope = pick(dy);
  return {
    ofUpdates() {
      const others = otherFactors(cells, factors);
      return gradMul(slope, self ? mul(others, pick(self)) : others);
    },
    ofSelf: () => gradMul(slope, cells.reduceInCells(factors, 'prod')),
  };
}

function gradientsOf(scattered: Scattered): PickGradients {
  const { self, dy, reduce, pick } = scattered;
  if (reduce === 'sum') return { ofUpdates: () => pick(dy) };
  const cells = scattered.cells();
  if (reduce === 'replace') return { ofUpdates: () => where(cells.isLastOfRow(), pick(dy), 0) };
  if (reduce === 'prod') return gradientsOfProduct(scattered, cells);
  if (reduce !== 'mean') return gradientsOfExtreme(scattered, cells);
  const counts = cells.counts(dy);
  const each = div(pick(dy), self ? add(counts, 1) : maximum(counts, 1));
  return { ofUpdates: () => each, ofSelf: () => each };
}

/**
 * Returns the functions that compute the gradients of the target and of the updates. The first is
 * given `replace`, which must return a copy of a table with `values` written at the picked places.
 */
export function scatterGradients(
  scattered: Scattered,
): [
  ofTarget: (replace: (table: Tensor, values: Tensor) => Tensor) => Tensor,
  ofUpdates: () => Tensor,
] {
  const { self, updates, dy } = scattered;
  let cached: PickGradients | undefined;
  const gradients = (): PickGradients => (cached ??= gradientsOf(scattered));
  return [
    (replace) => {
      if (self === undefined) return replace(dy, fullLike(dy, 0, []));
      const ofSelf = gradients().ofSelf?.();
      return ofSelf ? replace(dy, cast(ofSelf, dy.dtype)) : dy;
    },
    () => sumTo(gradients().ofUpdates(), updates.dims),
  ];
}
