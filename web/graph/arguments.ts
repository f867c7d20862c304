// The arguments that a compiled function receives. They are the caller's own, except that each array
// of numbers is replaced by a tensor, its stand-in, so that `fn` can treat all its data as tensors.
import { store } from '../runtime/convert.js';
import { flatten } from '../runtime/flatten.js';
import { resourcesIn } from '../runtime/lifetime.js';
import { refuseArrayArgument } from '../runtime/options.js';
import { Tensor } from '../tensor.js';
import { type Container, replaceLeaves } from './nesting.js';

const op = 'compile';

/** A stand-in has its array's `length`. Indexing it fails, where it would quietly give `undefined`. */
const standInPrototype: object = /* @__PURE__ */ new Proxy(Object.create(Tensor.prototype), {
  get(prototype, key, standIn: Tensor) {
    if (key in prototype) return Reflect.get(prototype, key, standIn);
    if (key === 'length') return standIn.dims[0];
    if (key in Array.prototype || /^\d+$/.test(String(key))) refuseArrayArgument(op);
    return undefined;
  },
  set: () => refuseArrayArgument(op),
});

/** @internal Make it within the scope of the call, which then frees the stand-ins. */
export class Arguments {
  readonly values: unknown[];
  /** What the caller passed in the place of each stand-in, and of each container that holds one. */
  readonly #originals = new Map<unknown, unknown>();
  /** Each copied container, with the entries that it had before `fn` ran. */
  readonly #copies = new Map<Container, Container>();

  constructor(passed: unknown[]) {
    const noteCopy = (original: Container, copy: Container): void => {
      this.#originals.set(copy, original);
      this.#copies.set(copy, { ...copy });
    };
    const replace = (leaf: unknown) => (leaf instanceof Tensor ? leaf : this.#standInFor(leaf));
    this.values = replaceLeaves(passed, replace, noteCopy);
  }

  /** The tensors in the arguments' arrays and objects, including any that `fn` has stored there. */
  tensors(): unknown[] {
    return resourcesIn(this.values).filter((tensor) => !this.#originals.has(tensor));
  }

  /** Repeats on the caller's containers whatever `fn` did to the copies of them. */
  close(): void {
    for (const [copy, before] of this.#copies) {
      const original = this.#originals.get(copy) as Container;
      for (const key in before) if (!(key in copy)) delete original[key];
      for (const [key, value] of Object.entries(copy)) {
        if (!Object.is(value, before[key])) original[key] = this.#originals.get(value) ?? value;
      }
      if (Array.isArray(copy) && copy.length !== original.length) original.length = copy.length;
    }
    // A stand-in that `fn` has kept is an ordinary tensor from now on.
    for (const standIn of this.#originals.keys()) {
      if (standIn instanceof Tensor)
        Object.setPrototypeOf(standIn, Tensor.prototype).standsFor = undefined;
    }
  }

  #standInFor(array: unknown): Tensor {
    const flat = flatten(op, 'an argument', array);
    const standIn = store(op, 'an argument', flat, flat.dtype);
    standIn.standsFor = flat;
    this.#originals.set(standIn, array);
    return Object.setPrototypeOf(standIn, standInPrototype);
  }
}
