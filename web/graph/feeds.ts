// The values that recorded ops take from outside the recording: arguments, closed-over tensors and
// plain numbers alike. They are collected afresh on every call, and held only until the program has run.
import { store } from '../runtime/convert.js';
import type { Flat } from '../runtime/flatten.js';
import { disown } from '../runtime/lifetime.js';
import { bindings } from '../runtime/wasm.js';
import { isSameShape } from '../shapes.js';
import { Tensor } from '../tensor.js';

const op = 'compile';

/** A smaller array is not worth the comparison that could save holding a second copy of it. */
const leastElementsToCompare = 1024;
/** Comparing an array with only the latest ones keeps recording linear in the number of ops. */
const mostArraysToCompare = 16;

/** @internal A tensor, or a lone plain number with the dtype that its op gave it. */
export type Feed = Tensor | Flat;

/** @internal */
export const storeNumber = (number: Flat): Tensor => store(op, 'a number', number, number.dtype);

/** @internal Looks up what was made for an equal number, since a loop tends to repeat a few. */
export class ByNumber<Made> {
  readonly #made = new Map<unknown, [Flat, Made]>();

  get(number: Flat, make: () => Made): Made {
    const value = number.values[0];
    // A map does not tell 0 from -0.
    const key = Object.is(value, -0) ? '-0' : value;
    let known = this.#made.get(key);
    if (known?.[0].dtype !== number.dtype) {
      known = [number, make()];
      this.#made.set(key, known);
    }
    return known[1];
  }
}

const isSameType = (a: Tensor, b: Tensor): boolean =>
  a.dtype === b.dtype && isSameShape(a.dims, b.dims);

function isSameContents(a: Tensor, b: Tensor): boolean {
  const [left, right] = [a.storage(op), b.storage(op)];
  const count = left.length >>> 2;
  const leftWords = new Int32Array(left.buffer, left.byteOffset, count);
  const rightWords = new Int32Array(right.buffer, right.byteOffset, count);
  for (let at = 0; at < count; at++) if (leftWords[at] !== rightWords[at]) return false;
  for (let at = 4 * count; at < left.length; at++) if (left[at] !== right[at]) return false;
  return true;
}

/** Names a tensor's present values: shared storage is never written to, nor freed. */
const storageKey = (tensor: Tensor): unknown =>
  tensor.backing?.storage ?? bindings._strew_data(tensor.handle);

const isLargeArray = (tensor: Tensor): boolean =>
  tensor.isPlain && tensor.size >= leastElementsToCompare && tensor.backing === undefined;

interface Held {
  readonly tensor: Tensor;
  /** Its number in the recording. */
  readonly value: number;
}

/** @internal */
export class Feeds {
  readonly list: Feed[] = [];
  readonly #byStorage = new Map<unknown, Held>();
  readonly #largeArrays: Held[] = [];

  /** The number that the values of `tensor` have in the recording, if they are fed already. */
  find(tensor: Tensor): number | undefined {
    const held = this.#byStorage.get(storageKey(tensor));
    if (held !== undefined && isSameType(held.tensor, tensor)) return held.value;
    if (!isLargeArray(tensor)) return undefined;
    // Each op copies a JavaScript array into a tensor of its own. Only one of those need be held.
    return this.#largeArrays.find(
      (held) => isSameType(held.tensor, tensor) && isSameContents(held.tensor, tensor),
    )?.value;
  }

  /** Shares the storage, so that `fn` stays free to dispose or overwrite its tensor. */
  addTensor(tensor: Tensor, value: number): void {
    const held = { tensor: disown(tensor.alias(op)), value };
    this.list.push(held.tensor);
    this.#byStorage.set(storageKey(tensor), held);
    if (isLargeArray(tensor) && this.#largeArrays.unshift(held) > mostArraysToCompare)
      this.#largeArrays.pop();
  }

  /** The feeds at the chosen positions, as tensors that `free` frees. */
  tensors(isChosen: (at: number) => boolean): Tensor[] {
    const { list } = this;
    const tensors: Tensor[] = [];
    const stored = new ByNumber<Tensor>();
    list.forEach((feed, at) => {
      if (!isChosen(at)) return;
      const tensor = feed instanceof Tensor ? feed : stored.get(feed, () => storeNumber(feed));
      list[at] = tensor;
      tensors.push(tensor);
    });
    return tensors;
  }

  free(): void {
    for (const feed of this.list) if (feed instanceof Tensor) feed.dispose();
  }
}
