// What `compile` must hear of although no traced tensor would lead the call to it.
import type { DType } from '../dtypes.js';
import type { Inputs, Tensor } from '../tensor.js';
import type { Flat } from './flatten.js';
import type { Attrs, OpSchema, Role } from './schema.js';

export interface OpenTrace {
  /** Records an op on tensors that are on the GPU, which are fed to each call. */
  apply(op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[];
  /** Refuses a tensor that outlives a call of the function. Any other becomes a traced one. */
  claim(op: string, tensor: Tensor): void;
  /** Tells of an op that has run on wasm. */
  follow(op: OpSchema, inputs: Inputs, attrs: Attrs, outputs: readonly Tensor[]): void;
  /** The plain array that `value` stands for, if it does. */
  plainOf(value: unknown): Flat | undefined;
  /** If `value` stands for a plain array, that array read as `dtype`. */
  readAs(value: unknown, dtype: DType, role?: Role): Tensor | undefined;
}

/** There is at most one, since a compiled function runs eagerly within another's trace. */
export const tracing: { open?: OpenTrace | undefined } = {};
