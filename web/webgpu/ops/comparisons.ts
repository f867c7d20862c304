// Comparisons, which are exact for any two dtypes, as they are on wasm.
import { bytesPerElement, type DType, isFloat } from '../../dtypes.js';
import type { Formula } from '../kernels/map.js';
import { wgsl } from '../text.js';
import { isNan, scalarOf } from '../wgsl.js';
import { type GpuOp, withBool } from './call.js';
import { applying, eachLane } from './elementwise.js';

/** One bit for each way in which two values can be ordered. */
const [less, equal, greater, unordered] = [1, 2, 4, 8];

/**
 * No WGSL type holds both an i32 and an f32, or any 64-bit value. So each value becomes a key of
 * three words that sort as the values do: its sign and exponent, then 64 bits of mantissa. NaN has
 * the key 0.
 */
const orderKeys = `
fn orderKey(isNegative: bool, magnitude: vec2u, exponent: i32) -> vec3u {
  let isShort = magnitude.y == 0;
  let m = select(magnitude, vec2u(0, magnitude.x), isShort);
  if (m.y == 0) { return vec3u(0x8000, 0, 0); }
  let shift = countLeadingZeros(m.y);
  let size = u32(exponent + 2000) - shift - select(0u, 32u, isShort);
  let mantissa = vec2u((m.y << shift) | ((m.x >> 1) >> (31 - shift)), m.x << shift);
  return select(vec3u(0x8000 + size, mantissa), vec3u(0x8000 - size, ~mantissa), isNegative);
}
fn floatKey(high: u32, fraction: vec2u, leadingOne: vec2u, field: u32, top: u32, bias: i32) -> vec3u {
  let isNegative = high >= 0x80000000;
  if (field == top) {
    return select(orderKey(isNegative, vec2u(1, 0), 9000), vec3u(), any(fraction != vec2u()));
  }
  return orderKey(isNegative, select(fraction | leadingOne, fraction, field == 0), i32(max(field, 1)) - bias);
}
fn key_uint64(x: vec2u) -> vec3u { return orderKey(false, x, 0); }
fn key_int64(x: vec2u) -> vec3u {
  let isNegative = x.y >= 0x80000000;
  return orderKey(isNegative, select(x, ~x + vec2u(1, u32(x.x == 0)), isNegative), 0);
}
fn key_uint32(x: u32) -> vec3u { return key_uint64(vec2u(x, 0)); }
fn key_bool(x: u32) -> vec3u { return key_uint32(x); }
fn key_int32(x: i32) -> vec3u { return key_int64(bitcast<vec2u>(vec2i(x, x >> 31))); }
fn key_float32(x: f32) -> vec3u {
  let r = bitcast<u32>(x);
  return floatKey(r, vec2u(r & 0x7fffff, 0), vec2u(0x800000, 0), (r >> 23) & 0xff, 0xff, 150);
}
fn key_float64(x: vec2u) -> vec3u {
  return floatKey(x.y, vec2u(x.x, x.y & 0xfffff), vec2u(0, 0x100000), (x.y >> 20) & 0x7ff, 0x7ff, 1075);
}
fn orderOf(x: vec3u, y: vec3u) -> u32 {
  if (x.x == 0 || y.x == 0) { return ${unordered}; }
  if (all(x == y)) { return ${equal}; }
  let isLess = select(select(x.z < y.z, x.y < y.y, x.y != y.y), x.x < y.x, x.x != y.x);
  return select(${greater}u, ${less}u, isLess);
}`;

/** The dtype in which WGSL's own operators compare the two exactly, if there is one. */
function sharedType(a: DType, b: DType): DType | undefined {
  const shared = a === 'bool' ? b : b === 'bool' || a === b ? a : undefined;
  return shared && bytesPerElement(shared) < 8 ? shared : undefined;
}

const comparable: readonly DType[] = [...withBool, 'int64', 'uint64', 'float64'];

/** `outcomes` has the bit of each ordering for which the comparison is true. */
function comparison(operator: string, outcomes: number, negation = ''): GpuOp {
  const formula: Formula = (operands) => {
    const [a, b] = operands as [DType, DType];
    const shared = sharedType(a, b);
    if (shared === undefined) {
      const orders = eachLane((k) => wgsl`orderOf(key_${a}(a[${k}]), key_${b}(b[${k}]))`);
      const result = wgsl`(${orders} & vec4u(${outcomes})) != vec4u()`;
      return { result, declarations: orderKeys };
    }
    const ordered = isFloat(shared) ? wgsl` & !${isNan('a', 4)} & !${isNan('b', 4)}` : '';
    const scalar = scalarOf(shared);
    return { result: wgsl`${negation}((a ${operator} b)${ordered})`, scalars: [scalar, scalar] };
  };
  return { ...applying(formula), dtypes: comparable };
}

const nanTest: Formula = (operands) => {
  const [dtype] = operands as [DType];
  if (bytesPerElement(dtype) < 8) return { result: isFloat(dtype) ? isNan('a', 4) : 'a != a' };
  return { result: eachLane((k) => wgsl`key_${dtype}(a[${k}]).x == 0`), declarations: orderKeys };
};

export const comparisonOps: Record<string, GpuOp> = {
  isNaN: { ...applying(nanTest), dtypes: comparable },
  less: comparison('<', less),
  greater: comparison('>', greater),
  lessEqual: comparison('<=', less | equal),
  greaterEqual: comparison('>=', greater | equal),
  equal: comparison('==', equal),
  notEqual: comparison('==', less | greater | unordered, '!'),
};
