// Seeded vectors, and a search of them in plain JavaScript.
import { seededRandom } from '../support/draw.js';

export const METRICS = ['cosine', 'dot', 'l2'];
export const BITS = [32, 16, 8, 4];
export const KINDS = METRICS.flatMap((metric) => BITS.map((bits) => [metric, bits]));

export const range = (count, first = 0) => Array.from({ length: count }, (_, i) => first + i);

/** Gives a function that draws so many vectors, around `clumps` centres or else around 0. */
export function source(width, { clumps = 0, spread = 1, seed = 1 } = {}) {
  const random = seededRandom(seed);
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const centres = range(clumps).map(() => new Float32Array(width).map(normal));
  return (count) =>
    range(count).map(() => {
      const centre = centres[Math.floor(random() * clumps)] ?? new Float32Array(width);
      return centre.map((value) => value + spread * normal());
    });
}

const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);

export const MEASURES = {
  dot,
  cosine: (a, b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)) || 0,
  l2: (a, b) => Math.hypot(...Array.from(a, (value, i) => value - b[i])),
};

/** `rows` maps ids to vectors. */
export function plainSearch(rows, query, k, metric, passes = () => true) {
  const sign = metric === 'l2' ? 1 : -1;
  const best = [...rows]
    .filter(([id]) => passes(id))
    .map(([id, vector]) => [id, MEASURES[metric](vector, query)])
    .sort((a, b) => sign * (a[1] - b[1]))
    .slice(0, k);
  return { ids: best.map(([id]) => id), values: best.map(([, value]) => value) };
}

/** The share of the ids in `exact` that are in `found` too. */
export function recallOf(found, exact) {
  const hits = exact.flatMap(({ ids }, i) => ids.map((id) => found[i].ids.includes(id)));
  return hits.filter(Boolean).length / hits.length;
}
