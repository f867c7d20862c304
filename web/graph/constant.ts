// Values that a compiled function has met in its trace, and cannot compute again.
import type { DType } from '../dtypes.js';
import { withShape } from '../ops/reshape.js';
import { scope } from '../runtime/lifetime.js';
import { tensorBytes, tensorFromBytes } from '../runtime/raw.js';
import { bindings, checked, heap } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';

const op = 'compile';

/** Up to this many elements, a copy costs less than the means to avoid one. */
export const mostElementsToCopy = 1024;

/** Those that hold wasm storage, by its address. */
const onHeap = new Map<number, Constant>();

const addressOf = (handle: number): number => bindings._strew_data(handle) >>> 0;

/** @internal It shares a tensor's storage, or has a copy of the bytes outside the heap. */
export class Constant {
  #handle = 0;
  #copy: Uint8Array | undefined;
  #holders = 0;

  private constructor(
    readonly dtype: DType,
    readonly size: number,
    readonly byteLength: number,
  ) {}

  /** A hold on the values of `tensor`. It is on `guess`, if that has the same. */
  static of(tensor: Tensor, guess?: Constant): Constant {
    const bytes = tensorBytes(op, tensor);
    const constant =
      onHeap.get(bytes.byteOffset) ??
      (guess?.dtype === tensor.dtype && guess.#holds(bytes)
        ? guess
        : new Constant(tensor.dtype, tensor.size, bytes.length));
    if (tensor.size > mostElementsToCopy) constant.#share(tensor);
    else constant.#copy ??= bytes.slice();
    constant.#holders++;
    return constant;
  }

  /** Moves one whose storage nobody else holds out of the heap. False if there is none. */
  static evictOne(): boolean {
    for (const constant of onHeap.values()) {
      if (bindings.isShared(constant.#handle)) continue;
      try {
        constant.#copy = constant.#bytes().slice();
      } catch {
        continue; // The host has no room for it either.
      }
      constant.#leaveHeap();
      return true;
    }
    return false;
  }

  /** A new tensor of the values. */
  tensor(shape: readonly number[]): Tensor {
    return scope(() => {
      const copy = this.#copy;
      if (copy === undefined) {
        return withShape(Tensor.adopt(checked(op, bindings._strew_share(this.#handle))), shape);
      }
      const tensor = tensorFromBytes(op, this.dtype, shape, (bytes) => bytes.set(copy));
      if (this.size > mostElementsToCopy) this.#share(tensor);
      return tensor;
    });
  }

  /** Of two with one dtype. */
  equals(other: Constant): boolean {
    return this === other || this.#holds(other.#bytes());
  }

  release(): void {
    if (--this.#holders === 0) this.#leaveHeap();
  }

  #bytes(): Uint8Array {
    return this.#copy ?? new Uint8Array(heap(), addressOf(this.#handle), this.byteLength);
  }

  #holds(other: Uint8Array): boolean {
    if (this.#holders === 0 || other.length !== this.byteLength) return false;
    const own = this.#bytes();
    for (let at = 0; at < own.length; at++) if (own[at] !== other[at]) return false;
    return true;
  }

  // A bare handle, because `memory().tensors` counts only the caller's tensors.
  #share(tensor: Tensor): void {
    this.#handle ||= checked(op, bindings._strew_share(tensor.handle));
    this.#copy = undefined;
    onHeap.set(addressOf(this.#handle), this);
  }

  #leaveHeap(): void {
    if (this.#handle === 0) return;
    onHeap.delete(addressOf(this.#handle));
    bindings._strew_release(this.#handle);
    this.#handle = 0;
  }
}
