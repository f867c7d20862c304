// The seam between tensors and the places other than wasm where their values can be. `T` is always
// Tensor, whose file imports this one and gives these types their plain names.
import type { Attrs, OpSchema } from './schema.js';

/** One tensor's hold on values outside wasm. Its C++ tensor has a shape and dtype, but no storage. */
export interface BackingOf<T> {
  readonly backend: BackendOf<T>;
  /** The same object for all tensors that share these values. */
  readonly storage: object;
  /** Another hold on the same values. */
  share(): BackingOf<T>;
  release(): void;
}

/** An op goes to a backend if any of its inputs is there. */
export interface BackendOf<T> {
  /** Some of the inputs may be wasm tensors; the backend takes or refuses them. */
  apply(op: OpSchema, inputs: readonly (T | undefined)[], attrs: Attrs): T[];
  /** The op's outputs replace its first inputs. Failures go under the name `label`. */
  applyInPlace(label: string, op: OpSchema, inputs: readonly (T | undefined)[], attrs: Attrs): void;
  /** Gives `target` the `values`, which have its dtype and shape, and may be on wasm. */
  assign(op: string, target: T, values: T): void;
  /** A wasm copy. The tensor may be disposed as soon as this returns its promise. */
  download(op: string, tensor: T): Promise<T>;
  /** Gives `use` a buffer that starts with the values, so that they need no room in the heap. */
  lend<Result>(op: string, tensor: T, use: (contents: ArrayBuffer) => Result): Promise<Result>;
  /** Why `op` cannot have the values at once. */
  unreadable(op: string): Error;
}
