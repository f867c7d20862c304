// The `strew/tflite` entry: TFLite files as graphs.
import { Graph } from '../graph/graph.js';
import { viewBytes } from '../io/bytes.js';
import { checkWiring } from '../models/damage.js';
import { checkBridged, convertNode } from '../models/nodes.js';
import { scope } from '../runtime/lifetime.js';
import { requireInit } from '../runtime/wasm.js';
import { movingOps, typeAttributes } from './builtins.js';
import { type Model, type Operator, readModel, type TensorInfo } from './model.js';
import { assignNames, Names } from './names.js';
import { damaged } from './table.js';
import {
  Constants,
  dequantisation,
  dtypeOf,
  isQuantised,
  shapeOf,
  unsupported,
} from './tensors.js';

const op = 'loadTflite';

const namesOf = (tensors: readonly (TensorInfo | undefined)[]): string[] =>
  tensors.map((tensor) => tensor?.name ?? '');

/** The tensors that are used, and whose values are in the file. An empty one needs no data. */
function constantsOf({ operators, inputs, outputs }: Model): TensorInfo[] {
  const used = new Set([...operators.flatMap((operator) => operator.inputs), ...outputs]);
  for (const tensor of [...inputs, ...operators.flatMap((operator) => operator.outputs)])
    used.delete(tensor);
  return [...used].flatMap((tensor) =>
    tensor && (tensor.data.length > 0 || tensor.shape.includes(0) || tensor.oddity) ? [tensor] : [],
  );
}

/** Every op computes on real values, which are not rounded to any quantised tensor's steps. */
function checkQuantisation({ operators, outputs }: Model): void {
  const computed = operators.flatMap(({ type, outputs }) => (movingOps.has(type) ? [] : outputs));
  const result = [...computed, ...outputs].find(isQuantised);
  if (result) throw unsupported(result, 'is a quantised result, as in a full-integer model');
}

/** Fills a graph in which a quantised tensor is a node of its real values. */
class Assembly {
  readonly graph = new Graph();
  readonly #names: Names;
  /** The node of real values, for each quantised input and constant. */
  readonly #dequantised = new Map<TensorInfo | undefined, string>();

  constructor(names: Names) {
    this.#names = names;
  }

  dequantise(source: TensorInfo): void {
    const name = this.#names.take(`${source.name}/dequantised`);
    this.#dequantised.set(source, name);
    convertNode(op, this.graph, 'tflite', source.name, {
      type: 'DEQUANTIZE',
      inputs: [source.name],
      outputs: [name],
      attrs: dequantisation(source),
    });
  }

  add({ type, inputs, outputs, attrs }: Operator): void {
    const last = outputs.at(-1);
    if (last === undefined) throw damaged(`${type} has no output`);
    const typeAttribute = typeAttributes.get(type);
    convertNode(op, this.graph, 'tflite', last.name, {
      type,
      inputs: inputs.map((input) => this.#dequantised.get(input) ?? input?.name ?? ''),
      outputs: namesOf(outputs),
      attrs: typeAttribute ? { ...attrs, [typeAttribute]: last.type } : attrs,
    });
    for (const output of outputs) this.#checkDType(type, output);
  }

  #checkDType(type: string, output: TensorInfo): void {
    const stated = isQuantised(output) ? 'float32' : dtypeOf(output);
    const { dtype } = this.graph.node(output.name);
    if (dtype !== stated)
      throw damaged(`'${output.name}' is ${stated}, but ${type} gives ${dtype}`);
  }
}

/**
 * Reads a .tflite file. The graph's `inputs` and `outputs` are the names of the model's tensors, and
 * the names of its signature serve as well. Quantised weights become float32. One error lists all
 * the ops that have no bridge.
 */
export function loadTflite(bytes: ArrayBufferLike | ArrayBufferView): Graph {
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
  checkWiring(damaged, {
    sources: namesOf(sources),
    nodes: operators.map((node) => ({
      inputs: namesOf(node.inputs),
      outputs: namesOf(node.outputs),
    })),
    outputs,
  });
  checkQuantisation(model);

  return scope(() => {
    const assembly = new Assembly(names);
    const { graph } = assembly;
    for (const input of inputs)
      graph.input(input.name, { dtype: dtypeOf(input), shape: shapeOf(input) });
    const stored = new Constants(model.source);
    for (const constant of constants)
      graph.constant(constant.name, stored.elementsOf(constant), { shape: constant.shape });
    for (const source of sources) if (isQuantised(source)) assembly.dequantise(source);
    for (const operator of operators) assembly.add(operator);
    graph.outputs = outputs;
    graph.aliases = aliases;
    return graph;
  });
}
