// The `strew/tflite` entry, which loads TFLite files as graphs. model.ts parses the file, names.ts
// gives its tensors unique names, and each operator then goes through its bridge.
import type { OpDescription } from '../graph/description.js';
import { Graph } from '../graph/graph.js';
import { viewBytes } from '../io/bytes.js';
import { checkWiring } from '../models/damage.js';
import { type ModelGraph, withModelOps } from '../models/model-graph.js';
import { checkBridged, inNode } from '../models/nodes.js';
import { scope } from '../runtime/lifetime.js';
import { requireInit } from '../runtime/wasm.js';
import { movingOps, typeAttributes } from './builtins.js';
import { damaged, op } from './failure.js';
import { type Model, readModel, type TensorInfo } from './model.js';
import { assignNames, Names } from './names.js';
import {
  Constants,
  dequantisation,
  dtypeOf,
  isQuantised,
  shapeOf,
  unsupported,
} from './tensors.js';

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
 * Refuses a model that computes quantised results. strew computes in float32, and would not round
 * them as TFLite does.
 */
function checkQuantisation({ operators, outputs }: Model): void {
  const computed = operators.flatMap(({ type, outputs }) => (movingOps.has(type) ? [] : outputs));
  const result = [...computed, ...outputs].find(isQuantised);
  if (result) throw unsupported(result, 'is a quantised result, as in a full-integer model');
}

/** Ops read each quantised tensor among `sources` through a node that dequantises it. */
function addOperators(
  graph: Graph,
  { operators }: Model,
  sources: TensorInfo[],
  names: Names,
): void {
  const convert = (name: string, desc: OpDescription): void =>
    inNode(op, name, () => graph.convert('tflite', desc));
  const dequantised = new Map<TensorInfo | undefined, string>();
  const nodeOf = (input?: TensorInfo): string => dequantised.get(input) ?? input?.name ?? '';
  for (const source of sources.filter(isQuantised)) {
    const [inputs, outputs] = [[source.name], [names.take(`${source.name}/dequantised`)]];
    dequantised.set(source, outputs[0] as string);
    convert(source.name, { type: 'DEQUANTIZE', inputs, outputs, attrs: dequantisation(source) });
  }

  for (const { type, inputs, outputs, attrs } of operators) {
    const last = outputs.at(-1);
    if (last === undefined) throw damaged(`${type} has no output`);
    const typeAttribute = typeAttributes.get(type);
    // DEQUANTIZE reads the codes themselves. Reading their float32 node would add a cast, which
    // would hide the table from a gather that follows.
    const codes = type === 'DEQUANTIZE' && dequantised.has(inputs[0]) && inputs[0];
    const implied = typeAttribute ? { [typeAttribute]: last.type } : codes && dequantisation(codes);
    convert(last.name, {
      type,
      inputs: codes ? namesOf(inputs) : inputs.map(nodeOf),
      outputs: namesOf(outputs),
      attrs: { ...attrs, ...implied },
    });
    for (const output of outputs) {
      const stated = isQuantised(output) ? 'float32' : dtypeOf(output);
      const { dtype } = graph.node(output.name);
      if (dtype !== stated)
        throw damaged(`'${output.name}' is ${stated}, but ${type} gives ${dtype}`);
    }
  }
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
  checkQuantisation(model);

  return scope(() => {
    const graph = new Graph();
    for (const input of inputs)
      graph.input(input.name, { dtype: dtypeOf(input), shape: shapeOf(input) });
    const stored = new Constants(model.source);
    for (const constant of constants)
      graph.constant(constant.name, stored.elementsOf(constant), { shape: constant.shape });
    addOperators(graph, model, sources, names);
    graph.outputs = outputs;
    graph.aliases = aliases;
    return withModelOps(graph, nodes);
  });
}
