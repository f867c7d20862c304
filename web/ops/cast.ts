import type { DType } from '../dtypes.js';
import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { TensorOf } from '../tensor.js';
import type { TensorLike } from './types.js';

interface Cast {
  <Named extends DType>(x: TensorLike, dtype: Named): TensorOf<NoInfer<Named>>;
  '~method'?: <Named extends DType>(dtype: Named) => TensorOf<NoInfer<Named>>;
}

/** `x` as `dtype`. Float to integer truncates and saturates, with 0 for NaN; integers wrap. */
export const cast: Cast = (x, dtype) => call(ops.cast, [x], undefined, { dtype });
