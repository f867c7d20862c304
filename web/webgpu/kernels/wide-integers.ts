// Integer totals that cannot wrap. WGSL has no integers past 32 bits, so a total is kept as a
// signed number of 96 bits in the first three lanes of a `vec4u`, lowest first, and is checked at
// the end.
import type { Job } from '../job.js';
import { wgsl } from '../text.js';
import { bits, numbers, type Scalar, type Value } from '../wgsl.js';

/** Declares `upperWord(a, b)`, the upper 32 bits of the product of two `u32`. */
export const upperWord = `
fn upperWord(a: u32, b: u32) -> u32 {
  let lower = (a & 0xffff) * (b >> 16) + (((a & 0xffff) * (b & 0xffff)) >> 16);
  let upper = (a >> 16) * (b & 0xffff) + (lower & 0xffff);
  return (a >> 16) * (b >> 16) + (lower >> 16) + (upper >> 16);
}`;

/**
 * Declares, for values of `scalar`: `wideOf(v)` and `wideProduct(v, w)`, which make terms;
 * `wide_sum(a, b)` and the like, one for each `reduce`; and `fits(a)`.
 */
export function wideIntegers(scalar: Scalar): string {
  return wgsl`
const IS_SIGNED = ${scalar === 'i32'};
fn signWord(word: u32) -> u32 { return select(0u, 0xffffffffu, IS_SIGNED && word >= 0x80000000u); }
fn wideOf(v: ${scalar}) -> vec4u {
  let word = bitcast<u32>(v);
  return vec4u(word, signWord(word), signWord(word), 0);
}
fn fits(a: vec4u) -> bool { return all(a.yz == vec2(signWord(a.x))); }
${upperWord}
fn wordProduct(a: u32, b: u32) -> vec4u { return vec4u(a * b, upperWord(a, b), 0, 0); }
fn wideProduct(v: ${scalar}, w: ${scalar}) -> vec4u {
  let a = bitcast<u32>(v);
  let b = bitcast<u32>(w);
  let product = wordProduct(a, b);
  let high = product.y - (signWord(a) & b) - (signWord(b) & a);
  return vec4u(product.x, high, signWord(high), 0);
}
fn wide_sum(a: vec4u, b: vec4u) -> vec4u {
  let s = a + b;
  let middle = s.y + u32(s.x < a.x);
  return vec4u(s.x, middle, s.z + u32(s.y < a.y || middle < s.y), 0);
}
fn negatedIf(negates: bool, a: vec4u) -> vec4u { return select(a, wide_sum(~a, vec4u(1, 0, 0, 0)), negates); }
fn wide_prod(a: vec4u, b: vec4u) -> vec4u {
  if (all(a == vec4u()) || all(b == vec4u())) { return vec4u(); }
  let isNegative = vec2(a.z, b.z) >= vec2(0x80000000u);
  let x = negatedIf(isNegative.x, a);
  let y = negatedIf(isNegative.y, b);
  // Only a factor of 0 can bring a product back from past 32 bits, so any such product is kept as
  // 2^64.
  if (any((x.yz | y.yz) != vec2u())) { return vec4u(0, 0, 1, 0); }
  return negatedIf(isNegative.x != isNegative.y, wordProduct(x.x, y.x));
}
fn wideLess(a: vec4u, b: vec4u) -> bool { return wide_sum(a, negatedIf(true, b)).z >= 0x80000000u; }
fn wide_min(a: vec4u, b: vec4u) -> vec4u { return select(a, b, wideLess(b, a)); }
fn wide_max(a: vec4u, b: vec4u) -> vec4u { return select(a, b, wideLess(a, b)); }
fn wide_replace(a: vec4u, b: vec4u) -> vec4u { return b; }`;
}

/**
 * Statements that store the wide `total` as element `at` of `out`, and raise the flag if it does
 * not fit.
 */
export function storeChecked(at: string, total: string): string {
  return wgsl`set_out(${at}, ${total}.x); if (!fits(${total})) { raise(0, 1); }`;
}

const termsPerThread = 64;

/**
 * A flag that is raised if `a` and `b` are so small that no sum of `count` of their products can
 * overflow `scalar`.
 */
export function flagIfSmall(job: Job, a: Value, b: Value, count: number, scalar: Scalar) {
  const peaks = job.scratch(16, new Uint8Array(16));
  [a, b].forEach((x, word) => {
    job.launch({
      threads: Math.ceil(x.size / termsPerThread),
      work: termsPerThread,
      arrays: { x: numbers(x, 1, scalar) },
      atomics: peaks,
      params: { size: x.size, word },
      body: `
        var peak = 0u;
        for (var k = i; k < p.size; k += p.threads) { peak = max(peak, bitcast<u32>(abs(x(k)))); }
        raise(p.word, peak);`,
    });
  });
  return job.compute(job.allocate('uint32', 1), {
    arrays: { peaks: bits(peaks) },
    params: { most: Math.floor((scalar === 'i32' ? 2 ** 31 - 1 : 2 ** 32 - 1) / count) },
    body: 'set_out(0, u32(peaks(0) <= p.most / max(peaks(1), 1)));',
  }).data;
}
