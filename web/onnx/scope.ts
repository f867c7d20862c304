// One of a model's graphs while it is built: what its names mean, and what is known of them.
import type { DType } from '../dtypes.js';
import { StrewError } from '../errors.js';
import type { GraphNode } from '../graph/builder.js';
import type { Graph } from '../graph/graph.js';
import { asBridge, convertNode } from '../models/nodes.js';
import { scope } from '../runtime/lifetime.js';
import { bindings, checked } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { readsOf } from './checks.js';
import type { ExternalFiles } from './external.js';
import { damaged, op } from './failure.js';
import { type GraphProto, type NodeProto, type TensorProto, typeOf } from './model.js';
import { toTensor } from './tensors.js';

/** Adds the nodes for one op by other means than its bridge, or says false. */
export type Handler = (scope: Scope, node: NodeProto) => boolean;

/** What all the scopes of one model share. */
export interface Loading {
  opsets: ReadonlyMap<string, number>;
  files: ExternalFiles;
  handlers: ReadonlyMap<string, Handler>;
  /** The names in the model's own graph, which no other node may take. */
  taken: ReadonlySet<string>;
  invented: number;
  /** Whether some loop has changed a rank, so that no other is tried with ranks that stay. */
  ranksVary: boolean;
}

/** A node of a graph. A sequence is one too, of bytes; its `items` may be of any dtype while empty. */
export interface Value {
  node: string;
  sequence?: { items: DType | undefined } | undefined;
}

/** A constant that is in no graph. */
interface Contents {
  shape: readonly number[];
  values: readonly number[];
}

const numbersOf = (tensor: Tensor): number[] =>
  Array.from(tensor.data() as ArrayLike<number | bigint>, Number);

export class Scope {
  /** The values of the parent that this scope's graph takes as its last inputs, in order. */
  readonly captured: string[] = [];
  /** Nodes that a rewrite has taken care of already. */
  readonly done: Set<NodeProto> = new Set();
  readonly #values = new Map<string, Value>();
  readonly #producers = new Map<string, NodeProto>();
  readonly #uniforms = new Map<string, number | undefined>();
  readonly #readers = new Map<string, (NodeProto | undefined)[]>();

  /** `graph` is the parent's own for a body that is inlined. */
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
    const { graph, loading } = this;
    for (const proto of this.proto.initializers) {
      scope(() => graph.constant(this.define(proto.name), toTensor(proto, loading.files)));
    }
    for (const node of this.proto.nodes) {
      if (this.done.has(node) || loading.handlers.get(typeOf(node))?.(this, node)) continue;
      this.#convert(node);
      if (node.domain === '') for (const name of node.outputs) this.#producers.set(name, node);
    }
  }

  #convert(node: NodeProto): void {
    const inputs = node.inputs.map((name) => this.tensor(name));
    const { files, opsets } = this.loading;
    scope(() => {
      const attrs = Array.from(node.attrs, ([name, value]) => [
        name,
        typeof value === 'object' && 'tensor' in value ? toTensor(value.tensor, files) : value,
      ]);
      convertNode(op, this.graph, 'onnx', node.name, {
        type: typeOf(node),
        inputs,
        outputs: node.outputs.map((name) => name && this.define(name)),
        attrs: Object.fromEntries(attrs),
        opset: opsets.get(node.domain),
      });
    });
  }

  asBridge(add: () => void): void {
    asBridge(op, this.graph, add);
  }

  /** A name that no node has, and none will. */
  invent(hint: string): string {
    for (;;) {
      const name = `${hint}#${++this.loading.invented}`;
      if (!this.loading.taken.has(name)) return name;
    }
  }

  /** Gives the node that `name` is to mean. Bodies may reuse each other's names. */
  define(name: string, sequence?: Value['sequence']): string {
    const node = this.parent || name === '' ? this.invent(name) : name;
    this.#values.set(name, { node, sequence });
    return node;
  }

  /** Readers of `name` get `value` itself, since a step between them might keep ops from fusing. */
  alias(name: string, value: Value): void {
    if (name === '') return;
    if (!this.parent) {
      this.graph.convert('onnx', { type: 'Identity', inputs: [value.node], outputs: [name] });
    }
    this.#values.set(name, value);
  }

  /** A name from around a body becomes one of its graph's inputs, or a constant there. */
  value(name: string): Value {
    const own = this.#values.get(name);
    if (own) return own;
    const { parent } = this;
    if (!parent) throw damaged('an input that an op needs is left out');
    const outer = parent.value(name);
    if (parent.graph === this.graph) return outer;
    const node = this.define(name, outer.sequence);
    parent.withKnown(name, (known) => this.graph.constant(node, known));
    if (!this.graph.has(node)) {
      const { dtype, shape } = parent.graph.node(outer.node);
      this.graph.input(node, { dtype, shape });
      this.captured.push(outer.node);
    }
    return this.value(name);
  }

  /** The node of a name that must not be a sequence. An input that is left out stays ''. */
  tensor(name: string): string {
    if (name === '') return '';
    const { node, sequence } = this.value(name);
    if (sequence)
      throw new StrewError(
        'format',
        `${op}: '${name}' is a sequence, where only a tensor is supported`,
      );
    return node;
  }

  /** The scope that defines `name`. */
  #owner(name: string): Scope {
    return this.#values.has(name) || !this.parent ? this : this.parent.#owner(name);
  }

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

  /** The elements of `name`, if they are known before any run and no more than `most`. */
  numbers(name: string, most: number): number[] | undefined {
    return this.withKnown(name, (known) => (known.size <= most ? numbersOf(known) : undefined));
  }

  /** The one number that all the elements of `name` are known to be. Many loops may ask. */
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

  /** The numbers of an attribute, in any of their forms. */
  attribute(node: NodeProto, name: string): Contents | undefined {
    const value = node.attrs.get(name);
    if (typeof value === 'number') return { shape: [], values: [value] };
    if (Array.isArray(value)) return { shape: [value.length], values: value.map(Number) };
    return typeof value === 'object' ? this.contents(value.tensor) : undefined;
  }

  /** The node of this scope that made `name` through its bridge. */
  producer(name: string): NodeProto | undefined {
    return this.#producers.get(name);
  }

  /** The nodes that read `name`, once for each time. The graph's outputs are undefined. */
  readers(name: string): readonly (NodeProto | undefined)[] {
    return this.#readers.get(name) ?? [];
  }
}
