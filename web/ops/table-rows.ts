// Joins and cuts the rows of quantised tables, without decoding them.
import { StrewError } from '../errors.js';
import { toAttrs, toIntegers } from '../runtime/attrs.js';
import { apply } from '../runtime/call.js';
import { toTensor } from '../runtime/convert.js';
import { scope } from '../runtime/lifetime.js';
import { ops } from '../runtime/schema.js';
import { showShape } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import { decode } from './dequantize.js';
import { withShape } from './reshape.js';
import { isQuantised, type QuantisedTable, type WholeTable } from './tables.js';
import type { TensorLike } from './types.js';

/** @internal Checks a table, and makes tensors of its members. Call this inside a scope. */
export function toTable(op: string, given: QuantisedTable<TensorLike>): WholeTable {
  const table: WholeTable = { ...(given as QuantisedTable), bits: given.bits ?? 8 };
  for (const name of ['codes', 'scales', 'biases'] as const) {
    if (given[name] !== undefined) table[name] = toTensor(op, name, given[name]);
  }
  // Decoding no rows applies the rules of the layout, which are in C++.
  decode(op, table, { indices: new Int32Array() });
  return table;
}

/** @internal Refuses `other` unless its rows could stand among those of `table`. */
export function requireSameCoding(op: string, table: WholeTable, other: WholeTable): void {
  const [own, others] = [table, other].map(({ codes, bits }) => `${bits} bits in ${codes.dtype}`);
  if (own !== others) {
    throw new StrewError('dtype', `${op}: one table has codes of ${own}, and another of ${others}`);
  }
  if (table.codes.dims[1] !== other.codes.dims[1]) {
    const shapes = [table, other].map(({ codes }) => showShape(codes.dims)).join(' and ');
    throw new StrewError('shape', `${op}: the tables' codes are ${shapes}, but need one width`);
  }
}

/** @internal A table's scales or biases as `[rows]`. Absent biases are zeros, beside its scales. */
export function valuePerRow(table: WholeTable, name: 'scales' | 'biases'): Tensor {
  const values = table[name] ?? zeroBeside(table.scales);
  const shape = table.codes.dims.slice(0, 1);
  return apply(ops.broadcastTo, [withShape(values, [values.size])], { shape });
}

/** A zero on the device of `x`, as the sum of none of its elements. */
function zeroBeside(x: Tensor): Tensor {
  const none = apply(ops.slice, [withShape(x, [x.size])], { begin: [0], end: [0] });
  return apply(ops.sum, [none], { dtype: 'float32' });
}

/** @internal Refuses an `axis` other than that of the rows. */
export function requireAxisOfRows(op: string, axis: number | undefined): void {
  if (axis && axis !== -2)
    throw new StrewError('argument', `${op}: a quantised table takes only axis 0`);
}

/** @internal `concat` of a list that has a quantised table. */
export function concatTables(list: readonly unknown[], options: unknown): WholeTable {
  const op = 'concat';
  requireAxisOfRows(op, toAttrs(op, ops.concat, options).axis);
  return scope(() => {
    const tables = Array.from(list, (part, at) => {
      if (isQuantised(part)) return toTable(op, part);
      const advice = 'quantize it, or dequantize the others';
      throw new StrewError('argument', `${op}: list[${at}] is not a quantised table; ${advice}`);
    });
    const first = tables[0] as WholeTable;
    for (const table of tables) requireSameCoding(op, first, table);
    const join = (name: 'scales' | 'biases'): Tensor => {
      const parts = tables.map((table) => valuePerRow(table, name));
      // Promotion could round them, as it does an integer beside float16.
      const isMixed = parts.some(({ dtype }) => dtype !== parts[0]?.dtype);
      const widen = (part: Tensor): Tensor => apply(ops.cast, [part], { dtype: 'float32' });
      return apply(ops.concat, isMixed ? parts.map(widen) : parts);
    };
    const codes = tables.map((table) => table.codes);
    const joined = { codes: apply(ops.concat, codes), scales: join('scales'), bits: first.bits };
    return tables.some(({ biases }) => biases) ? { ...joined, biases: join('biases') } : joined;
  });
}

/** The positions of a slice of a table's values, as positions in its codes. */
function positionsInCodes(name: string, positions: unknown, bits: number): number[] {
  return toIntegers('slice', name, positions, false).map((position, axis) => {
    if (axis !== 1 || bits === 8) return position;
    if (position % 2 === 0) return position / 2;
    const rule = 'must be even, since 4-bit codes lie in pairs';
    throw new StrewError('argument', `slice: ${name}[1] is ${position}, but ${rule}`);
  });
}

/** @internal `slice` of a quantised table. */
export function sliceTable(
  given: QuantisedTable<TensorLike>,
  from: unknown,
  to: unknown,
): WholeTable {
  return scope(() => {
    const { codes, scales, biases, bits } = toTable('slice', given);
    const [begin, end] = [positionsInCodes('begin', from, bits), positionsInCodes('end', to, bits)];
    // One value serves any rows. It is still a new tensor, so that each table can be freed alone.
    const cut = (values: Tensor): Tensor =>
      values.size === 1
        ? withShape(values, values.dims)
        : apply(ops.slice, [values], { begin: begin.slice(0, 1), end: end.slice(0, 1) });
    const part = { codes: apply(ops.slice, [codes], { begin, end }), scales: cut(scales), bits };
    return biases ? { ...part, biases: cut(biases) } : part;
  });
}
