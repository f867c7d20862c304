// The gradient of a reducing scatter needs to know which updates were combined with which. A cell
// is one element of the scatter's target, together with the updates that land on it. This class
// reduces over cells in a compact table of only the addressed rows, so the cost follows the number
// of picks, however large the target is.
import { equal } from '../ops/comparisons.js';
import { withShape } from '../ops/reshape.js';
import type { Reduce } from '../ops/types.js';
import { apply } from '../runtime/call.js';
import { type Attrs, ops } from '../runtime/schema.js';
import { sizeOf } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import { fullLike, positions } from './tools.js';

export type Scheme = NonNullable<Attrs['scheme']>;

/**
 * Splits a table's shape into the axes before the indexed ones, the indexed axes, and those after.
 */
function split(table: readonly number[], indices: Tensor, scheme: Scheme, axis = 0): number[][] {
  if (scheme === 'elements') return [[], [...table], []];
  const first = axis < 0 ? axis + table.length : axis;
  const end = first + (scheme === 'axis' ? 1 : (indices.dims.at(-1) as number));
  return [table.slice(0, first), table.slice(first, end), table.slice(end)];
}

export class Cells {
  /** For each pick, its row in the compact table, or -1 if the pick is skipped. */
  readonly #slots: Tensor;
  readonly #outer: readonly number[];
  readonly #count: number;
  readonly #inner: readonly number[];

  constructor(table: readonly number[], indices: Tensor, scheme: Scheme, { axis, bounds }: Attrs) {
    const [outer = [], rows = [], inner = []] = split(table, indices, scheme, axis);
    this.#slots = apply(ops.pickRows, [indices], {
      xShape: table,
      scheme,
      axis,
      bounds,
      compact: true,
    });
    this.#outer = outer;
    this.#count = Math.min(sizeOf(rows), this.#slots.size);
    this.#inner = inner;
  }

  /** The shape of the picked values. */
  get shape(): number[] {
    return [...this.#outer, ...this.#slots.dims, ...this.#inner];
  }

  /**
   * Reduces `values`, which have {@link shape}, within each cell, and gives each value its cell's
   * result.
   */
  reduceInCells(values: Tensor, reduce: Reduce): Tensor {
    return this.#reduce(values, reduce, this.#outer, this.#inner);
  }

  /** For each pick, how many picks address its row. It broadcasts against the picked values. */
  counts(like: Tensor): Tensor {
    return this.#broadcastable(this.#reduce(fullLike(like, 1, [], 'int32'), 'sum', [], []));
  }

  /** True for the last pick of each row. It broadcasts against the picked values. */
  isLastOfRow(): Tensor {
    const order = positions(this.#slots);
    return this.#broadcastable(equal(this.#reduce(order, 'replace', [], []), order));
  }

  #broadcastable(each: Tensor): Tensor {
    return withShape(each, [...each.dims, ...this.#inner.map(() => 1)]);
  }

  #reduce(
    values: Tensor,
    reduce: Reduce,
    outer: readonly number[],
    inner: readonly number[],
  ): Tensor {
    const addressing: Attrs = { axis: outer.length, bounds: 'skip' };
    const empty = fullLike(values, 0, [...outer, this.#count, ...inner]);
    // A sum may include the table's initial zeros, which is quicker than leaving them out.
    const attrs = { ...addressing, reduce, includeSelf: reduce === 'sum' };
    const table = apply(ops.scatter, [empty, this.#slots, values], attrs);
    return apply(ops.gather, [table, this.#slots], addressing);
  }
}
