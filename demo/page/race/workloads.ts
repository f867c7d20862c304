// The inputs of each job, made from a seed, with the two ways to do it.
import type { Tensor } from 'strew';
import { filled, randomIndices, seeded } from '../shared/random.js';
import { AXES, CENTRES, HEAD, HEADS, WEB, WIDTH, WORDS } from './constants.js';
import type { EventName, Sizes } from './events.js';
import * as jobs from './jobs.js';
import * as loops from './loops.js';

export interface Workload {
  /** The values of each input, and its shape. */
  inputs: [values: Float32Array | Int32Array, ...shape: number[]][];
  outputSize: number;
  loop(out: Float32Array): void;
  /** Gives the function that takes a tensor for each input. */
  compile(): ((...inputs: Tensor[]) => Tensor) & Disposable;
}

/** From -1 up to 1, in so few `steps` that no rounding can pick another bin or centre. */
function floats(seed: number, count: number, steps = 16): Float32Array {
  const random = seeded(seed);
  return filled(new Float32Array(count), () => (2 * Math.floor(random() * steps)) / steps - 1);
}

const indices = (seed: number, count: number, limit: number): Int32Array =>
  randomIndices(seeded(seed), count, limit);

export const WORKLOADS: Record<EventName, (sizes: Sizes) => Workload> = {
  Sentences({ rows, sentences }) {
    const [table, ids] = [floats(1, rows * WIDTH), indices(2, sentences * WORDS, rows)];
    const mask = new Float32Array(ids.length);
    indices(3, sentences, WORDS / 2).forEach((missing, at) => {
      mask.fill(1, at * WORDS, (at + 1) * WORDS - missing);
    });
    return {
      inputs: [
        [table, rows, WIDTH],
        [ids, sentences, WORDS],
        [mask, sentences, WORDS, 1],
      ],
      outputSize: sentences * WIDTH,
      loop: (out) => loops.sentences(out, table, ids, mask),
      compile: jobs.sentences,
    };
  },
  Attention({ rows, edges }) {
    const [h, send, take] = [floats(4, rows * WIDTH), floats(5, WIDTH), floats(6, WIDTH)];
    const [from, to] = [indices(7, edges, rows), indices(8, edges, rows)];
    const scratch = [0, 1, 2].map(() => new Float32Array(rows * HEADS));
    const row = [HEADS, HEAD];
    return {
      inputs: [
        [h, rows, ...row],
        [send, ...row],
        [take, ...row],
        [from, edges],
        [to, edges],
      ],
      outputSize: h.length,
      loop: (out) => loops.attention(out, [h, send, take], from, to, scratch),
      compile: () => jobs.attention(rows),
    };
  },
  Links({ rows, edges }) {
    const [x, from, to] = [
      floats(9, rows * WIDTH),
      indices(10, edges, rows),
      indices(11, edges, rows),
    ];
    return {
      inputs: [
        [x, rows, WIDTH],
        [from, edges],
        [to, edges],
      ],
      outputSize: edges,
      loop: (out) => loops.links(out, x, from, to),
      compile: jobs.links,
    };
  },
  PageRank({ rows, edges }) {
    const [nodes, links] = [WEB * rows, WEB * edges];
    const [from, to] = [indices(12, links, nodes), indices(13, links, nodes)];
    const ranks = floats(14, nodes).map((value) => value + 1);
    const [counts, shares] = [new Float32Array(nodes), new Float32Array(nodes)];
    for (const node of from) counts[node]++;
    const degrees = counts.map((count) => count || 1);
    return {
      inputs: [
        [ranks, nodes],
        [degrees, nodes],
        [from, links],
        [to, links],
      ],
      outputSize: nodes,
      loop: (out) => loops.pageRank(out, [ranks, degrees, shares], from, to),
      compile: () => jobs.pageRank(nodes),
    };
  },
  'k-means'({ rows }) {
    const [points, centres] = [floats(15, 2 * rows * AXES), floats(16, CENTRES * AXES)];
    const counts = new Int32Array(CENTRES);
    return {
      inputs: [
        [points, 2 * rows, AXES],
        [centres, CENTRES, AXES],
      ],
      outputSize: centres.length,
      loop: (out) => loops.kMeans(out, points, centres, counts),
      compile: jobs.kMeans,
    };
  },
  Heatmap({ points, side }) {
    const [xy, values] = [floats(17, 2 * points, 2 ** 16), floats(18, points)];
    return {
      inputs: [
        [xy, points, 2],
        [values, points],
      ],
      outputSize: side * side,
      loop: (out) => loops.heatmap(out, xy, values, side),
      compile: () => jobs.heatmap(side),
    };
  },
};
