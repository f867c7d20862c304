// `div`, `floorDiv` and `mod`. WGSL's float division may be a few places off, so that 6 / 3 could
// round down to 1. Quotients that are promised exactly are therefore found by long division.
import { isFloat } from '../../dtypes.js';
import { StrewError } from '../../errors.js';
import { bindings } from '../../runtime/wasm.js';
import type { Stored } from '../job.js';
import type { Formula } from '../kernels/map.js';
import { wgsl } from '../text.js';
import { bits, isNan, scalarOf } from '../wgsl.js';
import { type Call, type GpuOp, inputAt, storedAt, withBool } from './call.js';
import { eachLane, evaluate } from './elementwise.js';

const longDivision = `
struct Quotient { bits: u32, excess: i32 }

// The float nearest to x / y * 2^scale, and the sign of what rounding added. It is never subnormal.
fn divideMagnitudes(x: u32, y: u32, scale: i32) -> Quotient {
  if (y == 0) { return Quotient(select(0x7f800000u, 0x7fc00000u, x == 0), 0); }
  if (x == 0) { return Quotient(0, 0); }
  let divisor = y << countLeadingZeros(y);
  var rest = x << countLeadingZeros(x);
  var field = 127 + scale + i32(countLeadingZeros(y)) - i32(countLeadingZeros(x));
  var carry = rest < divisor;
  if (carry) { rest <<= 1; field--; }
  var digits = 0u;
  for (var n = 0; n < 25; n++) {
    let goes = carry || rest >= divisor;
    rest -= select(0, divisor, goes);
    digits = 2 * digits + u32(goes);
    carry = rest >= 0x80000000;
    rest <<= 1;
  }
  if (field >= 255) { return Quotient(0x7f800000, 0); }
  let hasRest = carry || rest != 0;
  let hasHalf = (digits & 1) != 0;
  let goesUp = hasHalf && (hasRest || (digits & 2) != 0);
  let rounded = (u32(max(field, 1) - 1) << 23) + (digits >> 1) + u32(goesUp);
  return Quotient(rounded, select(-i32(hasHalf || hasRest), 1, goesUp));
}

// Each operand is a magnitude and a sign bit.
fn parts_u32(x: u32) -> vec2u { return vec2u(x, 0); }
fn parts_i32(x: i32) -> vec2u { return vec2u(bitcast<u32>(abs(x)), bitcast<u32>(x) & 0x80000000); }
fn divideIntegers(x: vec2u, y: vec2u) -> f32 {
  return bitcast<f32>(divideMagnitudes(x.x, y.x, 0).bits | (x.y ^ y.y));
}

fn divideToWhole(x: f32, y: f32, isFloor: bool) -> f32 {
  let raw = bitcast<vec2u>(vec2f(x, y));
  let sign = (raw.x ^ raw.y) & 0x80000000;
  let size = raw & vec2u(0x7fffffff);
  let isInfinite = size == vec2u(0x7f800000);
  let field = max(size >> vec2u(23), vec2u(1));
  let mantissa = size - ((field - 1) << vec2u(23));
  var q = divideMagnitudes(mantissa.x, mantissa.y, i32(field.x) - i32(field.y));
  if (isInfinite.y) { q = Quotient(0, -i32(size.x != 0)); }
  if (isInfinite.x) { q = Quotient(select(0x7f800000u, 0x7fc00000u, isInfinite.y || (isFloor && size.y != 0)), 0); }
  if (${isNan('x', 1)} || ${isNan('y', 1)}) { q.bits = 0x7fc00000; }
  if (q.bits > 0x4b800000) { return bitcast<f32>(q.bits | sign); }
  let rounded = bitcast<f32>(q.bits);
  var whole = floor(rounded);
  if (isFloor && sign != 0) { whole += f32(whole != rounded || q.excess < 0); }
  if (isFloor && sign == 0) { whole -= f32(whole == rounded && q.excess > 0); }
  return bitcast<f32>(bitcast<u32>(whole) | sign);
}`;

