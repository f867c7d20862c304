// One step of a backward pass: what its rule is given, and where the rule's shares go.
import type { DType } from '../dtypes.js';
import { has, traits } from '../runtime/schema.js';
import type { Backward, Tape, TapeEntry } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import { denseRules } from './index.js';
import type { Sums } from './sums.js';
import { isMuchLarger, widened } from './tools.js';

/** Whether the op addresses only a few rows of some table. */
function touchesFewRows({ op, inputs, outputs }: TapeEntry): boolean {
  const updates = has(op, traits.updatesInput);
  if (!op.roles.includes('indices') || (has(op, traits.scatter) && !updates)) return false;
  const rows = (updates ? inputs.at(-1) : outputs[0]) as Tensor;
  return inputs.some((input) => input?.dtype === 'float16' && isMuchLarger(input, rows));
}

/**
 * The rule of a float16 op works in float32. A dense rule gets only `dy` widened, and any other
 * its inputs too, unless that would convert a table for the sake of a few rows.
 */
function backwardOf(entry: TapeEntry, sums: Sums): Backward {
  const { op, attrs } = entry;
  let { inputs, outputs } = entry;
  let halfDType: DType | undefined = 'float32';
  if (has(op, traits.view | traits.mayPassThrough)) {
    halfDType = undefined;
  } else if (!(op.name in denseRules) && outputs.some(({ dtype }) => dtype === 'float16')) {
    if (!touchesFewRows(entry)) {
      inputs = inputs.map((input) => input && widened(input));
      outputs = outputs.map(widened);
    } else if (has(op, traits.gather | traits.updatesInput) && outputs[0]?.device === 'wasm') {
      // The table's gradient takes the dtype of `dy`.
      halfDType = 'float16';
    }
  }
  const dys = entry.outputs.map((y) =>
    sums.total(y, y.dtype === 'float16' ? halfDType : undefined, !has(op, traits.elementwise)),
  );
  return { dy: dys[0], dys, inputs, y: outputs[0], outputs, attrs } as unknown as Backward;
}

/** Adds one recorded op's shares to the gradients of its inputs. Call it within a scope. */
export function stepBack(tape: Tape, entry: TapeEntry, sums: Sums): void {
  if (!entry.outputs.some((y) => sums.has(y))) return;
  const shares = entry.rule(backwardOf(entry, sums));
  entry.inputs.forEach((input, slot) => {
    const share = tape.tracks(input) ? shares[slot]?.() : undefined;
    if (share !== undefined) sums.add(input as Tensor, share);
  });
  for (const y of entry.outputs) sums.drop(y);
}
