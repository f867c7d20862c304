// A Scope builds one of a model's graphs: the main one, or the body of an If or a Loop. It maps
// ONNX's names to the nodes of a Graph, looks names up in the enclosing scopes, and tells handlers
// what is known about a value before any run.
import type { DType } from '../dtypes.js';
import type { GraphNode } from '../graph/builder.js';
import { convertBuiltIn } from '../graph/description.js';
import { addedBridge, type Graph } from '../graph/graph.js';
import { formatError } from '../io/format-errors.js';
import { inNode } from '../models/nodes.js';
import { addPackedConstant } from '../models/packed.js';
import { scope } from '../runtime/lifetime.js';
import { bindings, checked } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { readsOf } from './checks.js';
import type { ExternalFiles } from './external.js';
import { damaged, op } from './failure.js';
import { type GraphProto, type NodeProto, type TensorProto, typeOf } from './model.js';
import { isPacked, toStored, toTensor } from './tensors.js';

/** Adds an op to the graph without its bridge. It returns false to leave the op to the bridge. */
export type Handler = (scope: Scope, node: NodeProto) => boolean;

/** What all the scopes of one model share. */
export interface Loading {
  opsets: ReadonlyMap<string, number>;
  files: ExternalFiles;
  handlers: ReadonlyMap<string, Handler>;
  /** The names in the model's main graph, which generated names must avoid. */
  reserved: ReadonlySet<string>;
  /** How many names have been generated. */
  uniqueNames: number;
  /**
   * Whether some loop has changed the rank of a value that it carries. Later loops are then built
   * with unknown ranks at once, so that nested bodies are not each built twice.
   */
  ranksVary: boolean;
}

/**
 * The graph node behind an ONNX name. A sequence is a node too, which packs its items as bytes.
 * `items` is their dtype, which is undefined until one is inserted.
 */
export interface Value {
  node: string;
  sequence?: { items: DType | undefined } | undefined;
  /** Set for a 4-bit constant, so that a body which reads it can share its bytes. */
  packed?: Packed | undefined;
}

interface Packed {
  bytes: Tensor;
  shape: readonly number[];
}

/** The shape and elements of a constant, as plain numbers. */
interface Contents {
  shape: readonly number[];
  values: readonly number[];
}

const numbersOf = (tensor: Tensor): number[] =>
  Array.from(tensor.data() as ArrayLike<number | bigint>, Number);

export class Scope {
  /**
   * The parent's nodes that this body reads. They become its graph's last inputs, in this order.
   */
  readonly captured: string[] = [];
  /** Nodes that the handler of an earlier node has added already, and that `build` must skip. */
  readonly done: Set<NodeProto> = new Set();
  readonly #values = new Map<string, Value>();
  readonly #producers = new Map<string, NodeProto>();
  readonly #uniforms = new Map<string, number | undefined>();
  readonly #readers = new Map<string, (NodeProto | undefined)[]>();

  /** A body that is inlined shares its parent's `graph`. */
  constructor(
    readonly loading: Loading,
    readonly graph: Graph,
    readonly proto: GraphProto,
    readonly parent?: Scope,
  ) {
    const read = (name: string, reader?: NodeProto): void => {
      const readers = this.#readers.get(name) ?? [];
      this.#readers.set(name, readers);
      readers.push(reader);
    };
    for (const node of proto.nodes) for (const name of readsOf(node)) read(name, node);
    for (const { name } of proto.outputs) read(name);
  }

  /** Adds the initializers and nodes. The inputs must be defined already. */
  build(): void {
    const { loading } = this;
    for (const proto of this.proto.initializers) this.addConstant(proto.name, proto);
    for (const node of this.proto.nodes) {
      if (this.done.has(node) || loading.handlers.get(typeOf(node))?.(this, node)) continue;
      this.#convert(node);
      if (node.domain !== '' || addedBridge('onnx', node.type)) continue;
      for (const name of node.outputs) this.#producers.set(name, node);
    }
  }

  addConstant(name: string, proto: TensorProto): void {
    const { files } = this.loading;
    if (isPacked(proto)) {
      this.#addPacked(name, { bytes: toStored(proto, files), shape: proto.dims.map(Number) });
    } else {
      scope(() => this.graph.constant(this.define(name), toTensor(proto, files)));
    }
  }

