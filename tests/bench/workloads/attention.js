// Scores and weighted messages over edges, as link prediction and graph attention need them.
import { sizeOf } from './arrays.js';
import { show } from './sizes.js';

function overEdges(op, name, edges, shape, extra) {
  const gathered = edges * sizeOf(shape.slice(1));
  return {
    op,
    name: `${name}, ${edges} edges of ${show(shape)}`,
    options: { shape },
    streams: false,
    neverHolds: 4 * gathered,
    make: (source) => ({
      data: { x: source.values(shape), ...extra(source) },
      indices: { from: source.indices([edges], shape[0]), to: source.indices([edges], shape[0]) },
    }),
  };
}

/** `shape` is `[nodes, width]` or `[nodes, heads, width]`. */
export const gatherDot = (edges, shape) =>
  overEdges('gatherDot', 'gatherDot', edges, shape, (source) => ({ y: source.values(shape) }));

export const weightedHeads = (edges, shape) =>
  overEdges(
    'weightedHeads',
    'gatherReduce with a weight for each head',
    edges,
    shape,
    (source) => ({
      weights: source.values([edges, shape[1]]),
    }),
  );
