import { callForAll } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { ShapeLike, TensorLike } from './types.js';

/**
 * The gradients of {@link add}: `dy` summed over each operand's broadcast axes, in that operand's
 * shape. Where there are no such axes, nothing is copied. Floats only.
 */
export function addGrad(dy: TensorLike, xShape: ShapeLike, yShape: ShapeLike): [Tensor, Tensor] {
  return callForAll(ops.addGrad, [dy], undefined, { xShape, yShape }) as [Tensor, Tensor];
}
