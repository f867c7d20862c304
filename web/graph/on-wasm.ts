import { StrewError } from '../errors.js';
import { isTracked } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';

/** Fails unless the tensor is alive, with its values on wasm, and no gradient is being taken through it. */
export function checkOnWasm(op: string, name: string, tensor: Tensor): void {
  tensor.checkReadable(op, name);
  if (isTracked(tensor)) {
    const advice = 'no gradient goes through a graph; use compile(fn), or stopGradient';
    throw new StrewError('graph', `${op}: ${name} depends on an argument of grad, but ${advice}`);
  }
}
