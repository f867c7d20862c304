// What the launchers of element-wise ops share.
import type { Tensor } from '../../tensor.js';
import type { Stored } from '../job.js';
import { type Formula, map } from '../kernels/map.js';
import { wgsl } from '../text.js';
import { type Scalar, scalarOf, type Value } from '../wgsl.js';
import { type Call, type GpuOp, newOutput, withBool } from './call.js';

/** Maps the call's inputs, followed by any `settings`, to a new output. */
export function evaluate(call: Call, formula: Formula, ...settings: Value[]): Stored {
  const { job, inputs, plan } = call;
  const out = newOutput(call);
  const operands = [...(inputs as Tensor[]).map((input) => job.operand(input)), ...settings];
  const dtypes = operands.map(({ dtype }) => dtype);
  map(job, out, { ...formula(dtypes, out.dtype), operands, axes: plan.walks[0] });
  return out;
}

/** An op that does no more than apply `formula`. */
export function applying(formula: Formula): GpuOp {
  return { dtypes: withBool, formula, run: (call) => evaluate(call, formula) };
}

/** An op whose operands `a`, `b` and `c` are converted to `scalar`, the type of its result. */
export function elementwise(result: (scalar: Scalar) => string, declarations?: string): GpuOp {
  return applying((_, dtype) => {
    const scalar = scalarOf(dtype);
    return { result: result(scalar), scalars: [scalar, scalar, scalar], declarations };
  });
}

/** A vector of four values, each computed by the expression for its lane. */
export function eachLane(expression: (lane: number) => string): string {
  return wgsl`vec4(${expression(0)}, ${expression(1)}, ${expression(2)}, ${expression(3)})`;
}