  #addPacked(name: string, packed: Packed): Value {
    const value = { node: this.define(name), packed };
    addPackedConstant(op, this.graph, value.node, packed.bytes, packed.shape);
    this.#values.set(name, value);
    return value;
  }

  #convert(node: NodeProto): void {
    const inputs = node.inputs.map((name) => this.tensor(name));
    const { files, opsets } = this.loading;
    scope(() => {
      const attrs = Array.from(node.attrs, ([name, value]) => [
        name,
        typeof value === 'object' && 'tensor' in value ? toTensor(value.tensor, files) : value,
      ]);
      const desc = {
        type: typeOf(node),
        inputs,
        outputs: node.outputs.map((name) => name && this.define(name)),
        attrs: Object.fromEntries(attrs),
        opset: opsets.get(node.domain),
      };
      inNode(op, node.name, () => this.graph.convert('onnx', desc));
    });
  }

  /** Adds an op that the file does not have, and so ignores any bridge that the caller registered. */
  addBuiltIn(type: string, inputs: string[], output: string, attrs = {}): void {
    const desc = { type, inputs, outputs: [output], attrs };
    convertBuiltIn('onnx', desc, () => this.graph.builder(op).handle);
  }

  /**
   * Runs `add`, and marks the ops that it adds as a bridge's. Their errors then leave out advice on
   * options such as `bounds`, which the user of a model cannot set.
   */
  asBridge(add: () => void): void {
    const { handle } = this.graph.builder(op);
    const first = bindings.graphSize(handle);
    inNode(op, '', add);
    bindings.markBridged(handle, first);
  }

  /** Generates a node name that is not in use, and that no later node of the model will want. */
  uniqueName(hint: string): string {
    for (;;) {
      const name = `${hint}#${++this.loading.uniqueNames}`;
      if (!this.loading.reserved.has(name)) return name;
    }
  }

  /**
   * Declares `name`, and returns the node name to use for it. Within a body that is a generated
   * name, because ONNX lets separate bodies use the same names.
   */
  define(name: string, sequence?: Value['sequence']): string {
    const node = this.parent || name === '' ? this.uniqueName(name) : name;
    this.#values.set(name, { node, sequence });
    return node;
  }

  /**
   * Makes `name` another name for `value`. Ops that read it get the original node, since an
   * Identity between two ops could keep them from fusing.
   */
  alias(name: string, value: Value): void {
    if (name === '') return;
    if (!this.parent) this.addBuiltIn('Identity', [value.node], name);
    this.#values.set(name, value);
  }

  /**
   * Looks up `name`. If it belongs to an enclosing graph, this body captures it: as a constant if
   * its value is known, and otherwise as a new input.
   */
  value(name: string): Value {
    const own = this.#values.get(name);
    if (own) return own;
    const { parent } = this;
    if (!parent) throw damaged('an input that an op needs is left out');
    const outer = parent.value(name);
    if (parent.graph === this.graph) return outer;
    if (outer.packed) return this.#addPacked(name, outer.packed);
    const node = this.define(name, outer.sequence);
    parent.withKnown(name, (known) => this.graph.constant(node, known));
    if (!this.graph.has(node)) {
      const { dtype, shape } = parent.graph.node(outer.node);
      this.graph.input(node, { dtype, shape });
      this.captured.push(outer.node);
    }
    return this.value(name);
  }

  /** The node for `name`, which must not be a sequence. The '' of an omitted input stays ''. */
  tensor(name: string): string {
    if (name === '') return '';
    const { node, sequence } = this.value(name);
    if (sequence)
      throw formatError(op, `'${name}' is a sequence, where only a tensor is supported`);
    return node;
  }

  /** The scope that defines `name`. */
  #owner(name: string): Scope {
    return this.#values.has(name) || !this.parent ? this : this.parent.#owner(name);
  }

  /** The dtype of `name`, and as much of its shape as is known. */
  info(name: string): GraphNode {
    const owner = this.#owner(name);
    return owner.graph.node(owner.value(name).node);
  }

  /** Calls `use` with the value of `name`, if that is known before any run. */
  withKnown<T>(name: string, use: (known: Tensor) => T): T | undefined {
    const owner = this.#owner(name);
    const { handle } = owner.graph.builder(op);
    const known = checked(op, bindings.knownValue(handle, owner.value(name).node));
    return known === 0 ? undefined : scope(() => use(Tensor.adopt(known)));
  }

  /** The elements of `name`, if they are known before any run and there are at most `most`. */
  numbers(name: string, most: number): number[] | undefined {
    return this.withKnown(name, (known) => (known.size <= most ? numbersOf(known) : undefined));
  }

  /**
   * The value that all elements of `name` share, if that is known before any run. It is cached,
   * since many loops may ask about the same large constant.
   */
  uniform(name: string): number | undefined {
    if (!this.#uniforms.has(name)) {
      const find = (known: Tensor): number | undefined => {
        const values = known.data();
        return values.every((value) => value === values[0]) ? Number(values[0]) : undefined;
      };
      this.#uniforms.set(name, this.withKnown(name, find));
    }
    return this.#uniforms.get(name);
  }

  contents(proto: TensorProto): Contents {
    return scope(() => {
      const tensor = toTensor(proto, this.loading.files);
      return { shape: tensor.shape, values: numbersOf(tensor) };
    });
  }

  /** The numbers of an attribute, whether it is a scalar, a list or a tensor. */
  attribute(node: NodeProto, name: string): Contents | undefined {
    const value = node.attrs.get(name);
    if (typeof value === 'number') return { shape: [], values: [value] };
    if (Array.isArray(value)) return { shape: [value.length], values: value.map(Number) };
    return typeof value === 'object' ? this.contents(value.tensor) : undefined;
  }

  /**
   * The ONNX node of this scope that produced `name`, if a built-in bridge converted it. Handlers
   * use this to recognise patterns, so it hides nodes to which a caller's bridge may give another
   * meaning.
   */
  producer(name: string): NodeProto | undefined {
    return this.#producers.get(name);
  }

  /** The nodes that read `name`, once for each use. A use as a graph output is undefined. */
  readers(name: string): readonly (NodeProto | undefined)[] {
    return this.#readers.get(name) ?? [];
  }
}
