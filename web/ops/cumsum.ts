import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Total } from './signatures.js';
import type { AccumulateOptions, AxisOptions } from './types.js';

/** Options of {@link cumsum}. */
export interface CumsumOptions extends AxisOptions, AccumulateOptions {
  /** Leaves each element out of its own total, so that the first is 0. The default is `false`. */
  exclusive?: boolean | undefined;
}

/** Running totals along `axis`, by default the last, in the dtype that `sum` gives. */
export const cumsum: Total<'sum', CumsumOptions> = (x, options) => call(ops.cumsum, [x], options);
