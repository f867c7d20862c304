// What `compile` must hear of although no traced tensor would lead the call to it.
import type { DType } from '../dtypes.js';
import type { Tensor } from '../tensor.js';

export interface OpenTrace {
  /** Refuses a tensor from outside the function. Any other becomes a traced one. */
  claim(op: string, tensor: Tensor): void;
  /** If `tensor` stands for a plain array, that array read as `dtype`. */
  readAs(tensor: Tensor, dtype: DType): Tensor | undefined;
}

/** There is at most one, since a compiled function runs eagerly within another's trace. */
export const tracing: { open?: OpenTrace | undefined } = {};
