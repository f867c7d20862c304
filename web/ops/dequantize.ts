import { call } from '../runtime/call.js';
import { badArgument } from '../runtime/options.js';
import { ops } from '../runtime/schema.js';
import type { Tensor, TensorOf } from '../tensor.js';
import { isQuantised, type QuantisedTable, unpack } from './tables.js';
import type { TensorLike } from './types.js';

/**
 * @internal Decodes a quantised table for the public function `op`, whose name any error then
 * carries. If `extraOptions` has `indices`, only those rows are decoded.
 */
export function decode(op: string, table: unknown, extraOptions?: object): Tensor {
  const [codes, members] = unpack(op, table, extraOptions);
  const { scales, ...options } = members as QuantisedTable;
  try {
    return call(ops.dequantize, [codes, scales], options);
  } catch (error) {
    if (error instanceof Error) error.message = error.message.replace(/^dequantize/, op);
    throw error;
  }
}

/** All the rows of a quantised table, in float32. To read only some, use `gather`. */
export function dequantize(table: QuantisedTable<TensorLike>): TensorOf<'float32'> {
  if (!isQuantised(table)) throw badArgument('dequantize', 'table', table, '{ codes, scales }');
  return decode('dequantize', table);
}
