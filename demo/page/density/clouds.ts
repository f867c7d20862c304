// The point clouds that the map can show: real, generated, or from the user's file.
import { cast, scope } from 'strew';
import { readNpy } from 'strew/io';
import { fetchAsset } from '../shared/assets.js';
import { formatShape } from '../shared/format.js';
import { loadNetwork, STATES } from '../shared/network.js';
import { seeded } from '../shared/random.js';
import { bulkOf } from './bulk.js';

/** The points are centred on 0, and mostly lie within `extent` of it. */
export interface Cloud {
  xy: Float32Array;
  values: Float32Array;
  extent: [x: number, y: number];
  /** Rows of a file that were left out. */
  dropped?: number;
}

/** Strews points along each route's arc, in proportion to its flights. */
export async function airRoutes(count: number): Promise<Cloud> {
  const { airports, routes } = await loadNetwork();
  const random = seeded(2);
  const [xy, values] = [new Float32Array(2 * count), new Float32Array(count)];
  const legs = routes.map(([from, to, flights]) => {
    const [a, b] = [airports[from], airports[to]];
    const length = Math.hypot(b.x - a.x, b.y - a.y);
    return { a, b, length, share: flights * length };
  });
  const total = legs.reduce((sum, { share }) => sum + share, 0);
  let [at, passed] = [0, 0];
  for (const { a, b, length, share } of legs) {
    passed += share;
    const [dx, dy] = [b.x - a.x, b.y - a.y];
    const [first, end] = [at, Math.round((passed / total) * count)];
    for (; at < end; at++) {
      const along = (at - first + random()) / (end - first);
      const bow = along * (1 - along) * (0.24 + 0.008 * (random() - random())) * Math.sign(dx);
      xy[2 * at] = a.x + along * dx - bow * dy;
      xy[2 * at + 1] = a.y + along * dy + bow * dx;
      values[at] = length;
    }
  }
  return { xy, values, extent: STATES };
}

/** Follows a Clifford attractor. A point's value is the length of the step that led to it. */
export function attractor(count: number): Cloud {
  const [xy, values] = [new Float32Array(2 * count), new Float32Array(count)];
  let [x, y] = [0.1, 0.1];
  for (let at = 0; at < count; at++) {
    const nextX = Math.sin(-1.4 * y) + Math.cos(-1.4 * x);
    const nextY = Math.sin(1.6 * x) + 0.7 * Math.cos(1.6 * y);
    values[at] = Math.sqrt((nextX - x) ** 2 + (nextY - y) ** 2);
    x = nextX;
    y = nextY;
    xy[2 * at] = 1.5 * (x - 0.3);
    xy[2 * at + 1] = y - 0.15;
  }
  return { xy, values, extent: [2.6, 1.6] };
}

export async function postalCodes(): Promise<Cloud> {
  const rows = readRows(await (await fetchAsset('postal-codes.npy')).arrayBuffer());
  return { ...toCloud(rows, [0, 0], [1, 1]), extent: STATES };
}

interface Rows {
  data: Float64Array;
  columns: number;
}

function readRows(bytes: ArrayBuffer): Rows {
  return scope(() => {
    const table = readNpy(bytes);
    const [count, columns] = table.shape;
    if (table.shape.length !== 2 || count === 0 || (columns !== 2 && columns !== 3)) {
      const wanted = 'points need [n, 2] for x and y, or [n, 3] with a value';
      throw new Error(`the array has shape ${formatShape(table.shape)}, but ${wanted}`);
    }
    return { data: cast(table, 'float64').data() as Float64Array, columns };
  });
}

/** Centring comes before float32, which would blur far-off coordinates such as timestamps. */
function toCloud({ data, columns }: Rows, centre: number[], unit: number[]): Omit<Cloud, 'extent'> {
  const rows = data.length / columns;
  const [xy, values] = [new Float32Array(2 * rows), new Float32Array(rows)];
  let kept = 0;
  for (let at = 0; at < data.length; at += columns) {
    xy[2 * kept] = (data[at] - centre[0]) / unit[0];
    xy[2 * kept + 1] = (data[at + 1] - centre[1]) / unit[1];
    values[kept] = columns === 3 ? data[at + 2] : 1;
    if (Number.isFinite(xy[2 * kept] + xy[2 * kept + 1] + values[kept])) kept++;
  }
  if (kept === 0) throw new Error('every row holds a NaN or an infinity');
  return { xy: xy.subarray(0, 2 * kept), values: values.subarray(0, kept), dropped: rows - kept };
}

/** Axes whose spans differ by more than this are taken to be in different units. */
const MOST_ASPECT = 8;

/** Frames all but the furthest points of a NumPy file. */
export function fromFile(bytes: ArrayBuffer): Cloud {
  const rows = readRows(bytes);
  const ranges = [0, 1].map((column) => bulkOf(rows.data, 0.001, column, rows.columns) ?? [0, 0]);
  const centre = ranges.map(([low, high]) => (low + high) / 2);
  const [x, y] = ranges.map(([low, high]) => (high - low) / 2 || 1);
  const unit = Math.max(x / y, y / x) > MOST_ASPECT ? [x / 1.6, y] : [y, y];
  return { ...toCloud(rows, centre, unit), extent: [x / unit[0], y / unit[1]] };
}
