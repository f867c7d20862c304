// Gradients and fused steps hand a caller's indices to ops that the caller never called. A message
// about a bad index must still name the caller's own op and argument, which this file remembers.
import type { Inputs, Tensor } from '../tensor.js';
import { type OpSchema, ops } from './schema.js';

/** An input of an op. */
export interface Blame {
  readonly op: OpSchema;
  readonly slot: number;
}

/** The keys are the library's own aliases of the indices, so the caller's later ops are unaffected. */
export const blames: WeakMap<Tensor, Blame> = new WeakMap();

/** Where the caller passed `indices`, which are input `slot` of `op`. */
export function blameFor(op: OpSchema, slot: number, indices: Tensor): Blame {
  const blame = blames.get(indices) ?? { op, slot };
  // Only the `gather` of a quantised table gives indices to `dequantize`.
  return blame.op === ops.dequantize ? { op: ops.gather, slot: 1 } : blame;
}

/**
 * Gives a function that puts the caller's names in a message such as `gatherGrad: indices[1] is 9`.
 * It holds no tensor, since a GPU may report a bad index long after the call.
 */
export function rewording(op: OpSchema, inputs: Inputs): (message: string) => string {
  const subjects = new Map<string, string>();
  inputs.forEach((input, slot) => {
    if (input === undefined || op.roles[slot] !== 'indices') return;
    const blame = blameFor(op, slot, input);
    if (blame.op === op && blame.slot === slot) return;
    subjects.set(
      `${op.name}: ${op.inputs[slot]}`,
      `${blame.op.name}: ${blame.op.inputs[blame.slot]}`,
    );
  });
  return (message) => message.replace(/^\w+: \w+/, (subject) => subjects.get(subject) ?? subject);
}
