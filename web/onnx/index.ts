// The `strew/onnx` entry: ONNX files as graphs.
import { StrewError } from '../errors.js';
import { Graph } from '../graph/graph.js';
import { viewBytes } from '../io/bytes.js';
import { checkWiring } from '../models/damage.js';
import { checkBridged, convertNode } from '../models/nodes.js';
import { scope } from '../runtime/lifetime.js';
import { requireInit } from '../runtime/wasm.js';
import { type Model, type NodeProto, readModel } from './model.js';
import { dtypeOf, toTensor } from './tensors.js';
import { damaged } from './wire.js';

const op = 'loadOnnx';
const oldestOpset = 11;

/** An op outside the standard domain is known to bridges as `domain.Type`. */
const typeOf = ({ domain, type }: NodeProto): string =>
  domain === '' ? type : `${domain}.${type}`;

function checkSupport({ nodes, opsets, hasSparseInitializers }: Model): void {
  checkBridged(op, 'onnx', nodes.map(typeOf));
  // Scatter was last valid in opset 10, where it meant what it does now.
  const opset = opsets.get('') ?? 0;
  if (
    opset < oldestOpset &&
    nodes.some(({ domain, type }) => domain === '' && type !== 'Scatter')
  ) {
    throw new StrewError(
      'format',
      `${op}: the model has opset ${opset}, but needs ${oldestOpset} or later`,
    );
  }
  if (hasSparseInitializers)
    throw new StrewError('format', `${op}: sparse initializers are not supported`);
}

function checkNames({ initializers, inputs, nodes, outputs }: Model): void {
  const sources = [...initializers, ...inputs].map(({ name }) => name);
  checkWiring(damaged, { sources, nodes, outputs: outputs.map(({ name }) => name) });
}

function addNode(graph: Graph, node: NodeProto, opset: number | undefined): void {
  const attrs = Array.from(node.attrs, ([name, value]) => [
    name,
    typeof value === 'object' && 'tensor' in value ? toTensor(value.tensor) : value,
  ]);
  const { inputs, outputs } = node;
  convertNode(op, graph, 'onnx', node.name, {
    type: typeOf(node),
    inputs,
    outputs,
    attrs: Object.fromEntries(attrs),
    opset,
  });
}

/**
 * Reads an .onnx file of opset 11 or later. The graph's `inputs` and `outputs` are the model's, and
 * `compile()` computes those outputs. Initializers become constants. One error lists all the ops
 * that have no bridge.
 */
export function loadOnnx(bytes: ArrayBufferLike | ArrayBufferView): Graph {
  requireInit(op);
  const model = readModel(viewBytes(op, bytes));
  // Older exporters list the initializers among the inputs too.
  const constants = new Set(model.initializers.map(({ name }) => name));
  model.inputs = model.inputs.filter(({ name }) => !constants.has(name));
  checkSupport(model);
  checkNames(model);

  return scope(() => {
    const graph = new Graph();
    for (const { name, dataType, shape } of model.inputs) {
      graph.input(name, { dtype: dtypeOf(name, dataType), shape });
    }
    for (const proto of model.initializers) graph.constant(proto.name, toTensor(proto));
    for (const node of model.nodes) addNode(graph, node, model.opsets.get(node.domain));
    graph.outputs = model.outputs.map(({ name }) => name);
    return graph;
  });
}
