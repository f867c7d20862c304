import { StrewError } from '../errors.js';
import { isTracked } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';

/**
 * A tensor given to a graph or a program must be alive, be on wasm, and not depend on an argument
 * of `grad`.
 */
export function checkOnWasm(op: string, name: string, tensor: Tensor): void {
  tensor.checkReadable(op, name);
  if (isTracked(tensor)) {
    const advice = 'no gradient goes through a graph; use compile(fn), or stopGradient';
    throw new StrewError('graph', `${op}: ${name} depends on an argument of grad, but ${advice}`);
  }
}
