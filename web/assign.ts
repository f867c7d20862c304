// Implements `Tensor.set`, which replaces the values of an existing tensor.
import { StrewError } from './errors.js';
import { cast } from './ops/cast.js';
import { withShape } from './ops/reshape.js';
import { readArgument, store } from './runtime/convert.js';
import { dtypeOfTypedArray, lengthOf } from './runtime/flatten.js';
import { scope } from './runtime/lifetime.js';
import { refuseArrayArgument } from './runtime/options.js';
import { isTracked } from './runtime/tape.js';
import { bindings, checked } from './runtime/wasm.js';
import { isSameShape, showShape } from './shapes.js';
import { Tensor } from './tensor.js';

const op = 'set';

function checkFit({ dims, size }: Tensor, shape: readonly number[]): void {
  if ((shape.length === 1 && shape[0] === size) || isSameShape(shape, dims)) return;
  const wanted = `must have the tensor's, ${showShape(dims)}, or be a flat list of ${size}`;
  throw new StrewError('shape', `${op}: data has shape ${showShape(shape)}, but ${wanted}`);
}

/** `data` as a tensor with the dtype and shape of `target`. Call this inside a scope. */
function valuesFor(target: Tensor, data: unknown): Tensor {
  const { dtype, dims } = target;
  const flat = readArgument(op, 'data', data);
  if (flat instanceof Tensor) {
    flat.check(op, 'data');
    checkFit(target, flat.dims);
    return withShape(cast(flat, dtype), dims);
  }
  checkFit(target, flat.shape);
  return withShape(store(op, 'data', flat, dtype), dims);
}

export function assign(target: Tensor, data: unknown): void {
  target.check(op);
  if (target.standsFor) refuseArrayArgument(op);
  if (isTracked(target) || (data instanceof Tensor && isTracked(data))) {
    const advice = 'make a new tensor of what depends on an argument of grad';
    throw new StrewError('argument', `${op}: it has no gradient; ${advice}`);
  }
  // A typed array that matches the storage is copied straight in, with no temporary tensor.
  const copiesDirectly =
    !target.backing &&
    dtypeOfTypedArray(data) === target.dtype &&
    target.dtype !== 'float16' &&
    target.size > 0 &&
    lengthOf(data as Uint8Array) === target.size;
  if (copiesDirectly) {
    checked(op, bindings._strew_prepare_to_overwrite(target.handle));
    (target.view() as Uint8Array).set(data as Uint8Array);
    return;
  }
  scope(() => {
    const values = valuesFor(target, data);
    // A getter in `data` could have disposed the target, so it is checked again.
    target.check(op);
    if (target.backing) target.backing.backend.assign(op, target, values);
    else if (values.backing) throw values.backing.backend.unreadable(op);
    else bindings._strew_assign(target.handle, values.handle);
  });
}
