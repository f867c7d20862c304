import { StrewError } from '../errors.js';
import { isTracked } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';

/** Fails unless the tensor is alive, has its values on wasm, and is on no gradient tape. */
export function checkOnWasm(op: string, name: string, tensor: Tensor): void {
  tensor.checkReadable(op, name);
  if (isTracked(tensor)) {
    const advice = 'no gradient goes through a graph; use compile(fn), or stopGradient';
    throw new StrewError('graph', `${op}: ${name} depends on an argument of grad, but ${advice}`);
  }
}
