import type { DType } from '../dtypes.js';
import type { CommonType } from '../known-dtypes.js';
import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Result } from './signatures.js';
import { type TableLike, unpack } from './tables.js';
import type { AccumulateOptions, LookupOptions, TensorLike } from './types.js';

/**
 * `sum(mul(gather(a, aIds), gather(b, bIds)), { axes: -1 })` without the gathered rows: a score for
 * each pair of ids, which broadcast against each other. A pair with either id skipped gives `fill`.
 */
export function gatherDot<A extends TableLike, B extends TableLike, Named extends DType = never>(
  a: A,
  aIds: TensorLike,
  b: B,
  bIds: TensorLike,
  options?: LookupOptions & AccumulateOptions<Named>,
): Result<'sum', CommonType<A, B>, Named> {
  const [aRows, withA] = unpack('gatherDot', a, options, ['aScales', 'aBiases', 'aBits']);
  const [bRows, all] = unpack('gatherDot', b, withA, ['bScales', 'bBiases', 'bBits']);
  return call(ops.gatherDot, [aRows, aIds, bRows, bIds], all);
}
