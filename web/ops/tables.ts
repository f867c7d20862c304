// A user passes a quantised table as one object, but C++ ops take its codes, scales and biases as
// separate inputs. This file has the table's type, and takes it apart.
import { badArgument, checkIsOptions, checkOptions } from '../runtime/options.js';
import type { Tensor } from '../tensor.js';
import type { TensorLike } from './types.js';

/** A table whose row `i` is `codes[i] * scales[i] + biases[i]`, in float32. */
export interface QuantisedTable<Member = Tensor> {
  /** `[rows, width]`, int8 or uint8; with 4 bits, `[rows, width / 2]`, uint8, low nibble first. */
  codes: Member;
  /** A scale for each row, or a single one for all rows. */
  scales: Member;
  /** A bias for each row, or a single one for all rows. The default is 0. */
  biases?: Member | undefined;
  /** 8, the default, or 4. */
  bits?: number | undefined;
}

/** A table as strew makes one: its members are tensors, and it states its bits. */
export type WholeTable = QuantisedTable & { bits: number };

/** A quantised table, a tensor, or anything that `tensor()` can copy. */
export type TableLike = TensorLike | QuantisedTable<TensorLike>;

/** @internal */
export function isQuantised(table: unknown): table is QuantisedTable<TensorLike> {
  return (table as Partial<QuantisedTable> | undefined)?.codes !== undefined;
}

/**
 * @internal Splits a table into the op's first input and its options. A quantised table's codes
 * become the input, and its scales, biases and bits are added to `options` under the op's `names`
 * for them. Any other table is returned as it is.
 */
export function unpack(
  op: string,
  table: unknown,
  options: unknown,
  names: readonly [string, string, string] = ['scales', 'biases', 'bits'],
): [input: unknown, options: object | undefined] {
  if (!isQuantised(table)) return [table, options as object];
  if (options !== undefined) checkIsOptions(op, options);
  // Unknown members are refused, since a misspelt `biases` or `bits` would silently give wrong
  // rows.
  checkOptions(`${op}: table`, table, ['codes', 'scales', 'biases', 'bits']);
  const { codes, scales, biases, bits } = table;
  if (scales === undefined) throw badArgument(op, 'scales', scales, 'a tensor, array or number');
  return [codes, { ...options, [names[0]]: scales, [names[1]]: biases, [names[2]]: bits }];
}
