// What the launchers of element-wise ops share.
import { bytesPerElement } from '../../dtypes.js';
import type { Tensor } from '../../tensor.js';
import type { Stored } from '../job.js';
import { type Mapping, map } from '../kernels/map.js';
import { type Scalar, scalarOf, type Value } from '../wgsl.js';
import { type Call, type GpuOp, newOutput, withBool } from './call.js';

/** Maps the call's inputs, followed by any `settings`, to a new output. */
export function evaluate(
  call: Call,
  mapping: Omit<Mapping, 'operands'>,
  ...settings: Value[]
): Stored {
  const { job, inputs, plan } = call;
  const out = newOutput(call);
  // A single number from wasm can go in a uniform, but only if it has at most 32 bits.
  const operands = (inputs as Tensor[]).map((input) =>
    bytesPerElement(input.dtype) === 8 ? job.stored(input) : job.operand(input),
  );
  map(job, out, { ...mapping, operands: [...operands, ...settings], axes: plan.walks[0] });
  return out;
}

/** An op whose operands `a`, `b` and `c` are converted to `scalar`, the type of its result. */
export function elementwise(formula: (scalar: Scalar) => string, declarations?: string): GpuOp {
  return {
    dtypes: withBool,
    run(call) {
      const scalar = scalarOf(call.plan.dtype);
      const scalars = [scalar, scalar, scalar];
      return evaluate(call, { result: formula(scalar), scalars, declarations });
    },
  };
}

/** A vector of four values, each computed by the expression for its lane. */
export function eachLane(expression: (lane: number) => string): string {
  return `vec4(${[0, 1, 2, 3].map(expression)})`;
}
