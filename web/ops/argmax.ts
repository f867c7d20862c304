import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';
import type { AxisOptions } from './types.js';

/** The int32 position of the first largest value (or first NaN) along `axis`, by default the last. */
export const argmax: Unary<'index', [options?: AxisOptions]> = (x, options) =>
  call(ops.argmax, [x], options);
