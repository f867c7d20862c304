import type { Graph } from '../graph/graph.js';

/**
 * An op as the model file lists it. It may become several of the graph's ops, or be merged with
 * others into one.
 */
export interface ModelOp {
  /** The format's own name for it, such as `'Gemm'` or `'FULLY_CONNECTED'`. */
  type: string;
  /** The names of the values that it reads, including those that its subgraphs read. */
  inputs: string[];
  outputs: string[];
}

/** A graph that was read from a file. */
export interface ModelGraph extends Graph {
  /** The ops of the file's main graph, in its order. */
  readonly modelOps: readonly ModelOp[];
}

/**
 * Attaches the file's list of ops to `graph`, without the empty names of omitted inputs and
 * outputs.
 */
export function withModelOps(graph: Graph, ops: readonly ModelOp[]): ModelGraph {
  const modelOps = ops.map(({ type, inputs, outputs }) => ({
    type,
    inputs: inputs.filter(Boolean),
    outputs: outputs.filter(Boolean),
  }));
  return Object.assign(graph, { modelOps });
}
