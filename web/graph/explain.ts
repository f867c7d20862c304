// A program's steps as `explain` lists them.
import type { ProgramLayout } from '#glue';
import { fusionNames } from '../generated/boundary.js';
import type { Device } from '../tensor.js';

/** One step of a program's last run. */
export interface ProgramStep {
  /** The op; for a fused gather and reduction, `'gatherReduce'` or `'embeddingBag'`. */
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

/** @internal Where a step runs, and how. */
export interface Place {
  onGpu: boolean;
  reason: string;
  /** What its chain runs as there: a position in `fusionNames`. */
  fusion: number;
}

/** @internal Lists the steps, with each fused chain as one, in the place of its last step. */
export function listSteps(
  { slots, steps }: ProgramLayout,
  placeOf: (at: number, chain: number) => Place,
): ProgramStep[] {
  const names = (list: readonly number[]): string[] =>
    list.flatMap((slot) => slots[slot]?.name ?? []);
  const begun: ProgramStep[] = [];
  const chainOfSlot: number[] = [];
  const list = new Set<ProgramStep>();
  steps.forEach(({ op, label, chain, inputs, attrSources, outputs }, at) => {
    const { onGpu, reason, fusion } = placeOf(at, chain);
    const earlier = begun[chain];
    const own = [...inputs, ...attrSources].filter((slot) => chainOfSlot[slot] !== chain);
    const step: ProgramStep = {
      op: fusionNames[fusion] || op,
      label: earlier ? `${earlier.label}+${label}` : label,
      inputs: earlier?.inputs ?? [],
      outputs: names(outputs),
      device: onGpu ? 'webgpu' : 'wasm',
      reason,
    };
    for (const name of names(own)) step.inputs.push(name);
    if (earlier) list.delete(earlier);
    if (fusion) {
      begun[chain] = step;
      for (const slot of outputs) chainOfSlot[slot] = chain;
    }
    list.add(step);
  });
  return [...list];
}
