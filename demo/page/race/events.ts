// The events of the race: their sizes, and what the page says of them.
import { formatCount as count } from '../shared/format.js';

export const WIDTH = 64;
export const BAG = 32;

export const SIZES = {
  Large: { rows: 16_384, picks: 65_536, edges: 262_144, points: 2_000_000, side: 512 },
  Small: { rows: 1024, picks: 4096, edges: 16_384, points: 125_000, side: 128 },
};

export type Sizes = (typeof SIZES)['Large'];

/** By the op that each one races. */
export const EVENTS = {
  gatherReduce: ({ edges }) => `${count(edges)} weighted edges, ${WIDTH} features`,
  embeddingBag: ({ edges }) => `${count(edges / BAG)} bags of ${BAG} rows, ${WIDTH} wide`,
  gatherGrad: ({ picks, rows }) => `${count(picks)} rows added into ${count(rows)}, ${WIDTH} wide`,
  gather: ({ picks, rows }) => `${count(picks)} rows picked from ${count(rows)}, ${WIDTH} wide`,
  scatterNd: ({ points, side }) => `${count(points)} points into ${side} × ${side} bins`,
  add: ({ rows }) => `A bias on ${count(rows)} rows, ${WIDTH} wide`,
} satisfies Record<string, (sizes: Sizes) => string>;

export type EventName = keyof typeof EVENTS;

export const EVENT_NAMES = Object.keys(EVENTS) as EventName[];
