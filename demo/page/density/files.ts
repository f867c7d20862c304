// The point clouds that the map reads from NumPy files.
import { scope, type Tensor } from 'strew';
import { arraysIn } from '../shared/arrays.js';
import { faultOf, plural } from '../shared/format.js';
import { STATES } from '../shared/network.js';
import { type Range, rangesOf } from './bulk.js';
import { around, type Cloud } from './clouds.js';
import { findColumns } from './columns.js';

const HOW_TO_SAVE = `The map reads NumPy’s .npy and .npz files. To make one from a CSV of x and y:
np.save("points.npy", np.loadtxt("points.csv", delimiter=",", skiprows=1))`;
/** Further points are put here, where float32 still holds them. */
const FURTHEST = 1e30;

/** Leaves out the rows that hold a NaN or an infinity. */
function finiteRows(columns: Float64Array[]): Float64Array[] {
  const [x, y, values = y] = columns;
  let kept = 0;
  for (let row = 0; row < x.length; row++) {
    if (!(Number.isFinite(x[row]) && Number.isFinite(y[row]) && Number.isFinite(values[row])))
      continue;
    x[kept] = x[row];
    y[kept] = y[row];
    values[kept++] = values[row];
  }
  return columns.map((column) => column.subarray(0, kept));
}

function readColumns(bytes: ArrayBuffer) {
  return scope(() => {
    let arrays: Record<string, Tensor>;
    try {
      arrays = arraysIn('', bytes);
    } catch (error) {
      const fault = faultOf(error);
      throw new Error(fault.startsWith('this is not') ? `${fault}. ${HOW_TO_SAVE}` : `${fault}.`);
    }
    const { table, valueName, remarks } = findColumns(arrays);
    const [width, count] = table.shape;
    const data = table.data() as Float64Array;
    const columns = finiteRows(
      Array.from({ length: width }, (_, at) => data.subarray(at * count, (at + 1) * count)),
    );
    const kept = columns[0].length;
    if (kept === 0) {
      throw new Error(count > 0 ? 'every row holds a NaN or an infinity.' : 'it has no rows.');
    }
    if (kept < count)
      remarks.push(`Left out: ${plural(count - kept, 'row')} with a NaN or an infinity.`);
    return { columns, valueName, remarks };
  });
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

export function postalCodes(bytes: ArrayBuffer): Cloud {
  const [x, y, values] = readColumns(bytes).columns;
  return { xy: interleave([x, y], [0, 0], [1, 1]), values, home: around(STATES), units: [1, 1] };
}

/** Leaves out a very few points that are some way off, and up to a twentieth that are far off. */
function bulkOf(column: Float64Array): Range {
  // Among a handful of points, none is a stray.
  const tail = column.length < 10 ? 0 : Math.max(0.05, 1.5 / column.length);
  const [near, far] = [rangesOf(column, 0.001, 1).bulk, rangesOf(column, tail, 5).bulk];
  return [Math.max(near[0], far[0]), Math.min(near[1], far[1])];
}

/** Frames all of a file's points, but for a few strays that would shrink the rest to a speck. */
export function fromFile(bytes: ArrayBuffer): Cloud {
  const { columns, ...words } = readColumns(bytes);
  const [x, y, values] = columns;
  const ranges = [x, y].map(bulkOf);
  const centre = ranges.map(([low, high]) => low / 2 + high / 2);
  const [across, up] = ranges.map(([low, high]) => high / 2 - low / 2);
  const units: Cloud['units'] = [across || up || 1, up || across || 1];
  return { xy: interleave([x, y], centre, units), values, home: around([1, 1]), units, ...words };
}
