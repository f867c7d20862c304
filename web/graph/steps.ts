// The steps of a run's next stage, as bindings/mixed_run.cc describes them.

import { readAttrs } from '../runtime/attr-memory.js';
import { type Attrs, findOp, type OpSchema } from '../runtime/schema.js';
import { bindings, checked } from '../runtime/wasm.js';
import { type PlannedOutput, readOutput } from '../webgpu/plan.js';

/** A slot of the program, seen under a shape of its size. */
export interface Port extends PlannedOutput {
  readonly slot: number;
  readonly isConstant: boolean;
}

export interface Step {
  /** `reshape` for any view. A region on wasm has none. */
  readonly op: OpSchema;
  readonly attrs: Attrs;
  readonly inputs: (Port | undefined)[];
  readonly outputs: Port[];
  /** The slots that nothing reads after it. */
  readonly lastUses: number[];
  readonly isOnGpu: boolean;
  /** The element-wise steps that come just before it, and share its dispatch. */
  readonly joined: readonly Step[];
  readonly bytes: number;
  readonly flops: number;
}

export interface Stage {
  readonly steps: readonly Step[];
  /** The slots of the program's outputs, or else those that the next stage is planned on. */
  readonly results: readonly number[];
  readonly isLast: boolean;
}

/** What a run that weighs costs tells C++, and hears back. */
export interface Estimator {
  /** `Costs` of src/graph/placement.h in its order, and then the two times of each step. */
  estimate(steps: readonly Step[]): number[];
  placed(gpu: number, wasm: number): void;
}

/**
 * Without an `estimator`, steps follow the values that the GPU `holds`, and a stage is placed only
 * the first time.
 */
export function nextStage(
  run: number,
  holds: (slot: number) => boolean,
  estimator?: Estimator,
): Stage {
  const steps: Step[] = [];
  const results: number[] = [];
  let step: Step;
  let inputCount: number;
  const host = {
    step(op: string, at: number, count: number, isOnGpu: boolean, bytes: number, flops: number) {
      const attrs = at && isOnGpu ? readAttrs(at >>> 0) : {};
      const schema = findOp(op) as OpSchema;
      step = {
        op: schema,
        attrs,
        inputs: [],
        outputs: [],
        lastUses: [],
        joined: [],
        isOnGpu,
        bytes,
        flops,
      };
      inputCount = count;
      steps.push(step);
    },
    port(slot: number, at: number, isConstant: boolean) {
      const port = slot < 0 ? undefined : { ...readOutput(at >>> 0), slot, isConstant };
      (step.inputs.length < inputCount ? step.inputs : step.outputs).push(port as Port);
    },
    join: (count: number) => Object.assign(step, { joined: steps.splice(-1 - count, count) }),
    lastUse: (slot: number) => step.lastUses.push(slot),
    result: (slot: number) => results.push(slot),
    holds,
    estimate: () => estimator?.estimate(steps.splice(0)),
    placed: estimator?.placed,
  };
  return { steps, results, isLast: checked(undefined, bindings.nextStage(run, host, !estimator)) };
}
