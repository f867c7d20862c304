// Reads the chosen columns of an .npy or .npz file.
import { add, cast, gather, reshape, scope, type Tensor, zeros } from 'strew';
import { arraysIn, unreadableIn } from '../../shared/arrays.js';
import { faultOf, formatFew, formatShape } from '../../shared/format.js';
import {
  chosenIn,
  findAxes,
  guessReading,
  isAxis,
  isLabel,
  type Reading,
  type Table,
} from './table.js';

const WANTED = 'The map needs [n, 2] for x and y, or [n, 3] with a value.';

type Named = { name: string; array: Tensor };

interface Found {
  /** Arrays of one size, with an element for each point. */
  columns: Named[];
  /** The file's arrays that they are from. */
  sources: Named[];
  /** Which way round an array was read, where it could have been either. */
  remark?: string | undefined;
}

const isWidth = (size: number): boolean => size === 2 || size === 3;

/** A point for each cell, if one of `others` has an axis along x and one along y. */
function fromGrid(x: Named, y: Named, others: Named[]): Found | undefined {
  if (x.array.shape.length !== 1 || y.array.shape.length !== 1) return undefined;
  for (const layer of others) {
    const { name, array } = layer;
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
    const places = [x, y].map((axis) => ({
      name: axis.name,
      array: add(cells, cast(reshape(axis.array, axis === sides[0] ? [-1, 1] : [-1]), 'float64')),
    }));
    return {
      columns: [...places, layer],
      sources: [x, y, layer],
      remark: `${name} is read as a grid, with a row for each ${sides[0].name}.`,
    };
  }
  return undefined;
}

function fromAxes(all: Named[]): Found | undefined {
  const [x, y] = findAxes(all) ?? [];
  if (!x || !y) return undefined;
  const others = all.filter((each) => each !== x && each !== y && !isLabel(each.name));
  const grid = fromGrid(x, y, others);
  if (grid || x.array.size !== y.array.size) return grid;
  const columns = all.filter(({ array }) => array.size === x.array.size);
  return { columns, sources: columns };
}

function fromMatrix(all: Named[]): Found | undefined {
  const largest = all
    .toSorted((a, b) => b.array.size - a.array.size)
    .find(({ array: { shape } }) => shape.length === 2 && shape.some(isWidth));
  if (largest === undefined) return undefined;
  const { shape } = largest.array;
  const [axis, noun] = isWidth(shape[1]) ? [1, 'column'] : [0, 'row'];
  const columns = Array.from({ length: shape[axis] }, (_, at) => ({
    name: `${noun} ${at + 1}`,
    array: gather(largest.array, at, { axis }),
  }));
  const remarks = [
    all.length > 1 && `Drawn from ${largest.name}.`,
    axis === 0 && `The shape is ${formatShape(shape)}, so each column is read as a point.`,
  ];
  return { columns, sources: [largest], remark: remarks.filter(Boolean).join(' ') };
}

function whyNoPoints(arrays: Record<string, Tensor>): string {
  const unreadable = unreadableIn(arrays);
  const needed = unreadable.find(isAxis);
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

/** The lone array of an .npy file has an empty name. */
function arraysOf(bytes: ArrayBuffer): Record<string, Tensor> {
  try {
    return arraysIn('', bytes);
  } catch (error) {
    const fault = faultOf(error).replace(
      'this is not an .npy file',
      'this is not a table or an array',
    );
    throw new Error(`${fault}. The map reads CSV, TSV, .npy and .npz files.`);
  }
}

/** Without a `wanted` reading, it guesses one. */
export function readArrays(bytes: ArrayBuffer, wanted: Reading | null): Table {
  return scope(() => {
    const arrays = arraysOf(bytes);
    const all = Object.entries(arrays).map(([name, array]) => ({ name, array }));
    const found = fromAxes(all) ?? fromMatrix(all);
    if (found === undefined) throw new Error(whyNoPoints(arrays));
    const columns = found.columns.map(({ name }, at) => ({ at, name }));
    const reading = wanted ?? guessReading(columns);
    const unused = Object.getOwnPropertyNames(arrays).filter(
      (name) => !found.sources.some((source) => source.name === name),
    );
    return {
      columns,
      reading,
      numbers: chosenIn(reading).map((at) => cast(found.columns[at].array, 'float64').data()),
      remarks: [
        found.remark ?? '',
        unused.length > 0 ? `Not used: ${formatFew(unused)}.` : '',
      ].filter(Boolean),
    };
  });
}
