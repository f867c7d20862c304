import { callForAll } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { AxisOptions, TensorLike } from './types.js';

/**
 * The distinct `values` of `x`, ascending; the position among them of each element, in the shape
 * of `x`; and how often each occurs. With an `axis` it compares whole slices, such as rows for 0.
 */
export function unique(
  x: TensorLike,
  options?: AxisOptions,
): { values: Tensor; inverse: Tensor; counts: Tensor } {
  const [values, inverse, counts] = callForAll(ops.unique, [x], options) as [
    Tensor,
    Tensor,
    Tensor,
  ];
  return { values, inverse, counts };
}
