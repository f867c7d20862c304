// An argument of `grad` may be a nested object or list of tensors. This file flattens it to a list
// of tensors, and builds the same structure again around their gradients.
import { isQuantised } from '../ops/tables.js';
import { isForeign } from '../runtime/flatten.js';
import { badArgument } from '../runtime/options.js';
import { deepestNesting, isPlainObject } from '../runtime/plain.js';
import { Tensor } from '../tensor.js';

/** Whether an array is a list of tensors or objects, as opposed to the elements of one tensor. */
function isList(value: unknown, depth: number): value is unknown[] {
  if (!Array.isArray(value) || depth > deepestNesting) return false;
  // The loop stops at the first hole. A hole is an error later anyway, and a sparse array may have
  // billions of them.
  for (let at = 0; value[at] !== undefined; at++) {
    if (value[at] instanceof Tensor || isForeign(value[at]) || isPlainObject(value[at]))
      return true;
  }
  return isList(value[0], depth + 1);
}

/**
 * Appends each tensor in `value`, or plain value that stands for one, to `leaves`. Returns a
 * function that rebuilds the nesting of `value` around a list of tensors in the same order.
 */
export function collectLeaves(
  op: string,
  name: string,
  value: unknown,
  leaves: [name: string, value: unknown][],
  depth = 0,
): (tensors: readonly Tensor[]) => unknown {
  // Inside a structure, an empty array is an empty list, such as a model with no layers.
  const isArray = isList(value, depth) || (depth > 0 && Array.isArray(value) && value.length === 0);
  if (!isArray && (!isPlainObject(value) || isForeign(value))) {
    if (value === undefined) throw badArgument(op, name, value, 'a tensor, array or number');
    const place = leaves.push([name, value]) - 1;
    return (tensors) => tensors[place];
  }
  if (depth === deepestNesting) {
    throw badArgument(op, name, value, `nested at most ${deepestNesting} deep`);
  }
  const inner = (path: string, item: unknown) =>
    collectLeaves(op, name + path, item, leaves, depth + 1);
  if (isArray) {
    const items = Array.from(value, (item, at) => inner(`[${at}]`, item));
    return (tensors) => items.map((rebuild) => rebuild(tensors));
  }
  const members = Object.entries(value).map(([key, item]) => {
    // An undefined member, and the `bits` of a quantised table, are passed through unchanged.
    const isSetting = item === undefined || (key === 'bits' && isQuantised(value));
    return [key, isSetting ? () => item : inner(`.${key}`, item)] as const;
  });
  return (tensors) => Object.fromEntries(members.map(([key, rebuild]) => [key, rebuild(tensors)]));
}
