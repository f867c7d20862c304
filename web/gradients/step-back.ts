// One step of the backward pass. It takes an op from the tape, runs the op's gradient rule, and
// adds the results to the gradients of the op's inputs. It also chooses the precision for float16
// ops.
import type { DType } from '../dtypes.js';
import { has, traits } from '../runtime/schema.js';
import type { Backward, Tape, TapeEntry } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import type { GradientAccumulator } from './accumulator.js';
import { denseRules } from './index.js';
import { isMuchLarger, widened } from './tools.js';

/** Whether the op reads or writes only a small part of a float16 table. */
function touchesFewRows({ op, inputs, outputs }: TapeEntry): boolean {
  const updates = has(op, traits.updatesInput);
  if (!op.roles.includes('indices') || (has(op, traits.scatter) && !updates)) return false;
  const rows = (updates ? inputs.at(-1) : outputs[0]) as Tensor;
  return inputs.some((input) => input?.dtype === 'float16' && isMuchLarger(input, rows));
}

/**
 * The arguments for the op's rule. The gradient of a float16 op is computed in float32. A dense
 * rule needs only `dy` widened for that. Any other rule gets its inputs widened too, unless that
 * would convert a whole table for the sake of a few rows.
 */
function backwardOf(entry: TapeEntry, accumulator: GradientAccumulator): Backward {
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
      // The table's gradient will have the dtype of `dy`, and a float32 one would double its size.
      halfDType = 'float16';
    }
  }
  const dys = entry.outputs.map((y) =>
    accumulator.total(
      y,
      y.dtype === 'float16' ? halfDType : undefined,
      !has(op, traits.elementwise),
    ),
  );
  return { dy: dys[0], dys, inputs, y: outputs[0], outputs, attrs } as unknown as Backward;
}

/** Adds the op's contribution to the gradient of each of its inputs. Call it within a scope. */
export function stepBack(tape: Tape, entry: TapeEntry, accumulator: GradientAccumulator): void {
  if (!entry.outputs.some((y) => accumulator.has(y))) return;
  const gradients = entry.rule(backwardOf(entry, accumulator));
  entry.inputs.forEach((input, slot) => {
    const gradient = tape.tracks(input) ? gradients[slot]?.() : undefined;
    if (gradient !== undefined) accumulator.add(input as Tensor, gradient);
  });
  for (const y of entry.outputs) accumulator.drop(y);
}
