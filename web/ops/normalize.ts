import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { AxisOptions, TensorLike } from './types.js';

/** Options of {@link normalize}. */
export interface NormalizeOptions extends AxisOptions {
  /** The least length to divide by. The default is 1e-12. */
  epsilon?: number | undefined;
}

/** `x / max(‖x‖, epsilon)` along an axis, by default the last. Zeros stay zeros. */
export function normalize(x: TensorLike, options?: NormalizeOptions): Tensor {
  return call(ops.normalize, [x], options);
}
