import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';
import { sliceTable } from './table-rows.js';
import { isQuantised, type QuantisedTable, type TableLike, type WholeTable } from './tables.js';
import type { ShapeLike, TensorLike } from './types.js';

type Positions = [begin: ShapeLike, end?: ShapeLike];
type SliceOfTable = (x: QuantisedTable<TensorLike>, ...positions: Positions) => WholeTable;

/**
 * The elements from `begin` up to, but not including, `end`. As in NumPy, a negative position
 * counts from the end, a position past the end stops there, and an axis with no entry is kept
 * whole. A quantised table gives a quantised table.
 */
export const slice = ((x: TableLike, begin: ShapeLike, end: ShapeLike = []) =>
  isQuantised(x)
    ? sliceTable(x, begin, end)
    : call(ops.slice, [x], undefined, { begin, end })) as SliceOfTable & Unary<'kept', Positions>;
