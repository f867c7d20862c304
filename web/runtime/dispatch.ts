// Sends one op call to where it will run. While `compile` is recording, that is the recording.
// Otherwise it is C++ if all the inputs are on wasm, and their backend if any is not.
import { exchangeLayout, inlineHandleCount } from '../generated/boundary.js';
import { type Backend, type Inputs, Tensor } from '../tensor.js';
import { writeAttrs } from './attr-memory.js';
import { allocate } from './raw.js';
import { type Attrs, inputName, type OpSchema } from './schema.js';
import { tracing, withTrace } from './tracing.js';
import { bindings, checked, exchange, wordAt, words } from './wasm.js';

function checkAlive(label: string, op: OpSchema, inputs: Inputs): void {
  for (let slot = 0; slot < inputs.length; slot++) {
    const input = inputs[slot];
    if (input?.life.disposed) input.check(label, inputName(op.inputs, slot));
  }
}

/** The backend that should run an op on these inputs, or undefined if all of them are on wasm. */
function backendOf(inputs: Inputs): Backend | undefined {
  let backend: Backend | undefined;
  // The loop does not stop early. Reading `backing` computes a deferred tensor, and that must
  // happen now, before this call starts to fill the exchange block.
  for (const input of inputs) {
    const backing = input?.backing;
    backend ??= backing?.backend;
  }
  return backend;
}

/**
 * Writes a call's input handles and attributes into the exchange block. If the handles do not fit
 * there, they go into a temporary tensor, which is returned. The caller frees that tensor after
 * reading the outputs.
 */
export function writeCall(
  label: string,
  op: Pick<OpSchema, 'outputs'>,
  inputs: readonly ({ readonly handle: number } | undefined)[],
  attrs: Attrs,
): Tensor | undefined {
  const count = inputs.length + op.outputs.length;
  const longList = count > inlineHandleCount ? allocate(label, 'uint32', [count]) : undefined;
  const handles = longList
    ? bindings._strew_data(longList.handle) >>> 0
    : exchange + exchangeLayout.inline_handles;
  const heap = words(handles + 4 * count);
  for (let slot = 0; slot < inputs.length; slot++)
    heap[(handles >>> 2) + slot] = inputs[slot]?.handle ?? 0;
  heap[(exchange + exchangeLayout.handles) >>> 2] = handles;
  writeAttrs(attrs);
  return longList;
}

/**
 * The handle of the last call's output number `output`. C++ writes those after the input handles.
 */
export function outputOf(inputs: Inputs, output: number): number {
  return wordAt(wordAt(exchange + exchangeLayout.handles) + 4 * (inputs.length + output));
}

/** Runs `op` in C++ without looking for a backend. Error messages start with `label`. */
export function runOnWasm(label: string, op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[] {
  const longList = writeCall(label, op, inputs, attrs);
  try {
    checked(label, bindings._strew_run(op.number, inputs.length));
    const outputs = [Tensor.adopt(outputOf(inputs, 0))];
    while (outputs.length < op.outputs.length)
      outputs.push(Tensor.adopt(outputOf(inputs, outputs.length)));
    return outputs;
  } finally {
    longList?.dispose();
  }
}

/** Runs `op` where its data is, without recording it for gradients. */
export function dispatch(op: OpSchema, inputs: Inputs, attrs: Attrs, label = op.name): Tensor[] {
  checkAlive(label, op, inputs);
  const recorded = tracing.open?.record(label, op, inputs, attrs);
  if (recorded !== undefined) return recorded;
  const backend = backendOf(inputs);
  if (backend === undefined) return runOnWasm(label, op, inputs, attrs);
  return withTrace(undefined, () => backend.apply(op, inputs, attrs));
}

/** Like `dispatch`, but the outputs replace the first inputs. If it fails, no input has changed. */
export function dispatchInPlace(label: string, op: OpSchema, inputs: Inputs, attrs: Attrs): void {
  checkAlive(label, op, inputs);
  if (tracing.open?.recordInPlace(label, op, inputs, attrs)) return;
  const backend = backendOf(inputs);
  if (backend !== undefined) {
    withTrace(undefined, () => backend.applyInPlace(label, op, inputs, attrs));
    return;
  }
  const longList = writeCall(label, op, inputs, attrs);
  try {
    checked(label, bindings._strew_run_in_place(op.number, inputs.length));
  } finally {
    longList?.dispose();
  }
}
