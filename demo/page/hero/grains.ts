// Grains that drift home and flee a pointer, counted into a grid by strew.
import {
  add,
  cast,
  div,
  exp,
  full,
  max,
  mul,
  scatterNd,
  scope,
  sub,
  sum,
  type Tensor,
  tensor,
} from 'strew';

/** A grain's distance from home falls by a factor of e in this time. */
const DRIFT_MS = 240;
/** In cells, squared. */
const GUST_REACH = 40;
const SETTLED = 0.01;

export class Grains {
  readonly #homes;
  readonly #gusts;
  readonly #ones;
  #places;

  /** Both arrays hold a pair for each grain: its place at rest, and where a gust throws it. */
  constructor(
    homes: number[][],
    gusts: number[][],
    private readonly grid: [columns: number, rows: number],
  ) {
    this.#homes = tensor(homes);
    this.#gusts = tensor(gusts);
    this.#ones = full([homes.length], 1);
    this.#places = tensor(homes);
  }

  /** Throws the grains near `point`; without one, all of them. */
  blow(strength: number, point?: [number, number]): void {
    this.#move(() => {
      if (point === undefined) return mul(this.#gusts, strength);
      const gap = sub(this.#places, point);
      const distance = sum(mul(gap, gap), { axes: 1, keepDims: true });
      return mul(this.#gusts, mul(exp(div(distance, -GUST_REACH)), strength));
    });
  }

  /** Returns whether any grain is still on its way. */
  drift(ms: number): boolean {
    this.#move(() => mul(sub(this.#homes, this.#places), 1 - Math.exp(-ms / DRIFT_MS)));
    return scope(() => {
      const gap = sub(this.#homes, this.#places);
      return Number(max(mul(gap, gap)).item()) > SETTLED;
    });
  }

  /** The number of grains in each cell, column by column. */
  count(): Float32Array {
    return scope(() => {
      const cells = cast(this.#places, 'int32');
      return scatterNd(cells, this.#ones, this.grid, { bounds: 'skip' }).data() as Float32Array;
    });
  }

  #move(step: () => Tensor): void {
    using old = this.#places;
    this.#places = scope(() => add(old, step()));
  }
}
