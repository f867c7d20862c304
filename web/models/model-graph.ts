import type { Graph } from '../graph/graph.js';

/** An op as a model file has it. One may become several of a graph's ops, and several one. */
export interface ModelOp {
  /** The format's own name for it, such as `'Gemm'` or `'FULLY_CONNECTED'`. */
  type: string;
  /** The names that it reads, within its bodies too. */
  inputs: string[];
  outputs: string[];
}

/** A graph that was read from a file. */
export interface ModelGraph extends Graph {
  /** The ops of the file's main graph, in its order. */
  readonly modelOps: readonly ModelOp[];
}

/** An empty name, which stands for an input or output that is left out, is dropped. */
export function withModelOps(graph: Graph, ops: readonly ModelOp[]): ModelGraph {
  const modelOps = ops.map(({ type, inputs, outputs }) => ({
    type,
    inputs: inputs.filter(Boolean),
    outputs: outputs.filter(Boolean),
  }));
  return Object.assign(graph, { modelOps });
}
