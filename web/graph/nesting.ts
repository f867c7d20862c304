// Walking the arrays and plain objects in which a compiled function's arguments and results lie.
import { isForeign } from '../runtime/flatten.js';
import { badArgument } from '../runtime/options.js';
import { deepestNesting, isPlainObject, isScalar } from '../runtime/plain.js';
import { Tensor } from '../tensor.js';

/** @internal An array or a plain object. */
export type Container = Record<string | symbol, unknown>;

/** @internal Whether a value holds a tensor's elements, rather than tensors or settings. */
export function isData(value: unknown): boolean {
  if (isForeign(value)) return true;
  if (Array.isArray(value) && value.some((item) => item instanceof Tensor || isForeign(item)))
    return false;
  let first = value;
  for (let depth = 0; Array.isArray(first) && depth < deepestNesting; depth++) first = first[0];
  if (ArrayBuffer.isView(first)) return true;
  return Array.isArray(value) && isScalar(first);
}

/**
 * @internal `container` with `replace` applied to each tensor and each array of data in it, at any
 * depth. Only the containers in which something is replaced are copied, and `onCopy` hears of each.
 */
export function replaceLeaves<T extends object>(
  container: T,
  replace: (leaf: unknown) => unknown,
  onCopy?: (original: Container, copy: Container) => void,
  depth = 0,
): T {
  if (depth >= deepestNesting) {
    const wanted = `tensors and plain values, in arrays and plain objects at most ${deepestNesting} deep`;
    throw badArgument('compile', 'an argument or result', container, wanted);
  }
  let copy: Container | undefined;
  for (const key of Reflect.ownKeys(container)) {
    const item = (container as Container)[key];
    if (typeof item !== 'object' || item === null) continue;
    let replacement: unknown = item;
    if (item instanceof Tensor || isData(item)) replacement = replace(item);
    else if (Array.isArray(item) || isPlainObject(item))
      replacement = replaceLeaves(item, replace, onCopy, depth + 1);
    if (replacement === item) continue;
    copy ??= (Array.isArray(container) ? [...container] : { ...container }) as Container;
    copy[key] = replacement;
  }
  if (copy !== undefined) onCopy?.(container as Container, copy);
  return (copy ?? container) as T;
}
