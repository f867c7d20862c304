// Float sums that stay accurate at any length. WGSL has no float64, so this is compensated
// summation: beside each running `sum`, a second float, `residual`, adds up the error of every
// rounding.
import { wgsl } from '../text.js';
import { type Lanes, vectorOf } from '../wgsl.js';

/** The uniform that {@link exactSums} needs: a zero whose value the shader compiler cannot know. */
export const exactSumParams = { zero: 0 };

/**
 * Declares these WGSL functions, for vectors of `lanes` floats:
 * - `addTo(&sum, &residual, term)` adds one term, by Knuth's TwoSum.
 * - `total(sum, residual)` and `average(sum, residual, count)` give the result.
 *
 * WGSL lets a compiler regroup float arithmetic, and by algebra every rounding error is zero.
 * `opaque` prevents that, by passing a value through an XOR with the unknown zero.
 *
 * A WGSL division may be off by 2.5 ulp, so `average` corrects its quotient by the remainder. To
 * get that exactly, it splits the quotient and the count into halves of 12 bits, whose products are
 * exact.
 */
export function exactSums(lanes: Lanes): string {
  return wgsl`
alias F = ${vectorOf('f32', lanes)};
alias Bits = ${vectorOf('u32', lanes)};
fn opaque(v: F) -> F { return bitcast<F>(bitcast<Bits>(v) ^ Bits(p.zero)); }
fn addTo(sum: ptr<function, F>, residual: ptr<function, F>, term: F) {
  let b = opaque(term);
  let both = opaque(*sum + b);
  let taken = opaque(both - *sum);
  *residual += opaque(*sum - opaque(both - taken)) + opaque(b - taken);
  *sum = both;
}
fn finiteOr(other: F, v: F) -> F { return select(other, v, (bitcast<Bits>(v) << Bits(1)) < Bits(0xff000000)); }
fn total(sum: F, residual: F) -> F { return sum + finiteOr(F(), residual); }
fn upperDigits(v: F) -> F { return bitcast<F>(bitcast<Bits>(v) & Bits(0xfffff000)); }
fn average(sum: F, residual: F, count: u32) -> F {
  let n = F(f32(count));
  let q = opaque(total(sum, residual) / n);
  let q1 = upperDigits(q);
  let n1 = F(f32(count & (SKIPPED << (max(firstLeadingBit(count), 11) - 11))));
  let n2 = F(f32(count - u32(vec4f(n1).x)));
  let q2 = opaque(q - q1);
  let rest = opaque(opaque(opaque(sum - q1 * n1) - q1 * n2) - q2 * n1) - q2 * n2;
  return q + finiteOr(F(), (opaque(rest) + residual) / n);
}`;
}