/** WGSL's `%` of floats goes through the inexact quotient. This divides the mantissas instead. */
const exactRemainder = `
fn remainderOf(x: f32, y: f32) -> f32 {
  let raw = bitcast<vec2u>(vec2f(x, y));
  let size = raw & vec2u(0x7fffffff);
  let field = max(size >> vec2u(23), vec2u(1));
  let mantissa = size - ((field - 1) << vec2u(23));
  var rest = size.x;
  if (size.x >= size.y) {
    var digits = mantissa.x % mantissa.y;
    for (var left = field.x - field.y; left > 0; left -= min(left, 8)) {
      digits = (digits << min(left, 8)) % mantissa.y;
    }
    let shift = min(countLeadingZeros(digits) - 8, field.y - 1);
    rest = select(((field.y - 1 - shift) << 23) + (digits << shift), 0, digits == 0);
  }
  let isOpposite = rest != 0 && (raw.x ^ raw.y) >= 0x80000000;
  rest = select(rest, bitcast<u32>(abs(y) - bitcast<f32>(rest)), isOpposite);
  let isUndefined = size.x >= 0x7f800000 || size.y > 0x7f800000 || size.y == 0;
  return bitcast<f32>(select(rest | (raw.y ^ size.y), 0x7fc00000, isUndefined));
}`;

function requireNonZero(call: Call): void {
  const { job, op } = call;
  const y = inputAt(call, 1);
  const describe = (position: number): string => bindings.describeZeroDivisor(position);
  if (y.backing === undefined) {
    const position = (y.view() as Int32Array).indexOf(0);
    if (position >= 0) throw new StrewError('argument', `${op.name}: ${describe(position)}`);
    return;
  }
  const check = job.watch('argument', describe);
  job.launch({
    threads: y.size,
    arrays: { y: bits(storedAt(call, 1).data, y.dtype === 'bool' ? 1 : 4) },
    atomics: check.flag,
    body: 'if (y(i) == 0) { raise(0, ~i); }',
  });
  job.require(check);
}

const flooredQuotient = 'a / b - vec4i((a / b * b != a) & ((a ^ b) < vec4i()))';
const signedRemainder = `a - (${flooredQuotient}) * b`;

/** With no `rounding`, a float result is the true quotient, and an integer one is truncated. */
export function quotient(rounding?: 'trunc' | 'floor'): Formula {
  const isFloor = rounding === 'floor';
  return (operands, dtype) => {
    const scalar = scalarOf(dtype);
    const scalars = [scalar, scalar];
    if (scalar !== 'f32') {
      return { result: isFloor && scalar === 'i32' ? flooredQuotient : 'a / b', scalars };
    }
    if (rounding) {
      const result = eachLane((k) => wgsl`divideToWhole(a[${k}], b[${k}], ${isFloor})`);
      return { result, scalars, declarations: longDivision };
    }
    const [a, b] = operands.map(scalarOf);
    if (a === 'f32' || b === 'f32') return { result: 'a / b', scalars };
    const result = eachLane((k) => wgsl`divideIntegers(parts_${a}(a[${k}]), parts_${b}(b[${k}]))`);
    return { result, declarations: longDivision };
  };
}

const remainder: Formula = (_, dtype) => {
  const scalar = scalarOf(dtype);
  const scalars = [scalar, scalar];
  if (scalar !== 'f32') return { result: scalar === 'i32' ? signedRemainder : 'a % b', scalars };
  const result = eachLane((k) => wgsl`remainderOf(a[${k}], b[${k}])`);
  return { result, scalars, declarations: exactRemainder };
};

/** Evaluates a formula whose divisor must not be 0 if its result is an integer. */
function divide(call: Call, formula: Formula): Stored {
  const out = evaluate(call, formula);
  if (!isFloat(out.dtype) && out.size > 0) requireNonZero(call);
  return out;
}

function dividing(formula: Formula): GpuOp {
  return { dtypes: withBool, formula, run: (call) => divide(call, formula) };
}

export const divisionOps: Record<string, GpuOp> = {
  div: {
    ...dividing(quotient()),
    run: (call) => divide(call, quotient(call.attrs.rounding && 'trunc')),
  },
  floorDiv: dividing(quotient('floor')),
  mod: dividing(remainder),
};
