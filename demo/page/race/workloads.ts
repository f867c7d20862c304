// The jobs of the race. Each makes its inputs from a seed, and can be done by a loop or by strew.
import { add, embeddingBag, gather, gatherGrad, gatherReduce, scatterNd, type Tensor } from 'strew';
import { filled, randomIndices, seeded } from '../shared/random.js';
import { BAG, type EventName, type Sizes, WIDTH } from './events.js';
import { addBias, addRows, binPoints, lookUp, pass, sumBags } from './loops.js';

export interface Workload {
  /** The shape of each input, and its values. */
  inputs: [shape: number[], values: Float32Array | Int32Array][];
  outputSize: number;
  loop(out: Float32Array): void;
  /** Gets a tensor for each input. */
  strew(...inputs: Tensor[]): Tensor;
}

/** Eighths, whose sums are exact in any order. So results must be equal, and not merely close. */
function floats(seed: number, count: number): Float32Array {
  const random = seeded(seed);
  return filled(new Float32Array(count), () => Math.floor(random() * 17 - 8) / 8);
}

const indices = (seed: number, count: number, limit: number): Int32Array =>
  randomIndices(seeded(seed), count, limit);

export const WORKLOADS: Record<EventName, (sizes: Sizes) => Workload> = {
  gather({ rows, picks }) {
    const [table, ids] = [floats(1, rows * WIDTH), indices(2, picks, rows)];
    return {
      inputs: [
        [[rows, WIDTH], table],
        [[picks], ids],
      ],
      outputSize: picks * WIDTH,
      loop: (out) => lookUp(out, table, ids, WIDTH),
      strew(table, ids) {
        // #region gather
        return gather(table, ids);
        // #endregion
      },
    };
  },
  gatherGrad({ rows, picks }) {
    const [dy, ids] = [floats(3, picks * WIDTH), indices(4, picks, rows)];
    return {
      inputs: [
        [[picks, WIDTH], dy],
        [[picks], ids],
      ],
      outputSize: rows * WIDTH,
      loop: (out) => addRows(out, dy, ids, WIDTH),
      strew(dy, ids) {
        // #region gatherGrad
        return gatherGrad(dy, ids, [rows, WIDTH]);
        // #endregion
      },
    };
  },
  gatherReduce({ rows, edges }) {
    const [x, weights] = [floats(5, rows * WIDTH), floats(6, edges)];
    const [from, to] = [indices(7, edges, rows), indices(8, edges, rows)];
    return {
      inputs: [
        [[rows, WIDTH], x],
        [[edges], from],
        [[edges], to],
        [[edges], weights],
      ],
      outputSize: rows * WIDTH,
      loop: (out) => pass(out, x, from, to, weights, WIDTH),
      strew(x, from, to, weights) {
        // #region gatherReduce
        return gatherReduce(x, from, to, rows, { weights });
        // #endregion
      },
    };
  },
  embeddingBag({ rows, edges }) {
    const [table, ids] = [floats(9, rows * WIDTH), indices(10, edges, rows)];
    return {
      inputs: [
        [[rows, WIDTH], table],
        [[edges / BAG, BAG], ids],
      ],
      outputSize: (edges / BAG) * WIDTH,
      loop: (out) => sumBags(out, table, ids, BAG, WIDTH),
      strew(table, ids) {
        // #region embeddingBag
        return embeddingBag(table, ids);
        // #endregion
      },
    };
  },
  scatterNd({ points, side }) {
    const [cells, values] = [indices(11, 2 * points, side), floats(12, points)];
    return {
      inputs: [
        [[points, 2], cells],
        [[points], values],
      ],
      outputSize: side * side,
      loop: (out) => binPoints(out, values, cells, side),
      strew(cells, values) {
        // #region scatterNd
        return scatterNd(cells, values, [side, side]);
        // #endregion
      },
    };
  },
  add({ rows }) {
    const [x, bias] = [floats(13, rows * WIDTH), floats(14, WIDTH)];
    return {
      inputs: [
        [[rows, WIDTH], x],
        [[WIDTH], bias],
      ],
      outputSize: rows * WIDTH,
      loop: (out) => addBias(out, x, bias),
      strew(x, bias) {
        // #region add
        return add(x, bias);
        // #endregion
      },
    };
  },
};
