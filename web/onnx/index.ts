// The `strew/onnx` entry, which loads ONNX files as graphs. model.ts parses the file, checks.ts
// validates it as a whole, and a Scope then adds its nodes one by one: through a handler if the op
// has one, and otherwise through the op's bridge.
import { addedBridge, Graph } from '../graph/graph.js';
import { viewBytes } from '../io/bytes.js';
import { type ModelGraph, withModelOps } from '../models/model-graph.js';
import { scope } from '../runtime/lifetime.js';
import { checkOptions } from '../runtime/options.js';
import { requireInit } from '../runtime/wasm.js';
import { addAsBags } from './bags/index.js';
import { checkNames, checkSupport, readsOf } from './checks.js';
import { addIdentity, addIf, addLoop } from './control.js';
import { type ExternalData, ExternalFiles } from './external.js';
import { op } from './failure.js';
import { graphsIn, type NodeProto, readModel, typeOf } from './model.js';
import { addAlongAxis } from './scatters.js';
import { type Handler, Scope } from './scope.js';
import { addConcat, addEmpty, addInsert } from './sequences.js';
import { dtypeOf, isPacked } from './tensors.js';

export type { ModelGraph, ModelOp } from '../models/model-graph.js';

/** Options of {@link loadOnnx}. */
export interface LoadOnnxOptions {
  /** The bytes of the files that hold the model's weights, by the names that it gives them. */
  externalData?: ExternalData | undefined;
}

/** A Constant of 4-bit codes, which no attribute of a bridge can hold. */
function addPacked(within: Scope, { attrs, outputs: [name] }: NodeProto): boolean {
  const value = attrs.get('value');
  if (!name || typeof value !== 'object' || !('tensor' in value) || !isPacked(value.tensor))
    return false;
  within.addConstant(name, value.tensor);
  return true;
}

/**
 * Handlers for ops that a bridge cannot express, because they have subgraphs, sequences or 4-bit
 * codes, and for patterns that have a faster form. A bridge that the caller registers overrides its
 * op's handler.
 */
const allHandlers: Readonly<Record<string, Handler>> = {
  Constant: addPacked,
  Identity: addIdentity,
  If: addIf,
  Loop: (within, node) => addAsBags(within, node) || addLoop(within, node),
  SequenceEmpty: addEmpty,
  SequenceInsert: addInsert,
  ConcatFromSequence: addConcat,
  ScatterND: addAlongAxis,
};

/**
 * Reads an .onnx file of opset 7 or later. The graph's `inputs` and `outputs` are the model's, and
 * `compile()` computes those outputs. Initializers become constants. One error lists all the ops
 * that have no bridge.
 */
export function loadOnnx(
  bytes: ArrayBufferLike | ArrayBufferView,
  options?: LoadOnnxOptions,
): ModelGraph {
  requireInit(op);
  // `files.map(loadOnnx)` passes an index as the second argument.
  if (typeof options !== 'number') checkOptions(op, options, ['externalData']);
  const model = readModel(viewBytes(op, bytes));
  const handlers = new Map(
    Object.entries(allHandlers).filter(([type]) => !addedBridge('onnx', type)),
  );
  const hasHandler = (type: string): boolean => handlers.has(type);
  const graphs = graphsIn(model.graph, hasHandler);
  checkSupport(model, graphs, hasHandler);
  checkNames(graphs);
  const files = new ExternalFiles(graphs, options?.externalData);

  const { inputs, initializers, nodes, outputs } = model.graph;
  const sources = [...inputs, ...initializers].map(({ name }) => name);
  const reserved = new Set(sources.concat(nodes.flatMap((node) => node.outputs)));
  const loading = {
    opsets: model.opsets,
    files,
    handlers,
    reserved,
    uniqueNames: 0,
    ranksVary: false,
  };
  return scope(() => {
    const graph = new Graph();
    const top = new Scope(loading, graph, model.graph);
    for (const { name, dataType, shape } of inputs) {
      graph.input(top.define(name), { dtype: dtypeOf(name, dataType), shape });
    }
    top.build();
    graph.outputs = outputs.map(({ name }) => name);
    for (const name of graph.outputs) top.tensor(name); // Fails if the output is a sequence.
    return withModelOps(
      graph,
      nodes.map((node) => ({ type: typeOf(node), inputs: readsOf(node), outputs: node.outputs })),
    );
  });
}
