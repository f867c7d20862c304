// Decides which of a file's arrays are the map's x, y and values.
import { add, cast, concat, reshape, type Tensor, transpose, zeros } from 'strew';
import { unreadableIn } from '../shared/arrays.js';
import { faultOf, formatFew, formatList, formatShape } from '../shared/format.js';

const WANTED = 'The map needs [n, 2] for x and y, or [n, 3] with a value.';
/** The names that arrays of x, and of y, go by. */
const AXES = [/^(x|lon|lng|long|longitude)s?$/i, /^(y|lat|latitude)s?$/i];
const VALUES = /^(value|weight)s?$/i;
/** These number the points, and measure nothing. */
const LABELS = /(^|_)(ids?|idx|index|indices|keys?)$/i;

type Named = { name: string; array: Tensor };

interface Found {
  /** A row each of x, y and any values. */
  table: Tensor;
  /** The arrays that the rows are from. */
  names: string[];
  /** Which way round an array was read, where it could have been either. */
  reading?: string | undefined;
}

const isWidth = (size: number): boolean => size === 2 || size === 3;

const stacked = (arrays: Tensor[]): Tensor =>
  concat(arrays.map((array) => cast(reshape(array, [1, array.size]), 'float64')));

/** A point for each cell, if one of `others` has an axis along x and one along y. */
function fromGrid(x: Named, y: Named, others: Named[]): Found | undefined {
  if (x.array.shape.length !== 1 || y.array.shape.length !== 1) return undefined;
  for (const { name, array } of others) {
    const plane = array.shape.slice(-2);
    const sides = [
      [y, x],
      [x, y],
    ].find(([rows, columns]) => rows.array.size === plane[0] && columns.array.size === plane[1]);
    if (sides === undefined) continue;
    if (array.size !== plane[0] * plane[1]) {
      const shape = formatShape(array.shape);
      throw new Error(
        `${name} has shape ${shape}. The map needs one layer, ${formatShape(plane)}.`,
      );
    }
    const cells = zeros(plane, { dtype: 'float64' });
    const places = [x, y].map((axis) =>
      add(cells, cast(reshape(axis.array, axis === sides[0] ? [-1, 1] : [-1]), 'float64')),
    );
    return {
      table: stacked([...places, array]),
      names: [x.name, y.name, name],
      reading: `${name} is read as a grid, with a row for each ${sides[0].name}.`,
    };
  }
  return undefined;
}

function fromAxes(all: Named[]): Found | undefined {
  const [x, y] = AXES.map((axis) => all.find(({ name }) => axis.test(name)));
  if (!x || !y) return undefined;
  const others = all.filter((each) => each !== x && each !== y && !LABELS.test(each.name));
  const grid = fromGrid(x, y, others);
  if (grid || x.array.size !== y.array.size) return grid;
  const fitting = others.filter(({ array }) => array.size === x.array.size);
  const value = fitting.find(({ name }) => VALUES.test(name)) ?? fitting[0];
  const used = value ? [x, y, value] : [x, y];
  return { table: stacked(used.map(({ array }) => array)), names: used.map(({ name }) => name) };
}

function fromTable(all: Named[]): Found | undefined {
  const largest = all
    .toSorted((a, b) => b.array.size - a.array.size)
    .find(({ array: { shape } }) => shape.length === 2 && shape.some(isWidth));
  if (largest === undefined) return undefined;
  const table = cast(largest.array, 'float64');
  const names = [largest.name];
  if (isWidth(table.shape[1])) return { table: transpose(table), names };
  const rows = table.shape[0] === 2 ? 'x and y' : 'x, y and a value';
  const reading = `The shape is ${formatShape(table.shape)}, so each column is read as a point: ${rows}.`;
  return { table, names, reading };
}

function whyNoPoints(arrays: Record<string, Tensor>): string {
  const unreadable = unreadableIn(arrays);
  const needed = unreadable.find((name) => AXES.some((axis) => axis.test(name)));
  try {
    if (needed !== undefined) void arrays[needed];
  } catch (error) {
    return `its array ${faultOf(error)}.`;
  }
  const held = [
    ...Object.entries(arrays).map(([name, { shape }]) => `${name} ${formatShape(shape)}`),
    ...unreadable.map((name) => `${name} (not numbers)`),
  ];
  if ('' in arrays) return `its array has shape ${formatShape(arrays[''].shape)}. ${WANTED}`;
  const contents = held.length > 0 ? `it holds ${formatFew(held)}` : 'it is empty';
  return `${contents}. ${WANTED} Arrays of one length named x and y will also do.`;
}

/** The lone array of an .npy file has an empty name. The remarks tell of every choice made. */
export function findColumns(arrays: Record<string, Tensor>) {
  const all = Object.entries(arrays).map(([name, array]) => ({ name, array }));
  const found = fromAxes(all) ?? fromTable(all);
  if (found === undefined) throw new Error(whyNoPoints(arrays));
  const { table, names, reading } = found;
  const unused = Object.getOwnPropertyNames(arrays).filter((name) => !names.includes(name));
  const remarks = [
    names.length + unused.length > 1 && `Drawn from ${formatList(names)}.`,
    reading,
    unused.length > 0 && `Not used: ${formatFew(unused)}.`,
  ];
  return {
    table,
    valueName: names.at(2),
    remarks: remarks.filter((remark) => typeof remark === 'string'),
  };
}
