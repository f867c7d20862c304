// The gradient of a reducing scatter, for every way of addressing it.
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
  /** What was scattered into, if its values took part. */
  readonly self: Tensor | undefined;
  readonly updates: Tensor;
  readonly y: Tensor;
  readonly dy: Tensor;
  readonly reduce: Reduce;
  cells(): Cells;
  /** From the shape of `y` to that of the picks. */
  pick(table: Tensor): Tensor;
}

/** Both have the shape of the picks, or broadcast to it. */
interface Shares {
  ofUpdates(): Tensor;
  /** Absent where the target's gradient passes through as it is. */
  ofSelf?(): Tensor;
}

function sharesOfExtreme({ self, updates, y, dy, pick }: Scattered, cells: Cells): Shares {
  const result = pick(y);
  const isTied = equal(updates, result);
  const isSelfTied = self && equal(pick(self), result);
  const ties = cells.meet(cast(isTied, 'int32'), 'sum');
  const shareOf = splitAmongTies(pick(dy), isSelfTied ? add(ties, isSelfTied) : ties);
  return { ofUpdates: () => shareOf(isTied), ofSelf: () => shareOf(isSelfTied as Tensor) };
}

function sharesOfProduct({ self, updates, dy, pick }: Scattered, cells: Cells): Shares {
  const factors = broadcastTo(widened(updates), cells.shape);
  const slope = pick(dy);
  return {
    ofUpdates() {
      const others = otherFactors(cells, factors);
      return gradMul(slope, self ? mul(others, pick(self)) : others);
    },
    ofSelf: () => gradMul(slope, cells.meet(factors, 'prod')),
  };
}

function sharesOf(scattered: Scattered): Shares {
  const { self, dy, reduce, pick } = scattered;
  if (reduce === 'sum') return { ofUpdates: () => pick(dy) };
  const cells = scattered.cells();
  if (reduce === 'replace') return { ofUpdates: () => where(cells.isLastOfRow(), pick(dy), 0) };
  if (reduce === 'prod') return sharesOfProduct(scattered, cells);
  if (reduce !== 'mean') return sharesOfExtreme(scattered, cells);
  const counts = cells.counts(dy);
  const each = div(pick(dy), self ? add(counts, 1) : maximum(counts, 1));
  return { ofUpdates: () => each, ofSelf: () => each };
}

/**
 * The gradients of the target and of the updates. `replace` gives a copy of a table with values at
 * the picks.
 */
export function scatterGradients(
  scattered: Scattered,
): [
  ofTarget: (replace: (table: Tensor, values: Tensor) => Tensor) => Tensor,
  ofUpdates: () => Tensor,
] {
  const { self, updates, dy } = scattered;
  let known: Shares | undefined;
  const shares = (): Shares => (known ??= sharesOf(scattered));
  return [
    (replace) => {
      if (self === undefined) return replace(dy, fullLike(dy, 0, []));
      const share = shares().ofSelf?.();
      return share ? replace(dy, cast(share, dy.dtype)) : dy;
    },
    () => sumTo(shares().ofUpdates(), updates.dims),
  ];
}
