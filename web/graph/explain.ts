// A program's steps as `explain` lists them.
import { bindings, checked } from '../runtime/wasm.js';
import type { Device } from '../tensor.js';

/** One step of a program's last run. */
export interface ProgramStep {
  /** The op. Several ops as one are `'gatherReduce'`, `'embeddingBag'`, `'gatherDot'` or `'fused'`. */
  op: string;
  /** The op's label, or the labels of all the ops that were fused, joined by `+`. */
  label: string;
  /** The names of the nodes that it read. */
  inputs: string[];
  /** The names of the nodes that it made. */
  outputs: string[];
  /** Where it ran. */
  device: Device;
  /** Why it ran there. For a `'fused'` step on wasm, also whether it ran as generated code. */
  reason: string;
}

/**
 * @internal The steps of a program's last run. `why` is the reason for steps that have none of
 * their own.
 */
export function listSteps(program: number, why: string): ProgramStep[] {
  const listed = checked('explain', bindings.listSteps(program));
  const steps: (ProgramStep & { execution: string })[] = JSON.parse(listed);
  return steps.map(({ execution, ...step }) => ({
    ...step,
    reason: (step.reason || why) + (execution && `; ${execution}`),
  }));
}
