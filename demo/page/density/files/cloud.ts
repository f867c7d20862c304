// Makes a file's columns into a cloud of points.
import { plural } from '../../shared/format.js';
import { STATES } from '../../shared/network.js';
import { type Range, rangesOf } from '../bulk.js';
import { around, type Cloud, type Degrees } from '../clouds.js';
import { chosenIn, namesDegrees, type Table } from './table.js';

/** Further points are put here, where float32 still holds them. */
const FURTHEST = 1e30;

/** Moves the rows that pass `test` to the front of `columns`, and gives their number. */
function moveForward(columns: Float64Array[], test: (row: number) => boolean): number {
  let count = 0;
  for (let row = 0; row < columns[0].length; row++) {
    if (!test(row)) continue;
    if (row > count) {
      for (const column of columns) {
        const moved = column[row];
        column[row] = column[count];
        column[count] = moved;
      }
    }
    count++;
  }
  return count;
}

/** Centring comes before float32, which would blur far-off coordinates such as timestamps. */
function interleave(axes: Float64Array[], centre: number[], units: number[]): Float32Array {
  const xy = new Float32Array(2 * axes[0].length);
  axes.forEach((column, axis) => {
    for (let row = 0; row < column.length; row++) {
      const place = (column[row] - centre[axis]) / units[axis];
      xy[2 * row + axis] = Math.max(-FURTHEST, Math.min(place, FURTHEST));
    }
  });
  return xy;
}

export function postalCodes({ numbers: [x, y, values] }: Table): Cloud {
  return { xy: interleave([x, y], [0, 0], [1, 1]), values, home: around(STATES), units: [1, 1] };
}

/** Leaves out a very few points that are some way off, and up to a twentieth that are far off. */
function bulkOf(column: Float64Array): Range {
  // Among a handful of points, none is a stray.
  const tail = column.length < 10 ? 0 : Math.max(0.05, 1.5 / column.length);
  const [near, far] = [rangesOf(column, 0.001, 1).bulk, rangesOf(column, tail, 5).bulk];
  return [Math.max(near[0], far[0]), Math.min(near[1], far[1])];
}

/** Undefined if the points could not be longitudes and latitudes. */
function degreesOf(
  [across, [south, north]]: Range[],
  y: Float64Array,
  isNamedSo: boolean,
): Degrees | undefined {
  if (across[0] < -180 || across[1] > 360 || south < -90 || north > 90) return undefined;
  const latitude =
    y.reduce((sum, each) => sum + Math.min(Math.max(each, south), north), 0) / y.length;
  if (Math.abs(latitude) > 89) return undefined;
  // Plain numbers seldom huddle so far from 0, but the places of one region do.
  return { latitude, isLikely: isNamedSo || north - south < Math.abs(latitude) / 2 };
}

/** Frames all of a file's points, but for a few strays that would shrink the rest to a speck. */
export function cloudOf({ columns, reading, numbers, remarks }: Table): Cloud {
  const [xName, yName, valueName] = chosenIn(reading).map(
    (at) => columns.find((column) => column.at === at)?.name ?? '',
  );
  const rows = numbers[0].length;
  if (rows === 0) throw new Error('it has no rows.');
  const count = moveForward(
    numbers,
    (row) => Number.isFinite(numbers[0][row]) && Number.isFinite(numbers[1][row]),
  );
  if (count === 0) {
    throw new Error([`no row has numbers for both ${xName} and ${yName}.`, ...remarks].join(' '));
  }
  const placed = numbers.map((column) => column.subarray(0, count));
  const [x, y, values] = placed;
  const valued = values ? moveForward(placed, (row) => Number.isFinite(values[row])) : count;
  const gaps = [
    count < rows &&
      `Left out: ${plural(rows - count, 'row')} with no number for ${xName} or ${yName}.`,
    valued < count &&
      `Counted, but left out of sum, mean and max: ${plural(count - valued, 'point')} with no number for ${valueName}.`,
  ];

  const ranges = [x, y].map(bulkOf);
  const centre = ranges.map(([low, high]) => low / 2 + high / 2);
  const [across, up] = ranges.map(([low, high]) => high / 2 - low / 2);
  const units: Cloud['units'] = [across || up || 1, up || across || 1];
  return {
    xy: interleave([x, y], centre, units),
    values: valued > 0 ? values?.subarray(0, valued) : undefined,
    home: around([1, 1]),
    units,
    file: {
      columns,
      reading,
      valueName,
      degrees: degreesOf(ranges, y, namesDegrees(xName, yName)),
      remarks: [...gaps.filter((gap) => gap !== false), ...remarks],
    },
  };
}
