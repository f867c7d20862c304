// What an op's GPU launcher is given, and which dtypes it takes.
import { type DType, isFloat } from '../../dtypes.js';
import type { Attrs } from '../../runtime/attrs.js';
import type { Inputs } from '../../runtime/backend.js';
import { callWith } from '../../runtime/dispatch.js';
import { type OpSchema, opSchemas } from '../../runtime/schema.js';
import { bindings, outputHandle } from '../../runtime/wasm.js';
import { sizeOf } from '../../shapes.js';
import { Tensor } from '../../tensor.js';
import type { Job, Stored } from '../job.js';
import type { Plan } from '../plan.js';

export interface Call {
  readonly job: Job;
  readonly op: OpSchema;
  readonly inputs: Inputs;
  readonly attrs: Attrs;
  readonly plan: Plan;
}

export interface GpuOp {
  /** Those of its data; absent for all. Indices may be of any integer dtype. */
  readonly dtypes?: readonly DType[];
  /** Those of its result, where they differ. */
  readonly results?: readonly DType[];
  /** Gives the outputs, each new or else the storage of an input. */
  readonly run: (call: Call) => Stored | Stored[];
}

export const numeric: readonly DType[] = ['float32', 'int32', 'uint32'];
export const withBool: readonly DType[] = [...numeric, 'bool'];
export const withHalf: readonly DType[] = [...numeric, 'float16'];

export function inputAt({ inputs }: Call, slot: number): Tensor {
  return inputs[slot] as Tensor;
}

export function storedAt(call: Call, slot: number): Stored {
  return call.job.stored(inputAt(call, slot));
}

/** The bits of the `fill` option, which the plan has found to fit, as a 32-bit `dtype`. */
export function fillWord({ attrs: { fill = 0 } }: Call, dtype: DType): number {
  return isFloat(dtype) ? (new Uint32Array(Float32Array.of(fill).buffer)[0] as number) : fill;
}

/** Runs an op that reads no GPU values on wasm, and lends its result to `use`. */
export function onHost<T>(
  { op }: Call,
  name: string,
  inputs: Inputs,
  attrs: Attrs,
  use: (result: Tensor) => T,
): T {
  callWith(op.name, bindings.run, (opSchemas.get(name) as OpSchema).number, inputs, attrs);
  const result = Tensor.adopt(outputHandle());
  try {
    return use(result);
  } finally {
    result.dispose();
  }
}

export function newOutput({ job, plan }: Call, output = 0): Stored {
  return job.allocate(plan.dtype, sizeOf(plan.shapes[output] as number[]));
}
