// Quantised tables as the arguments of ops, which take their members one by one.
import { badArgument, checkIsOptions, checkOptions } from '../runtime/options.js';
import type { Tensor } from '../tensor.js';
import type { TensorLike } from './types.js';

/** A table whose row `i` is `codes[i] * scales[i] + biases[i]`, in float32. */
export interface QuantisedTable<Member = Tensor> {
  /** `[rows, width]`, int8 or uint8; with 4 bits, `[rows, width / 2]`, uint8, low nibble first. */
  codes: Member;
  /** One for each row, or one for all. */
  scales: Member;
  /** Likewise. Without them, 0. */
  biases?: Member | undefined;
  /** 8, the default, or 4. */
  bits?: number | undefined;
}

/** A quantised table, a tensor, or anything that `tensor()` can copy. */
export type TableLike = TensorLike | QuantisedTable<TensorLike>;

/** @internal */
export function isQuantised(table: unknown): table is QuantisedTable<TensorLike> {
  return (table as Partial<QuantisedTable> | undefined)?.codes !== undefined;
}

/**
 * @internal The op's input for `table`, and `options` with the rest of a quantised one, under the
 * `names` that the op has for its scales, biases and bits.
 */
export function unpack(
  op: string,
  table: unknown,
  options: unknown,
  names: readonly [string, string, string] = ['scales', 'biases', 'bits'],
): [input: unknown, options: object | undefined] {
  if (!isQuantised(table)) return [table, options as object];
  if (options !== undefined) checkIsOptions(op, options);
  // A misspelt member would otherwise give wrong rows.
  checkOptions(`${op}: table`, table, ['codes', 'scales', 'biases', 'bits']);
  const { codes, scales, biases, bits } = table;
  if (scales === undefined) throw badArgument(op, 'scales', scales, 'a tensor, array or number');
  return [codes, { ...options, [names[0]]: scales, [names[1]]: biases, [names[2]]: bits }];
}
