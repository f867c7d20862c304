import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { AxisOptions, TensorLike } from './types.js';

/** The stable softmax along `axis`, by default the last. */
export function softmax(x: TensorLike, options?: AxisOptions): Tensor {
  return call(ops.softmax, [x], options);
}

/** The logarithm of {@link softmax}, without its underflow. */
export function logSoftmax(x: TensorLike, options?: AxisOptions): Tensor {
  return call(ops.logSoftmax, [x], options);
}
