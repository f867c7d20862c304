// Element-wise ops and the matrix product.
import { type DType, isFloat } from '../../dtypes.js';
import { checkProduct } from '../kernels/dots.js';
import type { Formula } from '../kernels/map.js';
import { matmul } from '../kernels/matmul.js';
import { wgsl } from '../text.js';
import { combine, isNan, scalarFloat, scalarOf, unlessZeroCotangent } from '../wgsl.js';
import { type GpuOp, newOutput, numeric, storedAt, withBool, withNarrow } from './call.js';
import { applying, eachLane, elementwise, evaluate } from './elementwise.js';
import { overflowCheck } from './overflow.js';

/** An op whose formula is the same for every scalar type. */
const always = (result: string): GpuOp => elementwise(() => result);

/**
 * WGSL leaves some results undefined, such as log(0). This gives the bits `word` where `condition`
 * holds.
 */
function patched(result: string, condition: string, word: string): string {
  return `bitcast<vec4f>(select(bitcast<vec4u>(${result}), vec4u(${word}), ${condition}))`;
}

/** A GPU's built-in functions may turn a NaN into a number. This passes a NaN in `a` through. */
const keepingNan = (result: string): string => wgsl`select(${result}, a, ${isNan('a', 4)})`;
const nanBelowZero = (result: string): string =>
  patched(keepingNan(result), 'a < vec4f()', '0x7fc00000');

/** WGSL's `pow` is defined only for a base above 0, and is not exact even for a square. */
const power = `
fn power(x: f32, y: f32) -> f32 {
  let isWhole = y == floor(y);
  var r = 1.0;
  if (isWhole && abs(y) <= 8) {
    for (var n = abs(y); n > 0; n -= 1) { r *= x; }
    return select(r, 1 / r, y < 0);
  }
  if (abs(x) != 1) { r = select(pow(abs(x), y), select(0, 1 / abs(x), y < 0), x == 0); }
  let isUndefined = ${isNan('x', 1)} || (${isNan('y', 1)} && x != 1) || (x < 0 && x * 2 != x && !isWhole);
  let sign = select(0, bitcast<u32>(x) & 0x80000000, fract(y / 2) == 0.5);
  return bitcast<f32>(select(bitcast<u32>(r) | sign, 0x7fc00000, isUndefined));
}`;

/**
 * log(1 + e). For a small `e`, adding 1 would round most of its digits away, so a series is used.
 */
const logOfOnePlus = `
fn logOfOnePlus(e: vec4f) -> vec4f {
  return select(log(1 + e), e * (1 - e * (0.5 - e * (0.33333333 - e / 4))), e < vec4f(0.05));
}`;

function castFormula(from: DType, to: DType): string {
  if (!isFloat(from) || isFloat(to)) return 'a';
  if (to === 'bool') return `(bitcast<vec4u>(a) << vec4u(1)) != vec4u()`;
  // WGSL's conversion saturates at the largest float within range, which is below the largest
  // integer.
  const [type, limit, largest] =
    to === 'int32' ? ['vec4i', 2 ** 31, 2 ** 31 - 1] : ['vec4u', 2 ** 32, 2 ** 32 - 1];
  const saturated = wgsl`select(${type}(a), ${type}(${largest}), a >= vec4f(${limit}))`;
  return wgsl`select(${saturated}, ${type}(), ${isNan('a', 4)})`;
}

export const conversion: Formula = ([from], to) => ({ result: castFormula(from as DType, to) });

const leakyRelu: Formula = () => ({ result: 'select(a * b, a, a > vec4f())', scalars: ['f32'] });

export const arithmeticOps: Record<string, GpuOp> = {
  add: always('a + b'),
  sub: always('a - b'),
  mul: always('a * b'),
  gradMul: always(unlessZeroCotangent('a', 'a * b', 4)),
  gradDiv: always(unlessZeroCotangent('a', 'a / b', 4)),
  minimum: elementwise((scalar) => combine('min', scalar, 4)),
  maximum: elementwise((scalar) => combine('max', scalar, 4)),
  clip: elementwise((scalar) => combine('min', scalar, 4, combine('max', scalar, 4), 'c')),
  pow: {
    ...elementwise(() => eachLane((k) => wgsl`power(a[${k}], b[${k}])`), power),
    results: ['float32'],
  },
  abs: always('abs(a)'),
  round: elementwise((scalar) => (scalar === 'f32' ? 'round(a)' : 'a')),
  leakyRelu: {
    dtypes: withBool,
    formula: leakyRelu,
    run: (call) => evaluate(call, leakyRelu, scalarFloat(call.attrs.slope ?? 0.01)),
  },
  logSigmoid: elementwise(
    () => keepingNan('min(a, vec4f()) - logOfOnePlus(exp(-abs(a)))'),
    logOfOnePlus,
  ),
  neg: elementwise((scalar) => (scalar === 'u32' ? '0 - a' : '-a')),
  exp: always(keepingNan('exp(a)')),
  log: always(nanBelowZero(patched('log(a)', 'a == vec4f()', '0xff800000'))),
  sqrt: always(nanBelowZero('sqrt(a)')),
  floor: elementwise((scalar) => (scalar === 'f32' ? 'floor(a)' : 'a')),
  relu: elementwise((scalar) =>
    scalar === 'f32' ? keepingNan('max(a, vec4f())') : 'max(a, vec4(0))',
  ),
  // Both exponents are at most 0, so exp cannot overflow.
  sigmoid: always(keepingNan('exp(min(a, vec4f())) / (1 + exp(-abs(a)))')),
  // Near 0 the built-in loses accuracy to cancellation, so a series is used. Far from 0 it may
  // overflow, so its argument is clamped.
  tanh: always(
    keepingNan(
      'select(tanh(clamp(a, vec4f(-10), vec4f(10))), a * (1 + a * a * (a * a * 0.13333333 - 0.33333333)), abs(a) < vec4f(0.1))',
    ),
  ),
  where: applying(([condition], dtype) => ({
    result: wgsl`select(c, b, vec4<bool>(${castFormula(condition as DType, 'bool')}))`,
    scalars: [undefined, scalarOf(dtype), scalarOf(dtype)],
  })),
  cast: {
    dtypes: [...withNarrow, 'bool'],
    results: [...withBool, 'float16'],
    run(call) {
      const x = storedAt(call, 0);
      return x.dtype === call.plan.dtype ? x : evaluate(call, conversion);
    },
  },
  matmul: {
    dtypes: [...withNarrow, 'bool'],
    results: numeric,
    run(call) {
      const { transposeA = false, transposeB = false, cotangent } = call.attrs;
      const [m, k, n] = call.plan.split;
      const out = newOutput(call);
      const product = { m, k, n, axes: call.plan.walks[0], transposeA, transposeB, cotangent };
      const [a, b] = [storedAt(call, 0), storedAt(call, 1)];
      matmul(call.job, out, a, b, product);
      const overflow = overflowCheck(call, k, 0, 1);
      if (overflow) checkProduct(call.job, out, a, b, product, overflow);
      return out;
    },
  },
};
