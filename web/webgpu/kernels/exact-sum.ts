// Float sums of any length. WGSL has no float64, so a sum goes with what its roundings have lost.
import { type Lanes, vectorOf } from '../wgsl.js';

/** The uniform that {@link exactSums} needs: a zero that no compiler can see through. */
export const exactSumParams = { zero: 0 };

/**
 * Declares, for `lanes` floats: `addTo(&sum, &lost, term)`, and the results `total(sum, lost)` and
 * `average(sum, lost, count)`. WGSL lets a compiler regroup floats, which would find that nothing
 * is ever lost; `settled` stops that. A division may be off by 2.5 ulp, so `average` multiplies
 * back, by halves of the digits, whose products are exact.
 */
export function exactSums(lanes: Lanes): string {
  return `
alias F = ${vectorOf('f32', lanes)};
alias Bits = ${vectorOf('u32', lanes)};
fn settled(v: F) -> F { return bitcast<F>(bitcast<Bits>(v) ^ Bits(p.zero)); }
fn addTo(sum: ptr<function, F>, lost: ptr<function, F>, term: F) {
  let b = settled(term);
  let both = settled(*sum + b);
  let taken = settled(both - *sum);
  *lost += settled(*sum - settled(both - taken)) + settled(b - taken);
  *sum = both;
}
fn finiteOr(other: F, v: F) -> F { return select(other, v, (bitcast<Bits>(v) << Bits(1)) < Bits(0xff000000)); }
fn total(sum: F, lost: F) -> F { return sum + finiteOr(F(), lost); }
fn upperDigits(v: F) -> F { return bitcast<F>(bitcast<Bits>(v) & Bits(0xfffff000)); }
fn average(sum: F, lost: F, count: u32) -> F {
  let n = F(f32(count));
  let q = settled(total(sum, lost) / n);
  let q1 = upperDigits(q);
  let n1 = F(f32(count & (SKIPPED << (max(firstLeadingBit(count), 11) - 11))));
  let n2 = F(f32(count - u32(vec4f(n1).x)));
  let q2 = settled(q - q1);
  let rest = settled(settled(settled(sum - q1 * n1) - q1 * n2) - q2 * n1) - q2 * n2;
  return q + finiteOr(F(), (settled(rest) + lost) / n);
}`;
}
