// Element-wise ops and the matrix product.
import { type DType, isFloat } from '../../dtypes.js';
import { StrewError } from '../../errors.js';
import { bindings } from '../../runtime/wasm.js';
import type { Tensor } from '../../tensor.js';
import type { Stored } from '../job.js';
import { map } from '../kernels/map.js';
import { matmul } from '../kernels/matmul.js';
import { bits, combine, isNan, type Scalar, scalarOf } from '../wgsl.js';
import { type Call, type GpuOp, inputAt, newOutput, numeric, storedAt, withBool } from './call.js';

/** `scalar` is the type that the operands `a`, `b` and `c` have been converted to. */
type Formula = (scalar: Scalar) => string;

function evaluate(call: Call, result: string, scalars: (Scalar | undefined)[]): Stored {
  const { job, inputs, plan } = call;
  const out = newOutput(call);
  const operands = inputs.map((input) => job.operand(input as Tensor));
  map(job, out, { operands, scalars, axes: plan.walks[0], result });
  return out;
}

function elementwise(formula: Formula): GpuOp {
  return {
    dtypes: withBool,
    run(call) {
      // The result's own dtype decides, except for comparisons.
      const dtypes = [call.plan.dtype, ...call.inputs.map((input) => input?.dtype)];
      const scalar = scalarOf(numeric.find((dtype) => dtypes.includes(dtype)) ?? 'bool');
      return evaluate(call, formula(scalar), [scalar, scalar]);
    },
  };
}

const always = (result: string): GpuOp => elementwise(() => result);

function comparison(operator: string): GpuOp {
  const ordered = ` & !${isNan('a', 4)} & !${isNan('b', 4)}`;
  return elementwise((scalar) => `(a ${operator} b)${scalar === 'f32' ? ordered : ''}`);
}

/** WGSL leaves open what a function gives for `condition`, so it is set to the bits `word`. */
function patched(result: string, condition: string, word: string): string {
  return `bitcast<vec4f>(select(bitcast<vec4u>(${result}), vec4u(${word}), ${condition}))`;
}

/** A function whose GPU form may swallow a NaN. */
const keepingNan = (result: string): string => `select(${result}, a, ${isNan('a', 4)})`;
const nanBelowZero = (result: string): string =>
  patched(keepingNan(result), 'a < vec4f()', '0x7fc00000');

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
    ports: { y: bits(storedAt(call, 1).data, y.dtype === 'bool' ? 1 : 4) },
    atomics: check.flag,
    body: 'if (y(i) == 0) { raise(0, ~i); }',
  });
  job.require(check);
}

const quotient = always('a / b');

function castFormula(from: DType, to: DType): string {
  if (!isFloat(from) || isFloat(to)) return 'a';
  if (to === 'bool') return `(bitcast<vec4u>(a) << vec4u(1)) != vec4u()`;
  // WGSL saturates at the last float within range, short of the largest integer.
  const [type, limit, largest] =
    to === 'int32' ? ['vec4i', 2 ** 31, 2 ** 31 - 1] : ['vec4u', 2 ** 32, 2 ** 32 - 1];
  const saturated = `select(${type}(a), ${type}(${largest}), a >= vec4f(${limit}))`;
  return `select(${saturated}, ${type}(), ${isNan('a', 4)})`;
}

export const arithmeticOps: Record<string, GpuOp> = {
  add: always('a + b'),
  sub: always('a - b'),
  mul: always('a * b'),
  div: {
    dtypes: withBool,
    run(call) {
      const out = quotient.run(call) as Stored;
      if (!isFloat(out.dtype) && out.size > 0) requireNonZero(call);
      return out;
    },
  },
  minimum: elementwise((scalar) => combine('min', scalar, 4)),
  maximum: elementwise((scalar) => combine('max', scalar, 4)),
  less: comparison('<'),
  greater: comparison('>'),
  equal: comparison('=='),
  neg: elementwise((scalar) => (scalar === 'u32' ? '0 - a' : '-a')),
  exp: always(keepingNan('exp(a)')),
  log: always(nanBelowZero(patched('log(a)', 'a == vec4f()', '0xff800000'))),
  sqrt: always(nanBelowZero('sqrt(a)')),
  floor: elementwise((scalar) => (scalar === 'f32' ? 'floor(a)' : 'a')),
  relu: elementwise((scalar) =>
    scalar === 'f32' ? keepingNan('max(a, vec4f())') : 'max(a, vec4(0))',
  ),
  // Neither form lets exp overflow.
  sigmoid: always(keepingNan('exp(min(a, vec4f())) / (1 + exp(-abs(a)))')),
  // Near 0 the built-in loses its relative accuracy to cancellation; far out it may overflow.
  tanh: always(
    keepingNan(
      'select(tanh(clamp(a, vec4f(-10), vec4f(10))), a * (1 + a * a * (a * a * 0.13333333 - 0.33333333)), abs(a) < vec4f(0.1))',
    ),
  ),
  where: {
    dtypes: withBool,
    run(call) {
      const scalar = scalarOf(call.plan.dtype);
      const isTrue = `vec4<bool>(${castFormula(inputAt(call, 0).dtype, 'bool')})`;
      return evaluate(call, `select(c, b, ${isTrue})`, [undefined, scalar, scalar]);
    },
  },
  cast: {
    dtypes: [...withBool, 'float16'],
    run(call) {
      const x = storedAt(call, 0);
      return x.dtype === call.plan.dtype
        ? x
        : evaluate(call, castFormula(x.dtype, call.plan.dtype), []);
    },
  },
  matmul: {
    dtypes: numeric,
    run(call) {
      const { transposeA = false, transposeB = false } = call.attrs;
      const [m, k, n] = call.plan.split;
      const out = newOutput(call);
      const product = { m, k, n, axes: call.plan.walks[0], transposeA, transposeB };
      matmul(call.job, out, storedAt(call, 0), storedAt(call, 1), product);
      return out;
    },
  },
};
