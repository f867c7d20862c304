import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { AxisOptions, TensorLike } from './types.js';

/** The int32 position of the first largest value (or first NaN) along `axis`, by default the last. */
export function argmax(x: TensorLike, options?: AxisOptions): Tensor {
  return call(ops.argmax, [x], options);
}
