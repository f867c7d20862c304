// A model's gather from a quantised table, as the one op that decodes only the rows that it picks.
import type { GraphNode } from '../graph/builder.js';
import type { Graph } from '../graph/graph.js';
import type { Bounds } from '../ops/types.js';

/** The names of nodes. The table's values are `(codes - zeroPoints) * scales`, by rows. */
export interface TableRows {
  codes: string;
  scales: string;
  zeroPoints: string | undefined;
  indices: string;
}

export function canDecode(codes: GraphNode, indices: GraphNode): boolean {
  return (
    codes.shape?.length === 2 && /int8$/.test(codes.dtype) && /^int(32|64)$/.test(indices.dtype)
  );
}

/** `invent` gives a name that no node has. */
export function addTableRows(
  graph: Graph,
  { codes, scales, zeroPoints, indices }: TableRows,
  output: string,
  bounds: Bounds,
  invent: (hint: string) => string,
): void {
  let biases: string | undefined;
  if (zeroPoints) {
    const offsets = invent(`${output}/offsets`);
    biases = invent(`${output}/biases`);
    graph.op('mul', [zeroPoints, scales], offsets);
    graph.op('neg', offsets, biases);
  }
  graph.op('dequantize', [codes, scales], output, { biases, indices, bounds });
}
