// What C++ tells of a program (src/graph/describe.cc). Tensors go by the number of their slot.
import type { DType } from '../dtypes.js';
import type { Device } from '../tensor.js';

export interface SlotLayout {
  name: string;
  dtype: DType;
  /** The step after which nothing reads it. */
  lastUse: number;
  isConstant: boolean;
}

export interface StepLayout {
  op: string;
  label: string;
  /** Whether it only gives its input another shape. */
  isView: boolean;
  /** The gather, product and reduction that may be fused share a chain. Else -1. */
  chain: number;
  /** Which input comes from the chain's previous step, or -1. */
  chainedInput: number;
  /** An optional input that is left out is -1. */
  inputs: number[];
  /** The slots whose elements give attributes. */
  attrSources: number[];
  outputs: number[];
}

export interface Layout {
  slots: SlotLayout[];
  steps: StepLayout[];
  outputs: number[];
}

export interface StepPlace {
  verdict: number;
  /** Estimates in microseconds, for the whole run of connected steps. */
  gpuTime: number;
  wasmTime: number;
  fusion: number;
  /** Only for a step on the GPU. A scalar attribute is given as the bits of a double. */
  launch?: { shape: number[]; attrs: [string, string | number[]][] };
}

/** What a chain runs as, in the order of `Fusion` in C++. */
export const fusedOps = [undefined, 'gatherReduce', 'embeddingBag'] as const;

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

/** Lists the steps, with each fused chain as one. `fusions` has an entry for each chain. */
export function listSteps(
  { slots, steps }: Layout,
  fusions: readonly number[],
  placeOf: (step: number) => Pick<ProgramStep, 'device' | 'reason'>,
): ProgramStep[] {
  const names = (list: number[]): string[] => list.flatMap((slot) => slots[slot]?.name ?? []);
  const begun = new Map<number, ProgramStep>();
  const list = new Set<ProgramStep>();
  steps.forEach(({ op, label, chain, chainedInput, inputs, attrSources, outputs }, at) => {
    const fused = fusedOps[fusions[chain] ?? 0];
    const earlier = begun.get(chain);
    const own = earlier ? inputs.filter((_, input) => input !== chainedInput) : inputs;
    const step = {
      op: fused ?? op,
      label: earlier ? `${earlier.label}+${label}` : label,
      inputs: [...(earlier?.inputs ?? []), ...names(own), ...names(attrSources)],
      outputs: names(outputs),
      ...placeOf(at),
    };
    if (earlier) list.delete(earlier);
    if (fused) begun.set(chain, step);
    list.add(step);
  });
  return [...list];
}
