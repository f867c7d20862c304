import { StrewError } from '../errors.js';
import { tapes } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';

/** Fails unless the tensor is alive, with its values on wasm. */
export function checkOnWasm(op: string, name: string, tensor: Tensor): void {
  tensor.check(op, name);
  if (tensor.backing !== undefined) throw tensor.backing.backend.unreadable(op);
  if (tapes.some((tape) => tape.tracks(tensor))) {
    const advice = 'no gradient goes through a graph; use compile(fn), or stopGradient';
    throw new StrewError('graph', `${op}: ${name} depends on an argument of grad, but ${advice}`);
  }
}
