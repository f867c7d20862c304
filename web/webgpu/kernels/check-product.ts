// Finds overflow in an integer matrix product.
import type { FlagCheck, Job, Stored } from '../job.js';
import { numbers, scalarOf, type Value } from '../wgsl.js';
import type { Product } from './matmul.js';
import { flagIfSmall, sumWide } from './wide-integers.js';

/**
 * Checks that an integer product in `out` has not wrapped. Unless the magnitudes of `a` and `b`
 * show that, it is computed again in wide integers, which is several times slower.
 */
export function checkProduct(
  job: Job,
  out: Stored,
  a: Value,
  b: Value,
  { m, k, n, axes, transposeA, transposeB }: Product,
  overflow: FlagCheck,
): void {
  const scalar = scalarOf(out.dtype);
  const left = transposeA ? 'k * p.m + row' : 'row * p.length + k';
  const right = transposeB ? 'column * p.length + k' : 'k * p.n + column';
  const dots = {
    length: k,
    contiguous: false,
    arrays: { a: numbers(a, 1, scalar), b: numbers(b, 1, scalar) },
    params: { m, n },
    axes,
    prepare: `
      let row = o / p.n % p.m;
      let column = o % p.n;
      let base = walk(o / p.n / p.m, 0, p.rank).xy * vec2(p.m, p.n) * p.length;`,
    term: `wideProduct(a(base.x + ${left}), b(base.y + ${right}))`,
    unless: flagIfSmall(job, a, b, k, scalar),
  };
  sumWide(job, out, dots, overflow);
}
