import type { CommonType } from '../known-dtypes.js';
import { call } from '../runtime/call.js';
import { badArgument } from '../runtime/options.js';
import { ops } from '../runtime/schema.js';
import type { TensorOf } from '../tensor.js';
import type { AxisOptions, TensorLike } from './types.js';

/** Tensors of one shape, joined along a new `axis`, by default the first. Mixed dtypes promote. */
export function stack<Part extends TensorLike>(
  list: readonly Part[],
  options?: AxisOptions,
): TensorOf<CommonType<Part, Part>> {
  if (!Array.isArray(list) || list.length === 0) {
    throw badArgument('stack', 'list', list, 'an array of at least one tensor');
  }
  return call(ops.stack, [...list], options);
}
