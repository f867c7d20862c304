import type { DTypeOf } from '../known-dtypes.js';
import { callForAll } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor, TensorOf } from '../tensor.js';
import type { AxisOptions, TensorLike } from './types.js';

/**
 * Returns `values`, the distinct elements of `x` in ascending order; `inverse`, the position in
 * `values` of each element of `x`; and `counts`, how often each value occurs. With an `axis`, whole
 * slices are compared, such as rows for axis 0.
 */
export function unique<X extends TensorLike>(
  x: X,
  options?: AxisOptions,
): { values: TensorOf<DTypeOf<X>>; inverse: TensorOf<'int32'>; counts: TensorOf<'int32'> } {
  const [values, inverse, counts] = callForAll(ops.unique, [x], options) as [
    Tensor,
    Tensor,
    Tensor,
  ];
  return { values, inverse, counts };
}
