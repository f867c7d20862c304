// Arguments of `grad` that are objects and lists of tensors.
import { isQuantised } from '../ops/tables.js';
import { isForeign } from '../runtime/flatten.js';
import { badArgument } from '../runtime/options.js';
import { deepestNesting, isPlainObject } from '../runtime/plain.js';
import { Tensor } from '../tensor.js';

/** Whether an array holds tensors or objects, rather than one tensor's elements. */
function isList(value: unknown, depth: number): value is unknown[] {
  if (!Array.isArray(value) || depth > deepestNesting) return false;
  // A hole is an error either way, and a sparse array may have billions.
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
  // Within a model, an empty array is a list of no layers.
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
    return (tensors) => items.map((fill) => fill(tensors));
  }
  const members = Object.entries(value).map(([key, item]) => {
    // An absent member, and the bits of a quantised table, are no variables.
    const isSetting = item === undefined || (key === 'bits' && isQuantised(value));
    return [key, isSetting ? () => item : inner(`.${key}`, item)] as const;
  });
  return (tensors) => Object.fromEntries(members.map(([key, fill]) => [key, fill(tensors)]));
}
