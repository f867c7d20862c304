import type { Graph } from '../graph/graph.js';
import { bindings, checked } from '../runtime/wasm.js';
import type { Tensor } from '../tensor.js';

/** How many bytes hold `count` 4-bit codes. */
export const packedLength = (count: number): number => Math.ceil(count / 2);

/**
 * Declares a constant of 4-bit codes, which stay packed in `bytes`, two to an element. Ops see the
 * node as having `shape`, and the dtype of `bytes`: int8 or uint8.
 */
export function addPackedConstant(
  loader: string,
  graph: Graph,
  name: string,
  bytes: Tensor,
  shape: readonly number[],
): void {
  const { handle } = graph.builder(loader);
  checked(loader, bindings.addPackedConstant(handle, name, bytes.handle, shape));
}
