// `scatterInPlace` into a quantised table. It writes to each member in turn, so whatever can fail
// comes before the first write.
import { StrewError } from '../errors.js';
import { toAttrs } from '../runtime/attrs.js';
import { applyInPlace } from '../runtime/call.js';
import { toArgument, toTensor } from '../runtime/convert.js';
import { scope } from '../runtime/lifetime.js';
import { badArgument } from '../runtime/options.js';
import { ops } from '../runtime/schema.js';
import { isSameShape, showShape } from '../shapes.js';
import { Tensor } from '../tensor.js';
import { quantize } from './quantize.js';
import { withShape } from './reshape.js';
import { slice } from './slice.js';
import { requireAxisOfRows, requireSameCoding, toTable, valuePerRow } from './table-rows.js';
import { isQuantised, type QuantisedTable, type WholeTable } from './tables.js';
import type { TensorLike } from './types.js';

const op = 'scatterInPlace';

/** `updates` as a table with a row for each index. Rows of numbers are quantised. */
function newRowsFor(table: WholeTable, indices: Tensor, updates: unknown): WholeTable {
  if (isQuantised(updates)) {
    const rows = toTable(op, updates);
    const count = rows.codes.dims[0];
    if (count === indices.size) return rows;
    const wanted = `needs one for each of ${indices.size} indices`;
    throw new StrewError('shape', `${op}: updates has ${count} rows, but ${wanted}`);
  }
  const values = toTensor(op, 'updates', updates);
  const width = ((table.codes.dims[1] as number) * 8) / table.bits;
  const shape = [...indices.dims, width];
  if (!isSameShape(values.dims, shape)) {
    const message = `updates has shape ${showShape(values.dims)}, but needs ${showShape(shape)}`;
    throw new StrewError('shape', `${op}: ${message}`);
  }
  return quantize(withShape(values, [indices.size, width]), { bits: table.bits });
}

/** The values to write into the table's scales or biases, which must be able to hold them. */
function newValuesFor(table: WholeTable, rows: WholeTable, name: 'scales' | 'biases'): Tensor {
  const target = table[name];
  if (target === undefined || target.dims[0] !== table.codes.dims[0]) {
    const message = `the table needs ${name} for each of its rows, to take the new rows' own`;
    throw new StrewError('shape', `${op}: ${message}`);
  }
  const values = valuePerRow(rows, name);
  if (rows[name] && !['float32', 'float64', values.dtype].includes(target.dtype)) {
    const message = `${name} has dtype ${target.dtype}, which would round those of the new rows`;
    throw new StrewError('dtype', `${op}: ${message}; cast it to float32`);
  }
  return values;
}

/** @internal Replaces the rows of `x` at `indices`. */
export function replaceRows(
  x: QuantisedTable<TensorLike>,
  indices: unknown,
  updates: unknown,
  options: unknown,
): void {
  const { axis, reduce = 'replace', bounds } = toAttrs(op, ops.scatter, options);
  requireAxisOfRows(op, axis);
  if (reduce !== 'replace')
    throw badArgument(op, 'reduce', reduce, "'replace' for a quantised table");
  for (const name of ['codes', 'scales', 'biases'] as const) {
    if (x[name] !== undefined && !(x[name] instanceof Tensor))
      throw badArgument(op, `x.${name}`, x[name], 'a tensor');
  }
  const write = (target: Tensor, ids: Tensor, values: Tensor): void => {
    const shaped = withShape(values, [...ids.dims, ...target.dims.slice(1)]);
    applyInPlace(op, ops.scatter, [target, ids, shaped], { bounds }, 'use concat and slice');
  };
  scope(() => {
    const table = toTable(op, x);
    const ids =
      indices instanceof Tensor
        ? toTensor(op, 'indices', indices)
        : toArgument(op, 'indices', indices, 'indices');
    const rows = newRowsFor(table, ids, updates);
    requireSameCoding(op, table, rows);
    const writes = new Map([[table.scales, newValuesFor(table, rows, 'scales')]]);
    if (table.biases || rows.biases)
      writes.set(table.biases as Tensor, newValuesFor(table, rows, 'biases'));
    // Writing no rows has the checks of a real write, and copies storage that is shared. The codes
    // then check the indices.
    const noIds = slice(withShape(ids, [ids.size]), [0], [0]);
    for (const [target, values] of writes) write(target, noIds, slice(values, [0], [0]));
    write(table.codes, ids, rows.codes);
    for (const [target, values] of writes) write(target, ids, values);
  });
}
