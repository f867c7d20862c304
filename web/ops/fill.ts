// Ops that gradients are built from and that callers do not see. Each result is on the device of
// its input, so a gradient rule never has to ask where that is.
import type { DType } from '../dtypes.js';
import { Op } from '../runtime/op.js';
import type { Tensor } from '../tensor.js';
import { sumTo } from './reduce.js';

const fullLikeOp = new Op('fullLike', ['data']);
const positionsOp = new Op('positions', ['data']);

export const broadcastToOp: Op = new Op('broadcastTo', ['data'], ({ dy, inputs: [x] }) => [
  () => sumTo(dy, x.dims),
]);

export function fullLike(x: Tensor, fill: number, shape = x.dims, dtype: DType = x.dtype): Tensor {
  return fullLikeOp.apply([x], { fill, shape, dtype });
}

/** Int32 in the shape of `x`, counting up from 0 in row-major order. */
export function positions(x: Tensor): Tensor {
  return positionsOp.apply([x]);
}

export function broadcastTo(x: Tensor, shape: readonly number[]): Tensor {
  return broadcastToOp.apply([x], { shape });
}
