// The way from a public function to its op. The options are checked, plain values become temporary
// tensors, the op is dispatched, and the call is recorded if `grad` is running.
//
// `call` is for a user's arguments. `apply` is for the library's own, and skips the check of
// options. The `ForAll` forms return every output, and the others only the first.
import { StrewError } from '../errors.js';
import { type Inputs, Tensor } from '../tensor.js';
import { noAttrs, toAttrs } from './attrs.js';
import { withArguments } from './convert.js';
import { dispatch, dispatchInPlace } from './dispatch.js';
import { refuseArrayArgument } from './options.js';
import type { Attrs, OpSchema } from './schema.js';
import { isTracked, record, tapes } from './tape.js';
import { plainOf } from './tracing.js';
import { requireInit } from './wasm.js';

type Named = Record<string, unknown>;

function run(op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[] {
  const outputs = dispatch(op, inputs, attrs);
  if (tapes.length > 0) record(op, inputs, attrs, outputs);
  return outputs;
}

/**
 * Runs an op whose attributes are already checked. Inputs from `firstOptional` on may be absent.
 */
export function applyForAll(
  op: OpSchema,
  values: readonly unknown[],
  attrs: Attrs,
  firstOptional = 0,
): Tensor[] {
  for (let slot = 0; slot < values.length; slot++) {
    const value = values[slot];
    if (value instanceof Tensor && plainOf(value) === undefined) continue;
    const use = (inputs: Inputs) => run(op, inputs, attrs);
    return withArguments(op.name, op.inputs, op.roles, values, firstOptional, use, attrs);
  }
  return run(op, values as Inputs, attrs);
}

export function apply(op: OpSchema, values: readonly unknown[], attrs: Attrs = noAttrs): Tensor {
  return applyForAll(op, values, attrs)[0] as Tensor;
}

/**
 * Runs an op with a user's arguments. `named` holds the positional arguments that are not tensors.
 */
export function callForAll(
  op: OpSchema,
  values: readonly unknown[],
  options?: unknown,
  named?: Named,
): Tensor[] {
  requireInit(op.name);
  const attrs = toAttrs(op.name, op, options, named);
  if (op.optionalInputs.length === 0 || options === undefined) {
    return applyForAll(op, values, attrs, values.length);
  }
  const optional = op.optionalInputs.map((name) => (options as Named)[name]);
  return applyForAll(op, [...values, ...optional], attrs, values.length);
}

export function call(
  op: OpSchema,
  values: readonly unknown[],
  options?: unknown,
  named?: Named,
): Tensor {
  return callForAll(op, values, options, named)[0] as Tensor;
}

/**
 * Runs an op in place: its outputs replace the first of `values`, which must be tensors. That has
 * no gradient, so on a tensor that `grad` is tracking it is an error, whose message ends with
 * `advice`.
 */
export function applyInPlace(
  label: string,
  op: OpSchema,
  values: readonly unknown[],
  attrs: Attrs,
  advice: string,
): void {
  withArguments(label, op.inputs, op.roles, values, values.length, (inputs) => {
    if (inputs.some(isTracked)) {
      throw new StrewError('argument', `${label}: it has no gradient; ${advice}`);
    }
    for (let slot = 0; slot < op.outputs.length; slot++)
      if ((values[slot] as Tensor).standsFor) refuseArrayArgument(label);
    dispatchInPlace(label, op, inputs, attrs);
  });
}
