import { Op } from '../runtime/op.js';
import type { Tensor } from '../tensor.js';
import type { ShapeLike, TensorLike } from './types.js';

/** Options of {@link reshape}. */
export interface ReshapeOptions {
  /** Whether a 0 in `shape` means 0, rather than the size of the input's axis at that position. */
  allowZero?: boolean | undefined;
}

const reshapeOp: Op = new Op('reshape', ['data'], ({ dy, inputs: [x] }) => [
  () => withShape(dy, x.dims),
]);

/**
 * The same elements under another shape, with no copy. One size may be -1, and is inferred; 0
 * copies the input's size unless `allowZero`.
 */
export function reshape(x: TensorLike, shape: ShapeLike, options?: ReshapeOptions): Tensor {
  return reshapeOp.call([x], options, { shape });
}

/** @internal `reshape` to exactly `shape`. */
export function withShape(x: Tensor, shape: readonly number[]): Tensor {
  return reshapeOp.apply([x], { shape, allowZero: true });
}

/** @internal One value for each row, shaped to broadcast against the rows of `rows`. */
export function perRow(values: Tensor, rows: Tensor): Tensor {
  return withShape(values, [...values.dims, ...rows.dims.slice(values.dims.length).fill(1)]);
}
