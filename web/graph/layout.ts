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
  /** The steps that may be fused into one share a chain. Else -1. */
  chain: number;
  /** Which input brings the chain's gathered rows, or -1. */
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

/** What the shapes of the feeds tell of a step. */
export interface StepForecast {
  /** For the last step of a chain: how wasm runs it, and whether one eager op could too. */
  fusion: number;
  hasEagerForm: boolean;
  /** Absent if its plan depends on values of the run. A scalar is given as the bits of a double. */
  attrs?: [string, string | number[]][];
}

export interface Forecast {
  steps: StepForecast[];
  /** By slot. */
  shapes: number[][];
}

/** What a chain runs as, in the order of `Fusion` in C++. */
const fusedOps = [undefined, 'gatherReduce', 'embeddingBag'] as const;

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

/** Where a step runs, and how. */
export interface Place {
  onGpu: boolean;
  reason: string;
  /** What its chain runs as there: a position in `fusedOps`. */
  fusion: number;
}

/** Lists the steps, with each fused chain as one, in the place of its last step. */
export function listSteps(
  { slots, steps }: Layout,
  placeOf: (at: number, chain: number) => Place,
): ProgramStep[] {
  const names = (list: number[]): string[] => list.flatMap((slot) => slots[slot]?.name ?? []);
  const begun: ProgramStep[] = [];
  const chainOfSlot: number[] = [];
  const list = new Set<ProgramStep>();
  steps.forEach(({ op, label, chain, inputs, attrSources, outputs }, at) => {
    const { onGpu, reason, fusion } = placeOf(at, chain);
    const earlier = begun[chain];
    const own = [...inputs, ...attrSources].filter((slot) => chainOfSlot[slot] !== chain);
    const step: ProgramStep = {
      op: fusedOps[fusion] ?? op,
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
      chainOfSlot[outputs[0] as number] = chain;
    }
    list.add(step);
  });
  return [...list];
}
