import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';
import type { AxisOptions } from './types.js';

/** The stable softmax along `axis`, by default the last. */
export const softmax: Unary<'fractional', [options?: AxisOptions]> = (x, options) =>
  call(ops.softmax, [x], options);

/** The logarithm of {@link softmax}, without its underflow. */
export const logSoftmax: Unary<'fractional', [options?: AxisOptions]> = (x, options) =>
  call(ops.logSoftmax, [x], options);
