import { apply } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';

export function broadcastTo(x: Tensor, shape: readonly number[]): Tensor {
  return apply(ops.broadcastTo, [x], { shape });
}
