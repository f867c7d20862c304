// One op call: from tensors and checked attributes to wasm, or to the backend that holds the data.
import { Tensor } from '../tensor.js';
import { type Attrs, writeAttrs } from './attrs.js';
import type { Backend, Inputs } from './backend.js';
import { inputName } from './convert.js';
import { allocate } from './raw.js';
import type { OpSchema } from './schema.js';
import { bindings, exchange, failure, layout, outputHandle, words } from './wasm.js';

/** Fails for a disposed input; gives undefined where all are on wasm. */
export function backendFor(label: string, op: OpSchema, inputs: Inputs): Backend | undefined {
  let chosen: Backend | undefined;
  for (let slot = 0; slot < inputs.length; slot++) {
    const input = inputs[slot];
    if (input === undefined) continue;
    if (input.life.disposed) input.check(label, inputName(op.inputNames, slot));
    const backend = input.backing?.backend;
    if (backend !== undefined && (chosen === undefined || backend.priority > chosen.priority)) {
      chosen = backend;
    }
  }
  return chosen;
}

/**
 * Puts `inputs` and `attrs` in the exchange block, and calls `binding(first, inputs.length)`, which
 * returns a status. Throws its failure in the name of `label`.
 */
export function callWith(
  label: string,
  binding: (first: number, inputCount: number) => number,
  first: number,
  inputs: Inputs,
  attrs: Attrs,
): void {
  const count = inputs.length;
  const longList = count > layout.inlineInputCount ? allocate(label, 'uint32', [count]) : undefined;
  const list = longList
    ? bindings.dataAddress(longList.handle) >>> 0
    : exchange + layout.inlineInputs;
  const heap = words(list + 4 * count);
  for (let slot = 0; slot < count; slot++) heap[(list >>> 2) + slot] = inputs[slot]?.handle ?? 0;
  heap[(exchange + layout.inputs) >>> 2] = list;
  writeAttrs(attrs);
  const status = binding(first, count);
  longList?.dispose();
  if (status !== 0) throw failure(status, label);
}

/** Runs `op` where its data is. No gradient tape sees it. */
export function dispatch(op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[] {
  const backend = backendFor(op.name, op, inputs);
  if (backend !== undefined) return backend.apply(op, inputs, attrs);
  callWith(op.name, bindings.run, op.number, inputs, attrs);
  const first = Tensor.adopt(outputHandle(0));
  return op.outputs === 1 ? [first] : [first, Tensor.adopt(outputHandle(1))];
}

/** `scatter`, which is `op`, into its first input. */
export function dispatchInPlace(op: OpSchema, inputs: Inputs, attrs: Attrs): void {
  const label = 'scatterInPlace';
  const backend = backendFor(label, op, inputs);
  if (backend !== undefined) backend.scatterInPlace(op, inputs, attrs);
  else callWith(label, bindings.runInPlace, (inputs[0] as Tensor).handle, inputs, attrs);
}
