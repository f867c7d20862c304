import type { DType } from '../dtypes.js';
import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { TensorLike } from './types.js';

/** `x` as `dtype`. Float to integer truncates and saturates, with 0 for NaN; integers wrap. */
export function cast(x: TensorLike, dtype: DType): Tensor {
  return call(ops.cast, [x], undefined, { dtype });
}
