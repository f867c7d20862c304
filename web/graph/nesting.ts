// The arguments and results of a compiled function: tensors and plain values, nested.
import { type Flat, flatten, isForeign } from '../runtime/flatten.js';
import { badArgument } from '../runtime/options.js';
import { deepestNesting, isPlainObject, isScalar } from '../runtime/plain.js';
import { Tensor } from '../tensor.js';

const op = 'compile';
const mostSymbols = 1024;

/** @internal What varies from call to call. */
export type Leaf = Tensor | Flat;

/** @internal Whether an array holds a tensor's elements, rather than tensors or settings. */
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
 * @internal A copy of arrays and plain objects, with `replace` applied to everything else in them.
 * It is also shown the keys that are symbols.
 */
export function mapLeaves(
  value: unknown,
  staysWhole: (value: unknown) => boolean,
  replace: (leaf: unknown) => unknown,
  depth = 0,
): unknown {
  const isLeaf = value instanceof Tensor || (depth > 0 && staysWhole(value));
  if (typeof value !== 'object' || value === null || isLeaf) return replace(value);
  const inner = (item: unknown): unknown => mapLeaves(item, staysWhole, replace, depth + 1);
  if (depth < deepestNesting) {
    if (Array.isArray(value)) return value.map(inner);
    if (isPlainObject(value)) {
      const copy: Record<string | symbol, unknown> = { ...value };
      for (const key of Reflect.ownKeys(copy)) {
        if (typeof key === 'symbol') replace(key);
        copy[key] = inner(copy[key]);
      }
      return copy;
    }
  }
  const wanted = `tensors and plain values, in arrays and plain objects at most ${deepestNesting} deep`;
  throw badArgument(op, 'an argument or result', value, wanted);
}

let lastNumber = 0;
const objectNumbers = new WeakMap<object, number>();
// Not every host can hold a symbol weakly. To forget one costs only another trace.
const symbolNumbers = new Map<unknown, number>();

/** Equal for two values only if they are the same. */
function tokenOf(value: unknown): string | number {
  if (typeof value !== 'symbol' && Object(value) !== value) {
    return `${typeof value} ${Object.is(value, -0) ? '-0' : value}`;
  }
  if (symbolNumbers.size > mostSymbols) symbolNumbers.clear();
  const numbers = typeof value === 'symbol' ? symbolNumbers : objectNumbers;
  if (!numbers.has(value as object)) numbers.set(value as object, ++lastNumber);
  return numbers.get(value as object) as number;
}

/** @internal The leaves of `args`, and a text that is the same where one program serves. */
export function readArguments(self: unknown, args: unknown[]): [leaves: Leaf[], key: string] {
  const leaves: Leaf[] = [];
  const tokens = [tokenOf(self)];
  const outline = mapLeaves(args, isData, (value) => {
    if (value instanceof Tensor) {
      leaves.push(value);
      return `${value.device} ${value.dtype} ${value.dims}`;
    }
    if (!isData(value)) return tokens.push(tokenOf(value));
    const flat = flatten(op, `argument ${leaves.length}`, value);
    leaves.push(flat);
    return `${flat.isTyped ? '' : 'plain '}${flat.dtype} ${flat.shape}`;
  });
  return [leaves, JSON.stringify([outline, tokens])];
}

/** @internal A typed array or `DataView` with a buffer of its own; anything else as it is. */
export function ownCopyOf(value: unknown): unknown {
  if (!ArrayBuffer.isView(value)) return value;
  // Not its own `slice`, which for a Node buffer copies nothing.
  if ('length' in value) return Uint8Array.prototype.slice.call(value);
  return new DataView(value.buffer.slice(value.byteOffset, value.byteOffset + value.byteLength));
}
