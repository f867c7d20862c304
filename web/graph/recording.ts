// A recording is the list of instructions that a call of a compiled function has issued. It is also
// the key under which its program is cached, so a program can never be stale: a call that does
// anything differently has another recording.
import type { DType } from '../dtypes.js';
import type { Blame } from '../runtime/blame.js';
import type { Attrs, OpSchema } from '../runtime/schema.js';
import { isSameShape } from '../shapes.js';
import type { Device } from '../tensor.js';

/** @internal All that is known of a value before it is computed. */
export interface ValueType {
  readonly dtype: DType;
  readonly dims: readonly number[];
  readonly device: Device;
}

/**
 * @internal What an instruction does: run an op; take in a tensor from a device, or a plain number;
 * or, as the last of a recording, return its inputs.
 */
export type Opcode = OpSchema | Device | 'number' | 'return';

/** @internal Values are numbered in the order in which instructions give them. */
export interface Instruction {
  readonly opcode: Opcode;
  readonly attrs: Attrs;
  /** The numbers of the values that it reads, or -1 for an optional input that is left out. */
  readonly inputs: readonly number[];
  readonly outputs: readonly ValueType[];
  /** For each input, the caller's op that a gradient rule took it from, if it holds indices. */
  readonly blames?: readonly (Blame | undefined)[];
}

type AttrRecord = Readonly<Record<string, unknown>>;

function isSameAttrs(a: AttrRecord, b: AttrRecord): boolean {
  let unmatched = 0;
  for (const name in a) {
    const [x, y] = [a[name], b[name]];
    if (!Object.is(x, y) && !(Array.isArray(x) && Array.isArray(y) && isSameShape(x, y)))
      return false;
    unmatched++;
  }
  for (const _ in b) unmatched--;
  return unmatched === 0;
}

function matches(
  instruction: Instruction | undefined,
  opcode: Opcode,
  attrs: Attrs,
  inputs: readonly number[],
): boolean {
  if (instruction?.opcode !== opcode || instruction.inputs.length !== inputs.length) return false;
  for (let at = 0; at < inputs.length; at++)
    if (instruction.inputs[at] !== inputs[at]) return false;
  return (
    instruction.attrs === attrs || isSameAttrs(instruction.attrs as AttrRecord, attrs as AttrRecord)
  );
}

/**
 * @internal Makes a recording by following the known ones for as long as one of them agrees. A call
 * that repeats an earlier one thus learns the shapes of its results without planning any op, and
 * ends with the very same list.
 */
export class Recorder {
  /** A known recording that agrees so far; or, once none does, a new list. */
  instructions: Instruction[];
  #length = 0;

  /** `known` has the most likely recording first. */
  constructor(readonly known: readonly { readonly instructions: Instruction[] }[]) {
    this.instructions = known[0]?.instructions ?? [];
  }

  /** Steps over this instruction and returns it, if a known recording has it next. */
  follow(opcode: Opcode, attrs: Attrs, inputs: readonly number[]): Instruction | undefined {
    const at = this.#length;
    if (!matches(this.instructions[at], opcode, attrs, inputs)) {
      // Recordings that begin alike share those instructions, so one comparison covers them all.
      const other = this.known.find(
        ({ instructions }) =>
          (at === 0 || instructions[at - 1] === this.instructions[at - 1]) &&
          matches(instructions[at], opcode, attrs, inputs),
      );
      if (other === undefined) return undefined;
      this.instructions = other.instructions;
    }
    return this.instructions[this.#length++];
  }

  /** Adds an instruction that `follow` did not find. */
  add(instruction: Instruction): Instruction {
    if (this.instructions.length > this.#length)
      this.instructions = this.instructions.slice(0, this.#length);
    this.#length = this.instructions.push(instruction);
    return instruction;
  }
}
