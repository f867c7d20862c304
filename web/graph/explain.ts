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
  /** Why it ran there. */
  reason: string;
}

/**
 * @internal The steps of a program's last run. `why` is the reason for steps that have none of
 * their own.
 */
export function listSteps(program: number, why: string): ProgramStep[] {
  const steps: ProgramStep[] = JSON.parse(checked('explain', bindings.listSteps(program)));
  return steps.map((step) => ({ ...step, reason: step.reason || why }));
}
