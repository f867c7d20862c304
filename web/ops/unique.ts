import { callForAll } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { AxisOptions, TensorLike } from './types.js';

/**
 * Returns `values`, the distinct elements of `x` in ascending order; `inverse`, the position in
 * `values` of each element of `x`; and `counts`, how often each value occurs. With an `axis`, whole
 * slices are compared, such as rows for axis 0.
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
