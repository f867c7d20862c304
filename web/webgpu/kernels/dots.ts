// A matrix product as one reduction for each result. That suits products too thin to fill tiles,
// and the search for overflow in a product of integers.
import type { FlagCheck, Job, Stored } from '../job.js';
import type { Axes } from '../plan.js';
import { wgsl } from '../text.js';
import {
  type Lanes,
  lanesFor,
  numbers,
  type Scalar,
  scalarOf,
  unlessZeroCotangent,
  type Value,
} from '../wgsl.js';
import { type Reduction, reduce } from './reduce.js';
import { flagIfSmall } from './wide-integers.js';

export interface Product {
  readonly m: number;
  readonly k: number;
  readonly n: number;
  /** The batch axes. Their strides, one for each side, are in whole matrices. */
  readonly axes: Axes;
  readonly transposeA: boolean;
  readonly transposeB: boolean;
  /**
   * In a gradient, the side that is the cotangent. Its zeros give 0 even when multiplied by an
   * infinity or NaN.
   */
  readonly cotangent?: 'none' | 'first' | 'second' | undefined;
}

/** WGSL for `left * right`. If one of them is the `cotangent`, the result is 0 where that is 0. */
export function carefulProduct(
  cotangent: Product['cotangent'],
  left: string,
  right: string,
  lanes: Lanes,
): string {
  const product = wgsl`${left} * ${right}`;
  if (cotangent !== 'first' && cotangent !== 'second') return product;
  return unlessZeroCotangent(cotangent === 'first' ? left : right, product, lanes);
}

/** The runs of the product, with expressions for the two factors of each term. */
function dotsOf(a: Value, b: Value, product: Product, scalar: Scalar, allowsLanes: boolean) {
  const { m, k, n, axes, transposeA, transposeB } = product;
  const [rowStride, stepOfA] = transposeA ? [1, m] : [k, 1];
  const [columnStride, stepOfB] = transposeB ? [k, 1] : [1, n];
  // The threads follow the layout of the larger side.
  const contiguous = (m >= n ? stepOfA : stepOfB) === 1;
  let [lanesA, lanesB]: [Lanes, Lanes] = [1, 1];
  if (allowsLanes && stepOfA === 1 && stepOfB === 1) lanesA = lanesB = lanesFor(k);
  else if (allowsLanes && !contiguous && m < n) lanesB = lanesFor(n);
  else if (allowsLanes && !contiguous && n === 1) lanesA = lanesFor(m);
  const lanes = Math.max(lanesA, lanesB) as Lanes;
  const [termLanes, runLanes] = contiguous ? [lanes, 1] : [1, lanes];
  const dots: Omit<Reduction, 'reduce' | 'term'> = {
    length: k / termLanes,
    contiguous,
    lanes,
    adjacent: (m * n) / runLanes,
    arrays: { a: numbers(a, lanesA, scalar), b: numbers(b, lanesB, scalar) },
    params: {
      m,
      k,
      n,
      runLanes,
      rowStride,
      columnStride,
      stepOfA: stepOfA * termLanes,
      stepOfB: stepOfB * termLanes,
    },
    axes,
    prepare: `
      let cell = o * p.runLanes;
      let base = walk(cell / p.n / p.m, 0, p.rank).xy * vec2(p.m, p.n) * p.k
        + vec2(cell / p.n % p.m * p.rowStride, cell % p.n * p.columnStride);`,
  };
  const left = wgsl`a((base.x + k * p.stepOfA) / ${lanesA})`;
  const right = wgsl`b((base.y + k * p.stepOfB) / ${lanesB})`;
  return { dots, left, right };
}

export function multiplyByDots(job: Job, out: Stored, a: Value, b: Value, product: Product): void {
  const { dots, left, right } = dotsOf(a, b, product, scalarOf(out.dtype), true);
  const term = carefulProduct(product.cotangent, left, right, dots.lanes);
  reduce(job, out, { ...dots, reduce: 'sum', term });
}

/**
 * Checks that an integer product in `out` has not wrapped. Unless the magnitudes of `a` and `b`
 * show that, it is computed again in wide integers, which is several times slower.
 */
export function checkProduct(
  job: Job,
  out: Stored,
  a: Value,
  b: Value,
  product: Product,
  overflow: FlagCheck,
): void {
  const scalar = scalarOf(out.dtype);
  const { dots, left, right } = dotsOf(a, b, product, scalar, false);
  reduce(job, out, {
    ...dots,
    reduce: 'wide',
    term: wgsl`wideProduct(${left}, ${right})`,
    unless: flagIfSmall(job, a, b, product.k, scalar),
    overflow,
  });
}
