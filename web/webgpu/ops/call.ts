// The interface of an op on the GPU, and helpers for the files that implement one.
import { bytesPerElement, type DType, isFloat } from '../../dtypes.js';
import { runOnWasm } from '../../runtime/dispatch.js';
import { scope } from '../../runtime/lifetime.js';
import { allocate } from '../../runtime/raw.js';
import { type Attrs, type OpSchema, ops } from '../../runtime/schema.js';
import { sizeOf } from '../../shapes.js';
import type { Inputs, Tensor } from '../../tensor.js';
import type { Span } from '../checks.js';
import type { Job, Stored } from '../job.js';
import type { Formula } from '../kernels/map.js';
import type { Plan, PlannedOutput } from '../plan.js';
import { wgsl } from '../text.js';
import { floatBits, type KernelArray } from '../wgsl.js';

/** One call of an op. C++ has planned it, so its shapes, dtypes and attributes are valid. */
export interface Call {
  readonly job: Job;
  readonly op: OpSchema;
  readonly inputs: Inputs;
  readonly attrs: Attrs;
  readonly plan: Plan;
}

export interface GpuOp {
  /**
   * The dtypes that its data may have; absent if any will do. Indices may have any integer dtype.
   */
  readonly dtypes?: readonly DType[];
  /** The dtypes that its result may have, if not the same as `dtypes`. */
  readonly results?: readonly DType[];
  /** For an element-wise op: what a region prints for the function of the same name. */
  readonly formula?: Formula;
  /** Launches the kernels and returns the outputs. An output may share the storage of an input. */
  readonly run: (call: Call) => Stored | Stored[];
  /**
   * Only for an op that can run in place. `targets` hold its first inputs, and this overwrites them
   * with the results. It must call `stopFlag` after launching its own checks, and write nothing if
   * the flag that it gets is raised.
   */
  readonly update?: (call: Call, targets: Stored[], stopFlag: () => Span | undefined) => void;
}

export const numeric: readonly DType[] = ['float32', 'int32', 'uint32'];
export const withBool: readonly DType[] = [...numeric, 'bool'];
export const withBytes: readonly DType[] = [...withBool, 'int8', 'uint8'];
export const withHalf: readonly DType[] = [...numeric, 'float16'];
export const withNarrow: readonly DType[] = [...withHalf, 'int8', 'uint8'];

export function inputAt({ inputs }: Call, slot: number): Tensor {
  return inputs[slot] as Tensor;
}

export function storedAt(call: Call, slot: number): Stored {
  return call.job.stored(inputAt(call, slot));
}

/** The op's input `mask`, which a kernel reads as bools. Undefined if the call has none. */
export function maskOf(call: Call): KernelArray | undefined {
  const mask = call.inputs[call.op.inputs.indexOf('mask')];
  if (mask === undefined) return undefined;
  const { data, dtype } = call.job.stored(mask);
  const bytes = bytesPerElement(dtype);
  // A float is false if it has no bits but its sign.
  const last = bytes > 4 ? 'r.y' : 'r';
  const magnitude = isFloat(dtype) ? wgsl`(${last} << ${bytes === 2 ? 17 : 1})` : last;
  return { data, bytes, decode: ['bool', wgsl`(${magnitude}${bytes > 4 ? ' | r.x' : ''}) != 0`] };
}

/** The numbers in a setting, which is on wasm. */
export function settingAt(call: Call, slot: number): number[] {
  return Array.from(inputAt(call, slot).values(call.job.op) as ArrayLike<number | bigint>, Number);
}

/** The bits of the `fill` option, which the plan has found to fit, as a 32-bit `dtype`. */
export function fillWord({ attrs: { fill = 0 } }: Call, dtype: DType): number {
  return isFloat(dtype) ? floatBits(fill) : fill;
}

/** Runs on wasm an op that reads no GPU values, calls `use` with the result, and frees that. */
export function withWasmResult<T>(
  { job }: Call,
  op: OpSchema,
  inputs: Inputs,
  attrs: Attrs,
  use: (result: Tensor) => T,
): T {
  const result = runOnWasm(job.op, op, inputs, attrs)[0] as Tensor;
  try {
    return use(result);
  } finally {
    result.dispose();
  }
}

/**
 * Has C++ check the values of a setting, by running `op` on wasm with nothing to work on. `inputs`
 * is given an int32 tensor of the empty `shape`.
 */
export function checkOnWasm(
  { job }: Call,
  op: OpSchema,
  shape: readonly number[],
  inputs: (empty: Tensor) => Inputs,
  attrs: Attrs,
): void {
  scope(() => void runOnWasm(job.op, op, inputs(allocate(job.op, 'int32', shape)), attrs));
}

/** Eight bytes that repeat the option `fill` as `dtype`. Wasm works out the bits, for any dtype. */
export function fillPattern(call: Call, dtype: DType): number[] {
  const { fill, fillRemainder } = call.attrs;
  if (fill === undefined) return [0, 0];
  const attrs = { fill, fillRemainder, dtype, shape: [8 / bytesPerElement(dtype)] };
  return withWasmResult(call, ops.fullLike, [inputAt(call, 0)], attrs, (sample) => [
    ...new Uint32Array(sample.storage(call.op.name).slice().buffer),
  ]);
}

export function newOutput({ job, plan }: Call, output = 0): Stored {
  const { dtype, shape } = plan.outputs[output] as PlannedOutput;
  return job.allocate(dtype, sizeOf(shape));
}
