// The point clouds that the map makes up.
import { type Network, STATES } from '../shared/network.js';
import { seeded } from '../shared/random.js';
import type { Range } from './bulk.js';
import type { Table } from './files/table.js';

export type Box = [x: Range, y: Range];

/** How to draw points whose x and y could be longitude and latitude. */
export interface Degrees {
  /** Where the map is true to scale. */
  latitude: number;
  isLikely: boolean;
}

/** What the map made of a visitor's file. */
export interface FileFacts extends Pick<Table, 'columns' | 'reading' | 'remarks'> {
  valueName: string | undefined;
  degrees: Degrees | undefined;
}

export interface Cloud {
  xy: Float32Array;
  /** Those of the first so many points. The rest have none. */
  values: Float32Array | Float64Array | undefined;
  /** What the map shows at first. */
  home: Box;
  /** What a step of 1 along x, and along y, is in the units of the data. */
  units: [x: number, y: number];
  file?: FileFacts;
}

export const around = ([x, y]: number[]): Box => [
  [-x, x],
  [-y, y],
];

/** Strews points along each route's arc, in proportion to its flights. */
export function airRoutes({ airports, routes }: Network, count: number): Cloud {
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
  return { xy, values, home: around(STATES), units: [1, 1] };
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
  return { xy, values, home: around([2.6, 1.6]), units: [1, 1] };
}
