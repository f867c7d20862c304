// The steps of a run's next stage, as bindings/mixed_run.cc describes them.
import { readAttrs } from '../runtime/attrs.js';
import { type Attrs, findOp, type OpSchema } from '../runtime/schema.js';
import { bindings, checked } from '../runtime/wasm.js';
import { type PlannedOutput, readOutput } from '../webgpu/plan.js';

/** A slot of the program, seen under a shape of its size. */
export interface Port extends PlannedOutput {
  readonly slot: number;
  readonly isConstant: boolean;
  /** Whether it is read after the stage. Only the steps that are yet to be placed tell. */
  readonly isKept: boolean;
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

export type Choice = readonly [isOnGpu: boolean, reason: string];
export type Placer = (steps: readonly Step[]) => Choice[];

/** A stage that `isLasting` is placed only the first time. */
export function nextStage(run: number, place: Placer, isLasting: boolean): Stage {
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
    port(slot: number, at: number, isConstant: boolean, isKept: boolean) {
      const port = slot < 0 ? undefined : { ...readOutput(at >>> 0), slot, isConstant, isKept };
      (step.inputs.length < inputCount ? step.inputs : step.outputs).push(port as Port);
    },
    join: (count: number) => Object.assign(step, { joined: steps.splice(-1 - count, count) }),
    lastUse: (slot: number) => step.lastUses.push(slot),
    result: (slot: number) => results.push(slot),
    choose: () => place(steps.splice(0)),
  };
  return { steps, results, isLast: checked(undefined, bindings.nextStage(run, host, isLasting)) };
}
