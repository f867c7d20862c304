// The events of the race: their sizes, and what the page says of them.
import { formatCount as count } from '../shared/format.js';
import { CENTRES, HEADS, WEB, WIDTH, WORDS } from './constants.js';

export const SIZES = {
  Large: { rows: 16_384, sentences: 4096, edges: 131_072, points: 2_000_000, side: 512 },
  Small: { rows: 1024, sentences: 256, edges: 8192, points: 65_536, side: 128 },
};

export type Sizes = (typeof SIZES)['Large'];

export const EVENTS = {
  Sentences: ({ sentences }) =>
    `${count(sentences)} of up to ${WORDS} words, pooled and normalised`,
  Attention: ({ edges }) => `A graph layer: ${count(edges)} edges, ${HEADS} heads`,
  Links: ({ edges }) => `Scores of ${count(edges)} pairs of rows, ${WIDTH} wide`,
  PageRank: ({ edges }) => `One step over ${count(WEB * edges)} links`,
  'k-means': ({ rows }) => `One step: ${count(2 * rows)} points, ${CENTRES} centres`,
  Heatmap: ({ points, side }) => `${count(points)} points into ${side} × ${side} bins`,
} satisfies Record<string, (sizes: Sizes) => string>;

export type EventName = keyof typeof EVENTS;

export const EVENT_NAMES = Object.keys(EVENTS) as EventName[];
