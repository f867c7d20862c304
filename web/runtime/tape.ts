// The record of the ops that a gradient must go back through.
import { isFloat } from '../dtypes.js';
import type { Inputs, Tensor } from '../tensor.js';
import { disposeAll, unscoped } from './lifetime.js';
import type { Attrs, OpName, OpSchema } from './schema.js';

/** What a gradient rule has to work with. An optional input that was absent is undefined. */
export interface Backward {
  /**
   * The gradient of the first output; `dys` has those of all, where they were used. For an
   * element-wise op it may have any shape that broadcasts to the output's.
   */
  readonly dy: Tensor;
  readonly dys: Inputs;
  readonly inputs: readonly [Tensor, Tensor, Tensor, ...(Tensor | undefined)[]];
  /** The first of the `outputs`. */
  readonly y: Tensor;
  readonly outputs: readonly Tensor[];
  readonly attrs: Attrs;
}

/**
 * Gives a function for each input that has a gradient. Only those that are needed get called. What
 * they give may have any float dtype, and any shape that broadcasts to the input's.
 */
export type GradientRule = (backward: Backward) => readonly ((() => Tensor) | undefined)[];

/** An op has none if its results are not floats, or are constant between jumps. */
export type GradientRules = Readonly<Partial<Record<OpName, GradientRule>>>;

export interface Step {
  readonly op: OpSchema;
  readonly rule: GradientRule;
  readonly inputs: (Tensor | undefined)[];
  readonly outputs: Tensor[];
  readonly attrs: Attrs;
}

export class Tape {
  readonly steps: Step[] = [];
  /** The identities of the tensors that depend on an argument. */
  readonly tracked: Set<number> = new Set();

  constructor(readonly rules: GradientRules) {}

  tracks(tensor: Tensor | undefined): boolean {
    return tensor !== undefined && this.tracked.has(tensor.identity);
  }
}

/** The tapes now recording, outermost first. */
export const tapes: Tape[] = [];

/** Whether `tensor` depends on an argument of some `grad` that is under way. */
export function isTracked(tensor: Tensor | undefined): boolean {
  return tapes.some((tape) => tape.tracks(tensor));
}

/** How many gradient rules are running. What one computes from plain values may join any device. */
export const rules = { running: 0 };

export function releaseStep({ inputs, outputs }: Step): void {
  disposeAll([...inputs, ...outputs]);
}

/** A step holds aliases, so the caller stays free to dispose or overwrite its own tensors. */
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
    const step: Step = { op, rule, inputs: [], outputs: [], attrs };
    try {
      unscoped(() => {
        for (const input of inputs) step.inputs.push(input?.alias(op.name));
        for (const output of outputs) step.outputs.push(output.alias(op.name));
      });
    } catch (error) {
      releaseStep(step);
      disposeAll(outputs);
      throw error;
    }
    tape.steps.push(step);
    for (const { dtype, identity } of outputs) if (isFloat(dtype)) tape.tracked.add(identity);
  }
}
