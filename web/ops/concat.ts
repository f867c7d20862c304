import type { CommonType } from '../known-dtypes.js';
import { call } from '../runtime/call.js';
import { badArgument } from '../runtime/options.js';
import { ops } from '../runtime/schema.js';
import type { Tensor, TensorOf } from '../tensor.js';
import { concatTables } from './table-rows.js';
import { isQuantised, type QuantisedTable, type TableLike, type WholeTable } from './tables.js';
import type { AxisOptions, TensorLike } from './types.js';

/** The rows of quantised tables, one table after another. They must have the same `bits`. */
export function concat(
  list: readonly QuantisedTable<TensorLike>[],
  options?: AxisOptions,
): WholeTable;
/** The tensors joined along `axis`, by default the first. Mixed dtypes promote. */
export function concat<Part extends TensorLike>(
  list: readonly Part[],
  options?: AxisOptions,
): TensorOf<CommonType<Part, Part>>;
export function concat(list: readonly TableLike[], options?: AxisOptions): Tensor | WholeTable {
  if (!Array.isArray(list) || list.length === 0) {
    throw badArgument('concat', 'list', list, 'an array of at least one tensor');
  }
  if (list.some(isQuantised)) return concatTables(list, options);
  return call(ops.concat, [...list], options);
}
