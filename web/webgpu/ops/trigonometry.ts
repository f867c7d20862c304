// sin, cos and atan2. WGSL promises its own sine only between -π and π, and all three only to about
// 11 bits. These follow src/kernels/trigonometry.cc instead.
import type { DType } from '../../dtypes.js';
import { upperWord } from '../kernels/wide-integers.js';
import { isNan, scalarOf } from '../wgsl.js';
import type { GpuOp } from './call.js';
import { applying, eachLane, elementwise } from './elementwise.js';

/**
 * Every angle past π/4 is reduced in integers, by Payne and Hanek's method. A compiler may reorder
 * float arithmetic, which would undo a subtraction of π/2 in parts.
 */
const sine = `
${upperWord}

// The exact size of the angle is whole * 2^(firstBit - 30), and x may be rounded.
fn sineAhead(x: f32, whole: u32, firstBit: u32, quartersAhead: u32) -> f32 {
  let size = bitcast<u32>(x) & 0x7fffffff;
  var rest = abs(x);
  var quarters = quartersAhead;
  if (size > 0x3f490fdb) {
    var twoOverPi = array<u32, 8>(0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab);
    let at = firstBit / 32;
    let words = vec4(twoOverPi[at], twoOverPi[at + 1], twoOverPi[at + 2], twoOverPi[at + 3]);
    let window = (words.xyz << vec3(firstBit % 32)) | ((words.yzw >> vec3(1)) >> vec3(31 - firstBit % 32));
    let low = whole * window.y + upperWord(whole, window.z);
    let high = whole * window.x + upperWord(whole, window.y) + u32(low < whole * window.y);
    quarters += (high + 0x20000000) >> 30;
    rest = (f32(bitcast<i32>((high << 2) | (low >> 30))) + f32(low << 2) * 0x1p-32) * 0x1.921fb6p-32;
  }
  let s = rest * rest;
  let odd = rest - rest * s * (1.0 / 6 - s * (1.0 / 120 - s * (1.0 / 5040 - s * (1.0 / 362880))));
  let even = 1 - s * (0.5 - s * (1.0 / 24 - s * (1.0 / 720 - s * (1.0 / 40320 - s * (1.0 / 3628800)))));
  let sign = ((quarters << 30) ^ select(0, bitcast<u32>(x), quartersAhead == 0)) & 0x80000000;
  let result = bitcast<u32>(select(odd, even, quarters % 2 == 1)) ^ sign;
  return bitcast<f32>(select(result, 0x7fc00000, size >= 0x7f800000));
}

fn sineOfFloat(x: f32, quartersAhead: u32) -> f32 {
  let size = bitcast<u32>(x) & 0x7fffffff;
  return sineAhead(x, (size & 0x7fffff) | 0x800000, (size >> 23) - 120, quartersAhead);
}`;

/** A slope past tan(π/8) is measured from the diagonal, so that a short series is enough. */
const angle = `
fn angleOf(y: f32, x: f32) -> f32 {
  let raw = bitcast<vec2u>(vec2(y, x));
  let size = raw & vec2u(0x7fffffff);
  let sorted = vec2(min(size.x, size.y), max(size.x, size.y));
  // WGSL's division holds only for a divisor below 2^126.
  let sides = bitcast<vec2f>(sorted) * select(1, 0.125, sorted.y > 0x7e000000);
  var slope = select(sides.x / sides.y, 1, sorted.x == sorted.y);
  slope = select(slope, 0, sorted.x == 0 || sides.y == 0 || (sorted.y == 0x7f800000 && sorted.x != sorted.y));
  let isNearDiagonal = slope > 0.41421356;
  let t = select(slope, (slope - 1) / (slope + 1), isNearDiagonal);
  var series = 0.0;
  for (var k = 17.0; k > 1; k -= 2) { series = t * t * (1 / k - series); }
  var angle = t - t * series + select(0, 0.78539816, isNearDiagonal);
  angle = select(angle, 1.57079633 - angle, size.x > size.y);
  angle = select(angle, 3.14159265 - angle, raw.y != size.y);
  let result = bitcast<u32>(angle) | (raw.x ^ size.x);
  return bitcast<f32>(select(result, 0x7fc00000, ${isNan('x', 1)} || ${isNan('y', 1)}));
}`;

function sineAhead(quarters: number): GpuOp {
  const ofFloats = eachLane((k) => `sineOfFloat(a[${k}], ${quarters})`);
  const ofIntegers = eachLane((k) => `sineAhead(f32(a[${k}]), u32(abs(a[${k}])), 30, ${quarters})`);
  return applying(([dtype]) => {
    const scalar = scalarOf(dtype as DType);
    const result = scalar === 'f32' ? ofFloats : ofIntegers;
    return { result, scalars: [scalar], declarations: sine };
  });
}

const angles = eachLane((k) => `angleOf(a[${k}], b[${k}])`);

export const trigonometryOps: Record<string, GpuOp> = {
  sin: sineAhead(0),
  cos: sineAhead(1),
  atan2: elementwise(() => angles, angle),
};
