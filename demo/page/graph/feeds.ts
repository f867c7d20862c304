// Made-up inputs for a model, which comes with none.
import { full, type Graph, type GraphNode, type Tensor, tensor } from 'strew';
import { randomIndices, seeded } from '../shared/random.js';

/** Stands in for every size that the model leaves open. */
const OPEN_SIZE = 8;

function feedFor({ shape: declared, dtype }: GraphNode, indexLimit: number, seed: number): Tensor {
  const shape = (declared ?? [null]).map((size) => size ?? OPEN_SIZE);
  if (dtype.startsWith('float')) return full(shape, 0.5, { dtype });
  if (indexLimit === 1) return full(shape, 0, { dtype });
  const count = shape.reduce((a, b) => a * b, 1);
  return tensor(randomIndices(seeded(seed), count, indexLimit), { shape, dtype });
}

/** Integers are below `indexLimit`. With a limit of 1 they are 0, which is valid in any table. */
export function makeFeeds(graph: Graph, indexLimit: number): Record<string, Tensor> {
  return Object.fromEntries(
    graph.inputs.map((name, at) => [name, feedFor(graph.node(name), indexLimit, at)]),
  );
}
