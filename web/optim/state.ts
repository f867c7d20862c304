// Makes an optimiser's first state: either a fresh one, or one from the option `state`.
import type { DType } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { stopGradient } from '../ops/stop-gradient.js';
import { toArgument } from '../runtime/convert.js';
import { dispatch } from '../runtime/dispatch.js';
import { badArgument } from '../runtime/options.js';
import { ops } from '../runtime/schema.js';
import { isSameShape, showShape } from '../shapes.js';
import { Tensor } from '../tensor.js';

/** Converts one tensor of a saved state, and checks its shape and dtype. */
function checkSaved(
  label: string,
  name: string,
  value: unknown,
  dtype: DType,
  shape: readonly number[],
): Tensor {
  if (value === undefined) throw new StrewError('argument', `${label}: ${name} is missing`);
  const part = value instanceof Tensor ? value : toArgument(label, name, value, 'updates', dtype);
  part.check(label, name);
  if (!isSameShape(part.dims, shape)) {
    const shapes = `${showShape(part.dims)}, but needs ${showShape(shape)}`;
    throw new StrewError('shape', `${label}: ${name} has shape ${shapes}`);
  }
  if (part.dtype !== dtype) {
    throw new StrewError('dtype', `${label}: ${name} has dtype ${part.dtype}, but needs ${dtype}`);
  }
  return part;
}

/**
 * Gives a new tensor for each of `names`, under that name with `prefix` in front. Call it within a
 * scope, which frees its temporaries.
 */
export function startState(
  label: string,
  prefix: string,
  names: readonly string[],
  parameter: Tensor,
  saved: unknown,
): Map<string, Tensor> {
  if (saved !== undefined && (typeof saved !== 'object' || !saved || saved instanceof Tensor)) {
    throw badArgument(label, 'state', saved, 'an object of tensors by name');
  }
  const floats = parameter.dtype === 'float64' ? 'float64' : 'float32';
  const start = (name: string, key: string): Tensor => {
    const isCount = name === 'step';
    const [dtype, shape] = isCount ? (['int32', []] as const) : ([floats, parameter.dims] as const);
    // Unlike `zeros`, `fullLike` makes its result on the parameter's device.
    const zeros = () => dispatch(ops.fullLike, [parameter], { dtype, shape })[0] as Tensor;
    const value = (saved as Record<string, unknown> | undefined)?.[key];
    // A state may lack `master`, as one that was saved for a float32 parameter does.
    if (name === 'master' && value === undefined)
      return dispatch(ops.cast, [parameter], { dtype })[0] as Tensor;
    if (saved === undefined) return zeros();
    const part = checkSaved(label, `state.${key}`, value, dtype, shape);
    if (part.device === 'webgpu' && parameter.device === 'wasm') {
      const advice = "the parameter is on wasm; move it with `await t.to('wasm')`";
      throw new StrewError('device', `${label}: state.${key} is on webgpu, but ${advice}`);
    }
    if (isCount && part.device === 'wasm' && (part.item() as number) < 0)
      throw badArgument(label, `state.${key}`, part.item(), 'at least 0');
    // On wasm this shares the saved tensor's storage. The first step copies that storage only if
    // the caller still holds it, so resuming a large table need not double its memory.
    return parameter.device === 'wasm' ? stopGradient(part) : zeros().set(part);
  };
  return new Map(names.map((name) => [prefix + name, start(name, prefix + name)]));
}
