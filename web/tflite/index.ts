// The `strew/tflite` entry, which loads TFLite files as graphs. model.ts parses the file, names.ts
// gives its tensors unique names, quantised.ts says how each op reads quantised ones, and
// operators.ts then takes each op through its bridge.
import { Graph } from '../graph/graph.js';
import { viewBytes } from '../io/bytes.js';
import { checkWiring } from '../models/damage.js';
import { type ModelGraph, withModelOps } from '../models/model-graph.js';
import { checkBridged } from '../models/nodes.js';
import { scope } from '../runtime/lifetime.js';
import { requireInit } from '../runtime/wasm.js';
import { damaged, op } from './failure.js';
import { type Model, readModel, type TensorInfo } from './model.js';
import { assignNames, Names } from './names.js';
import { Operators } from './operators.js';
import { checkResults, onlyWeightsOf } from './quantised.js';
import { Constants, dtypeOf, shapeOf } from './tensors.js';

export type { ModelGraph, ModelOp } from '../models/model-graph.js';

const namesOf = (tensors: readonly (TensorInfo | undefined)[]): string[] =>
  tensors.map((tensor) => tensor?.name ?? '');

/**
 * The constants: tensors that are read, but are neither inputs nor results. They must have data in
 * the file, unless they are empty. Unsupported ones are included, so that the error says what they
 * are.
 */
function constantsOf({ operators, inputs, outputs }: Model): TensorInfo[] {
  const used = new Set([...operators.flatMap((operator) => operator.inputs), ...outputs]);
  for (const tensor of [...inputs, ...operators.flatMap((operator) => operator.outputs)])
    used.delete(tensor);
  return [...used].flatMap((tensor) =>
    tensor && (tensor.data.length > 0 || tensor.shape.includes(0) || tensor.unsupportedKind)
      ? [tensor]
      : [],
  );
}

/**
 * Reads a .tflite file. The graph's `inputs` and `outputs` are the names of the model's tensors, and
 * the names of its signature serve as well. Quantised weights become float32, but of a table only the
 * rows that are looked up. One error lists all the ops that have no bridge.
 */
export function loadTflite(bytes: ArrayBufferLike | ArrayBufferView): ModelGraph {
  requireInit(op);
  const model = readModel(viewBytes(op, bytes));
  const { operators, inputs } = model;
  checkBridged(
    op,
    'tflite',
    operators.map(({ type }) => type),
  );
  const names = new Names();
  const aliases = assignNames(model, names);
  const constants = constantsOf(model);
  const sources = [...inputs, ...constants];
  const outputs = namesOf(model.outputs);
  const nodes = operators.map((node) => ({
    type: node.type,
    inputs: namesOf(node.inputs),
    outputs: namesOf(node.outputs),
  }));
  checkWiring(damaged, { sources: namesOf(sources), nodes, outputs });
  checkResults(model);
  const weights = onlyWeightsOf(model);

  return scope(() => {
    const graph = new Graph();
    for (const input of inputs)
      graph.input(input.name, { dtype: dtypeOf(input), shape: shapeOf(input) });
    const stored = new Constants(model.source, graph);
    for (const constant of constants) stored.add(constant, weights.has(constant));
    const added = new Operators(graph, names, stored);
    for (const operator of operators) added.add(operator);
    graph.outputs = outputs;
    graph.aliases = aliases;
    return withModelOps(graph, nodes);
  });
}
