// The cells that a scatter's picks meet in. Gradients are worked out on these alone, so their cost
// follows the picks, however large the table is.
import { equal } from '../ops/comparisons.js';
import { withShape } from '../ops/reshape.js';
import type { Reduce } from '../ops/types.js';
import { apply } from '../runtime/call.js';
import { type Attrs, ops } from '../runtime/schema.js';
import { sizeOf } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import { fullLike, positions } from './tools.js';

export type Scheme = NonNullable<Attrs['scheme']>;

/** The axes of a table before, under and after its indices. */
function split(table: readonly number[], indices: Tensor, scheme: Scheme, axis = 0): number[][] {
  if (scheme === 'elements') return [[], [...table], []];
  const first = axis < 0 ? axis + table.length : axis;
  const end = first + (scheme === 'axis' ? 1 : (indices.dims.at(-1) as number));
  return [table.slice(0, first), table.slice(first, end), table.slice(end)];
}

export class Cells {
  /** For each pick, the number of its row among those that are picked, or -1 if it is skipped. */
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

  /** For each of `values`, which have that shape, the reduction of all that are in its cell. */
  meet(values: Tensor, reduce: Reduce): Tensor {
    return this.#reduce(values, reduce, this.#outer, this.#inner);
  }

  /** How many picks share each one's row. This and the next broadcast against the values. */
  counts(like: Tensor): Tensor {
    return this.#beside(this.#reduce(fullLike(like, 1, [], 'int32'), 'sum', [], []));
  }

  isLastOfRow(): Tensor {
    const order = positions(this.#slots);
    return this.#beside(equal(this.#reduce(order, 'replace', [], []), order));
  }

  #beside(each: Tensor): Tensor {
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
    // Zeros change no sum, so they need not be set aside.
    const attrs = { ...addressing, reduce, includeSelf: reduce === 'sum' };
    const table = apply(ops.scatter, [empty, this.#slots, values], attrs);
    return apply(ops.gather, [table, this.#slots], addressing);
  }
}
