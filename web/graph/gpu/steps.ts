// Asks C++ to lower and place the next stage of a run, and reads its steps. The other side of this
// exchange is bindings/gpu_run.cc.
import { type DType, dtypeNames } from '../../dtypes.js';
import { readAttrs } from '../../runtime/attr-memory.js';
import type { Blame } from '../../runtime/blame.js';
import { type Attrs, findOp, type OpSchema } from '../../runtime/schema.js';
import { bindings, checked } from '../../runtime/wasm.js';
import { whyUnsupported } from '../../webgpu/ops/index.js';
import { type PlannedOutput, readOutput } from '../../webgpu/plan.js';
import type { Region } from '../../webgpu/regions/description.js';
import type { Costs } from './costs.js';

/** An input or output of a step: a slot of the program, under the shape that this step gives it. */
export interface Port extends PlannedOutput {
  readonly slot: number;
  /** True for a constant or a closed-over tensor, whose GPU copy is kept for later runs. */
  readonly keepsUpload: boolean;
  /** For indices, where the caller passed them. */
  blame?: Blame;
}

export interface Step {
  /** Every view is a `reshape` here. A region has no op. */
  readonly op: OpSchema;
  readonly attrs: Attrs;
  readonly inputs: (Port | undefined)[];
  readonly outputs: Port[];
  /** The slots that no later step reads. */
  readonly lastUses: number[];
  readonly isOnGpu: boolean;
  /** Present for a region on the GPU. */
  region?: Region;
}

export interface Stage {
  readonly steps: Step[];
  /**
   * The slots of the program's outputs; or, before the last stage, those that the next is planned
   * from.
   */
  readonly results: number[];
  isLast: boolean;
  /** The estimated microseconds for all the steps on wasm, if they were placed by cost. */
  wasmEstimate: number;
}

/**
 * How C++ chooses the device of each step (see src/graph/placement.h):
 * - `'byInputs'`: the GPU if one of the step's inputs is there, as for an eager call.
 * - `'unfused'`: likewise, but each of the program's ops stays a step of its own.
 * - `'byKernel'`: the GPU if the step has a kernel.
 * - With `Costs`: the device on which its group of steps is estimated to be faster.
 */
export type Placement = 'byInputs' | 'unfused' | 'byKernel' | Costs;

/** The dtypes are C++'s numbers for them, with -1 for an input that is left out. */
function hasKernel(op: string, inputs: number[], output: number): boolean {
  const inputDTypes = inputs.map((dtype) => dtypeNames[dtype]);
  return !whyUnsupported(findOp(op), inputDTypes, dtypeNames[output] as DType);
}

/** `isOnlyOnGpu` is asked about feeds, and about the values that earlier stages have made. */
export function nextStage(
  run: number,
  placement: Placement,
  isOnlyOnGpu: (slot: number) => boolean,
  isClosedOver: readonly boolean[] = [],
): Stage {
  const stage: Stage = { steps: [], results: [], isLast: false, wasmEstimate: 0 };
  let step: Step;
  const portAt = (slot: number, address: number, keepsUpload: boolean): Port | undefined =>
    slot < 0 ? undefined : { ...readOutput(address >>> 0), slot, keepsUpload };
  const callbacks = {
    hasKernel,
    isOnlyOnGpu,
    isClosedOver: (slot: number) => isClosedOver[slot] === true,
    setWasmEstimate: (wasmEstimate: number) => Object.assign(stage, { wasmEstimate }),
    addStep(name: string, attrsAddress: number, isOnGpu: boolean) {
      const op = findOp(name) as OpSchema;
      const attrs = attrsAddress && isOnGpu ? readAttrs(attrsAddress >>> 0) : {};
      step = { op, attrs, inputs: [], outputs: [], lastUses: [], isOnGpu };
      stage.steps.push(step);
    },
    addRegion(handle: number, description: string) {
      step.region = { handle, description };
    },
    addInput: (...port: Parameters<typeof portAt>) => step.inputs.push(portAt(...port)),
    addBlame(at: number, name: string, slot: number) {
      (step.inputs[at] as Port).blame = { op: findOp(name) as OpSchema, slot };
    },
    addOutput: (...port: Parameters<typeof portAt>) => step.outputs.push(portAt(...port) as Port),
    addLastUse: (slot: number) => step.lastUses.push(slot),
    addResult: (slot: number) => stage.results.push(slot),
  };
  stage.isLast = checked(undefined, bindings.nextStage(run, placement, callbacks));
  return stage;
}
