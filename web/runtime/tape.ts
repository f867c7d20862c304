// The tape of reverse-mode differentiation. While `grad` runs a function, each op whose inputs
// depend on that function's arguments is recorded here. `grad` then walks the tape backwards.
import { isFloat } from '../dtypes.js';
import type { Inputs, Tensor } from '../tensor.js';
import { blameFor, blames } from './blame.js';
import { disposeAll, unscoped } from './lifetime.js';
import type { Attrs, OpName, OpSchema } from './schema.js';

/** The argument of a gradient rule. An optional input that was left out is undefined. */
export interface Backward {
  /**
   * The gradient of the first output. For an element-wise op it may have any shape that broadcasts
   * to the output's.
   */
  readonly dy: Tensor;
  /** The gradient of each output, or undefined for an output that did not affect the result. */
  readonly dys: Inputs;
  readonly inputs: readonly [Tensor, Tensor, Tensor, ...(Tensor | undefined)[]];
  /** The first of the `outputs`. */
  readonly y: Tensor;
  readonly outputs: readonly Tensor[];
  readonly attrs: Attrs;
}

/**
 * Returns, for each input that has a gradient, a function that computes it. Only the functions for
 * inputs that need a gradient are called. A result may have any float dtype, and any shape that
 * broadcasts to its input's.
 */
export type GradientRule = (backward: Backward) => readonly ((() => Tensor) | undefined)[];

/**
 * The rule for each op. An op has no rule if its results are not floats, or if they are piecewise
 * constant, as those of `floor` are.
 */
export type GradientRules = Readonly<Partial<Record<OpName, GradientRule>>>;

/** One recorded op, with aliases of its inputs and outputs. */
export interface TapeEntry {
  readonly op: OpSchema;
  readonly rule: GradientRule;
  readonly inputs: (Tensor | undefined)[];
  readonly outputs: Tensor[];
  readonly attrs: Attrs;
}

export class Tape {
  readonly entries: TapeEntry[] = [];
  /**
   * The `identity` of each tensor that depends on an argument of the function being differentiated.
   */
  readonly tracked: Set<number> = new Set();

  constructor(readonly rules: GradientRules) {}

  tracks(tensor: Tensor | undefined): boolean {
    return tensor !== undefined && this.tracked.has(tensor.identity);
  }
}

/** The tapes that are recording, outermost first. There are several if `grad` calls are nested. */
export const tapes: Tape[] = [];

/** Whether `tensor` depends on an argument of some `grad` that is under way. */
export function isTracked(tensor: Tensor | undefined): boolean {
  return tapes.some((tape) => tape.tracks(tensor));
}

/**
 * Counts the gradient rules that are running. While one is, WebGPU accepts wasm tensors as inputs,
 * because a rule may have computed them from the plain values of the original call.
 */
export const rules = { running: 0 };

export function releaseEntry({ inputs, outputs }: TapeEntry): void {
  disposeAll([...inputs, ...outputs]);
}

/**
 * Records an op on each tape that tracks one of its inputs. The tape keeps aliases of the tensors,
 * so the caller may still dispose or overwrite its own.
 */
export function record(
  op: OpSchema,
  inputs: Inputs,
  attrs: Attrs,
  outputs: readonly Tensor[],
): void {
  if (!outputs.some(({ dtype }) => isFloat(dtype))) return;
  for (const tape of tapes) {
    const rule = tape.rules[op.name as OpName];
    if (rule === undefined || !inputs.some((input) => tape.tracks(input))) continue;
    const entry: TapeEntry = { op, rule, inputs: [], outputs: [], attrs };
    try {
      unscoped(() => {
        for (const input of inputs) entry.inputs.push(input?.alias(op.name));
        for (const output of outputs) entry.outputs.push(output.alias(op.name));
      });
    } catch (error) {
      releaseEntry(entry);
      disposeAll(outputs);
      throw error;
    }
    entry.inputs.forEach((alias, slot) => {
      if (alias && op.roles[slot] === 'indices')
        blames.set(alias, blameFor(op, slot, inputs[slot] as Tensor));
    });
    tape.entries.push(entry);
    for (const { dtype, identity } of outputs) if (isFloat(dtype)) tape.tracked.add(identity);
  }
}
