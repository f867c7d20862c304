import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { TensorLike } from './types.js';

/** Repeats row `i` of `x` `counts[i]` times. A single number is the count for every row. */
export function repeat(x: TensorLike, counts: TensorLike): Tensor {
  return call(ops.repeat, [x, counts]);
}
