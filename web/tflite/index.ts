// The `strew/tflite` entry: TFLite files as graphs.
import { addedBridge, Graph } from '../graph/graph.js';
import { viewBytes } from '../io/bytes.js';
import { checkWiring } from '../models/damage.js';
import { type ModelGraph, withModelOps } from '../models/model-graph.js';
import { asBridge, checkBridged, convertNode } from '../models/nodes.js';
import { addTableRows, canDecode } from '../models/table-rows.js';
import { scope } from '../runtime/lifetime.js';
import { requireInit } from '../runtime/wasm.js';
import { movingOps, typeAttributes } from './builtins.js';
import { damaged, op } from './failure.js';
import { type Model, type Operator, readModel, type TensorInfo } from './model.js';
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
  /** What each result of a DEQUANTIZE is made from. */
  readonly #narrow = new Map<TensorInfo | undefined, TensorInfo | undefined>();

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

  add(operator: Operator): void {
    const { type, inputs, outputs } = operator;
    if (type === 'DEQUANTIZE' && !addedBridge('tflite', type))
      this.#narrow.set(outputs[0], inputs[0]);
    if (!this.#addNarrowLookup(operator)) this.#convert(operator);
    for (const output of outputs) this.#checkDType(type, output);
  }

  /** Rows of a quantised or float16 table are picked before they are widened. */
  #addNarrowLookup({ type, inputs, outputs, attrs }: Operator): boolean {
    const { graph } = this;
    const [given, ids] = type === 'GATHER' ? inputs : [...inputs].reverse();
    const table = this.#narrow.get(given) ?? given;
    const isLookup =
      /^(GATHER|EMBEDDING_LOOKUP)$/.test(type) &&
      !addedBridge('tflite', type) &&
      inputs.length === 2 &&
      outputs.length === 1 &&
      !Object.values(attrs).some(Boolean);
    if (!isLookup || !table || !ids || isQuantised(ids)) return false;
    const { name } = outputs[0] as TensorInfo;
    const invent = (hint: string): string => this.#names.take(hint);
    if (table !== given && dtypeOf(table) === 'float16') {
      const rows = invent(`${name}/float16`);
      const narrow = namesOf(inputs.map((input) => (input === given ? table : input)));
      convertNode(op, graph, 'tflite', name, { type, inputs: narrow, outputs: [rows] });
      graph.op('cast', rows, name, { dtype: 'float32' });
      return true;
    }
    if (!this.#dequantised.has(table) || !canDecode(graph.node(table.name), graph.node(ids.name)))
      return false;
    const { scale, zero_point: zero } = dequantisation(table);
    if ([scale, zero].some((values) => (values?.shape[1] ?? 1) !== 1)) return false;
    const [scales, zeroPoints] = [scale, zero].map((values) => {
      const node = values && invent(`${table.name}/quantisation`);
      if (node) graph.constant(node, values);
      return node;
    });
    const rows = { codes: table.name, scales: scales as string, zeroPoints, indices: ids.name };
    asBridge(op, graph, () => addTableRows(graph, rows, name, 'error', invent));
    return true;
  }

  #convert({ type, inputs, outputs, attrs }: Operator): void {
    const last = outputs.at(-1);
    if (last === undefined) throw damaged(`${type} has no output`);
    const typeAttribute = typeAttributes.get(type);
    convertNode(op, this.graph, 'tflite', last.name, {
      type,
      inputs: inputs.map((input) => this.#dequantised.get(input) ?? input?.name ?? ''),
      outputs: namesOf(outputs),
      attrs: typeAttribute ? { ...attrs, [typeAttribute]: last.type } : attrs,
    });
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
    return withModelOps(graph, nodes);
  });
}
