// Adds a model's operators to a graph. Each tensor's node holds its stored elements, and an op that
// wants a quantised tensor's values reads them through a node that dequantises it.
import { convertBuiltIn, type OpDescription } from '../graph/description.js';
import type { Graph } from '../graph/graph.js';
import { inNode } from '../models/nodes.js';
import { typeAttributes } from './builtins.js';
import { damaged, op } from './failure.js';
import type { Operator, TensorInfo } from './model.js';
import type { Names } from './names.js';
import { type Reading, readingOf } from './quantised.js';
import { type Constants, dequantisation, dtypeOf } from './tensors.js';

export class Operators {
  readonly #graph: Graph;
  readonly #names: Names;
  readonly #constants: Constants;
  /** The dequantised nodes so far, by their reading and the name of their tensor. */
  readonly #dequantised = new Map<string, string>();

  constructor(graph: Graph, names: Names, constants: Constants) {
    this.#graph = graph;
    this.#names = names;
    this.#constants = constants;
  }

  add(operator: Operator): void {
    const { type, inputs, outputs } = operator;
    const last = outputs.at(-1);
    if (last === undefined) throw damaged(`${type} has no output`);
    const attrs: Record<string, unknown> = { ...operator.attrs };
    const typeAttribute = typeAttributes.get(type);
    if (typeAttribute) attrs[typeAttribute] = last.type;
    const nodes = inputs.map((input, slot) => {
      const reading = readingOf(operator, slot);
      if (input === undefined || reading === 'stored') return input?.name ?? '';
      if (type !== 'DEQUANTIZE') return this.#valuesOf(input, reading);
      Object.assign(attrs, dequantisation(input));
      return input.name;
    });

    // A lookup of weights gives float32, which is then rounded if the result is float16.
    const rounds =
      type === 'EMBEDDING_LOOKUP' &&
      readingOf(operator, 1) === 'weights' &&
      dtypeOf(last) === 'float16';
    const results = outputs.map(({ name }) => (rounds ? this.#names.take(`${name}/wide`) : name));
    const desc = { type, inputs: nodes, outputs: results, attrs } as OpDescription;
    inNode(op, last.name, () => this.#graph.convert('tflite', desc));
    if (rounds) this.#addBuiltIn('CAST', results, last.name, { out_data_type: 'FLOAT16' });

    for (const output of outputs) {
      const [stated, { dtype }] = [dtypeOf(output), this.#graph.node(output.name)];
      if (dtype !== stated)
        throw damaged(`'${output.name}' is ${stated}, but ${type} gives ${dtype}`);
    }
  }

  /** Adds an op that the file does not have, and so ignores any bridge that the caller registered. */
  #addBuiltIn(type: string, inputs: string[], output: string, attrs: OpDescription['attrs']): void {
    const desc = { type, inputs, outputs: [output], attrs };
    inNode(op, output, () => convertBuiltIn('tflite', desc, () => this.#graph.builder(op).handle));
  }

  #valuesOf(info: TensorInfo, reading: Reading): string {
    const key = `${reading} ${info.name}`;
    const known = this.#dequantised.get(key);
    if (known !== undefined) return known;
    const values = this.#names.take(`${info.name}/dequantised`);
    this.#dequantised.set(key, values);

    let codes = info.name;
    if (reading === 'weights' && this.#graph.node(codes).dtype === 'uint8') {
      codes = this.#names.take(`${info.name}/signed`);
      this.#addBuiltIn('CAST', [info.name], codes, { out_data_type: 'INT8' });
    }
    if (info.blocks) {
      const scales = this.#names.take(`${info.name}/scales`);
      this.#constants.addBlockScales(scales, info, info.blocks);
      this.#addBuiltIn('DEQUANTIZE', [codes, scales], values, { block_size: info.blocks.size });
    } else {
      const attrs = dequantisation(info);
      const used = reading === 'weights' ? { scale: attrs.scale } : attrs;
      this.#addBuiltIn('DEQUANTIZE', [codes], values, used);
    }
    return values;
  }
}
