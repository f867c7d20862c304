import { toArgument } from '../runtime/convert.js';
import { Tensor } from '../tensor.js';

/** `value` as a tensor. Call it in a scope, which frees the tensor if one had to be made. */
export function toTensor(op: string, name: string, value: unknown): Tensor {
  if (!(value instanceof Tensor)) return toArgument(op, name, value, 'data');
  value.check(op, name);
  return value;
}
