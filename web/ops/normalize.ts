import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';
import type { AxisOptions } from './types.js';

/** Options of {@link normalize}. */
export interface NormalizeOptions extends AxisOptions {
  /** The least length to divide by. The default is 1e-12. */
  epsilon?: number | undefined;
}

/** `x / max(‖x‖, epsilon)` along an axis, by default the last. Zeros stay zeros. */
export const normalize: Unary<'fractional', [options?: NormalizeOptions]> = (x, options) =>
  call(ops.normalize, [x], options);
