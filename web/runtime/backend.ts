// The interface to a place other than wasm memory where a tensor's values can be, which is a GPU.
// `T` is always `Tensor`. It is a type parameter only because tensor.ts imports this file, and
// imports may not form a cycle.
import type { Attrs, OpSchema } from './schema.js';

/**
 * One tensor's reference to values outside wasm memory. The matching C++ tensor has a shape and a
 * dtype, but no storage.
 */
export interface BackingOf<T> {
  readonly backend: BackendOf<T>;
  /** The same object for all tensors that share these values. */
  readonly storage: object;
  /** A new reference to the same values. */
  share(): BackingOf<T>;
  release(): void;
}

/** Runs the ops that have at least one input with this backend's backing. */
export interface BackendOf<T> {
  /** Runs an op. Some inputs may be wasm tensors, which the backend either accepts or refuses. */
  apply(op: OpSchema, inputs: readonly (T | undefined)[], attrs: Attrs): T[];
  /** Runs an op whose outputs replace its first inputs. Error messages start with `label`. */
  applyInPlace(label: string, op: OpSchema, inputs: readonly (T | undefined)[], attrs: Attrs): void;
  /** Replaces the values of `target`. `values` has the same dtype and shape, and may be on wasm. */
  assign(op: string, target: T, values: T): void;
  /** Copies a tensor to wasm. The caller may dispose the tensor without waiting for the promise. */
  download(op: string, tensor: T): Promise<T>;
  /**
   * Calls `use` with a temporary buffer that starts with the tensor's bytes. Unlike `download`,
   * this needs no room in the wasm heap.
   */
  lend<Result>(op: string, tensor: T, use: (contents: ArrayBuffer) => Result): Promise<Result>;
  /** The error for `op`, which tried to read the values synchronously. */
  unreadable(op: string): Error;
}
