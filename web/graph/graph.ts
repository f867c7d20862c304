import { tensor } from '../create.js';
import type { DType } from '../dtypes.js';
import { StrewError } from '../errors.js';
import type { ShapeLike, TensorLike } from '../ops/types.js';
import { toIntegers } from '../runtime/attrs.js';
import { callSynchronously, scope } from '../runtime/lifetime.js';
import { badArgument, checkDType, checkOptions, describe } from '../runtime/options.js';
import { Owner } from '../runtime/owner.js';
import { bindings } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { type Aliases, noAliases } from './aliases.js';
import { Builder, type GraphNode } from './builder.js';
import { convertBuiltIn, type OpDescription } from './description.js';
import { checkName, listOf } from './names.js';
import { checkOnWasm } from './on-wasm.js';
import { readOpArguments } from './op-arguments.js';
import { Program } from './program.js';

/** Options of {@link Graph.input}. */
export interface InputOptions {
  /** `null` is a size that is known only at run time. Without a shape, so is the rank. */
  shape?: readonly (number | null)[] | null | undefined;
  /** The default is `'float32'`. */
  dtype?: DType | undefined;
  /** The default is `'NCHW'`. */
  layout?: string | undefined;
}

/** Options of {@link Graph.constant}. */
export interface ConstantOptions {
  /** Another shape for the same elements. */
  shape?: ShapeLike | undefined;
  /** Another dtype for the same values. */
  dtype?: DType | undefined;
  /** The default is `'NCHW'`. */
  layout?: string | undefined;
}

/** Options of {@link Graph.compile}. */
export interface CompileOptions {
  /** The nodes to compute; by default the graph's `outputs`. */
  outputs?: string | readonly string[] | undefined;
}

/**
 * @internal The bridges that callers have added with `registerBridge`. They override built-in ones.
 */
export const addedBridges: AddedBridge[] = [];
type AddedBridge = {
  framework: string;
  type: string;
  bridge(graph: Graph, desc: OpDescription): void;
};

/** @internal */
export function addedBridge(framework: string, type: string): AddedBridge | undefined {
  return addedBridges.find((added) => added.framework === framework && added.type === type);
}

/** Checks the name and options of an input or a constant, and returns its layout. */
function checkDeclaration(
  op: string,
  name: string,
  options: { layout?: string | undefined } | undefined,
): string {
  checkName(op, 'name', name);
  checkOptions(op, options, ['shape', 'dtype', 'layout']);
  return checkName(op, 'layout', options?.layout ?? 'NCHW');
}

/** Named nodes, and the ops between them. A call that fails leaves the graph as it was. */
export class Graph extends Owner {
  /** The names that {@link compile} computes unless it is given others. A loader sets them. */
  outputs: readonly string[] = [];
  /** @internal */
  aliases: Aliases = noAliases;
  readonly #builder: Builder;

  constructor() {
    const builder = new Builder('Graph');
    super(builder.free);
    this.#builder = builder;
  }

  /** The names that the inputs are fed under, in the order of their declaration. */
  get inputs(): readonly string[] {
    return [...this.#builder.inputs.keys()];
  }

  /** Declares a node whose value each run is fed. */
  input(name: string, options?: InputOptions): void {
    const op = 'input';
    const layout = checkDeclaration(op, name, options);
    const { shape, dtype = 'float32' } = options ?? {};
    const open = Array.isArray(shape) ? shape.map((size) => size === null) : [];
    const known = Array.isArray(shape) ? shape.map((size, axis) => (open[axis] ? 0 : size)) : shape;
    const sizes =
      known === undefined || known === null ? undefined : toIntegers(op, 'shape', known);
    const declared = sizes?.map((size, axis) => (open[axis] ? null : size));
    this.builder(op).input(name, checkDType(op, dtype), declared, layout);
  }

  /** Declares a node with a fixed value. A tensor is shared, not copied, and may be disposed. */
  constant(name: string, value: TensorLike, options?: ConstantOptions): void {
    const op = 'constant';
    const layout = checkDeclaration(op, name, options);
    if (value instanceof Tensor) checkOnWasm(op, name, value);
    scope(() => {
      const fitted = tensor(value, { shape: options?.shape, dtype: options?.dtype });
      this.builder(op).constant(name, fitted, layout);
    });
  }

  /**
   * Adds one of the library's ops, whose options and non-tensor arguments are `attrs`. An integer
   * or a list may be the name of a node instead, which each run reads; `shape` may be a last input.
   * An output under a used name rebinds it, and the earlier node lives on as `name_var_N`.
   */
  op(
    type: string,
    inputs: string | readonly string[],
    outputs: string | readonly string[],
    attrs?: Readonly<Record<string, unknown>>,
  ): void {
    checkName('op', 'type', type);
    const names = listOf(type, 'outputs', outputs).map((name) =>
      checkName(type, 'an output', name),
    );
    if (names.length === 0)
      throw new StrewError('graph', `${type}: it needs a name for its output`);
    let read: ReturnType<typeof readOpArguments>;
    try {
      read = readOpArguments(type, inputs, attrs);
    } catch (error) {
      if (!(error instanceof StrewError)) throw error;
      const label = this.builder('op').nextLabel(names[0] as string);
      throw new StrewError(error.code, `${label}: ${error.message}`);
    }
    this.builder('op').op(type, read[0], names, read[1], read[2]);
  }

  /** Adds another framework's op through its bridge. */
  convert(framework: string, desc: OpDescription): void {
    const op = 'convert';
    checkName(op, 'framework', framework);
    if (describe(desc) !== 'an object') throw badArgument(op, 'desc', desc, 'an object');
    const type = checkName(op, 'type', desc.type);
    const bridge = addedBridge(framework, type)?.bridge;
    if (bridge === undefined) {
      // Unknown keys are refused, or else a misspelt `attrs` would silently give the op its
      // defaults.
      checkOptions(op, desc, ['type', 'name', 'inputs', 'outputs', 'attrs', 'opset']);
      convertBuiltIn(framework, desc, () => this.builder(op).handle);
      return;
    }
    const { handle, inputs } = this.builder(op);
    const [size, inputCount] = [bindings.graphSize(handle), inputs.size];
    try {
      callSynchronously(op, () =>
        bridge(this, { ...desc, inputs: desc.inputs ?? [], attrs: desc.attrs ?? {} }),
      );
      if (!this.life.disposed) bindings.markBridged(handle, size);
    } catch (error) {
      if (!this.life.disposed) bindings.truncateGraph(handle, size);
      for (const name of this.inputs.slice(inputCount)) inputs.delete(name);
      throw error;
    }
  }

  /** Whether a node has this name. */
  has(name: string): boolean {
    return this.#find('has', typeof name === 'string' ? name : '') !== undefined;
  }

  /** The node that has this name now. */
  node(name: string): GraphNode {
    const node = this.#find('node', checkName('node', 'name', name));
    if (node !== undefined) return node;
    throw new StrewError('graph', `node: the graph has no node named ${describe(name)}`);
  }

  /** Every node, in the order in which they were added. */
  nodes(): GraphNode[] {
    return this.builder('nodes').nodes();
  }

  /** Drops what the outputs do not need, folds constants, and fuses gathers with reductions. */
  compile(options?: CompileOptions): Program {
    const op = 'compile';
    checkOptions(op, options, ['outputs']);
    const requested = listOf(op, 'outputs', options?.outputs ?? this.outputs);
    const outputs = [...new Set(requested.map((name) => checkName(op, 'an output', name)))];
    if (outputs.length === 0)
      throw new StrewError('graph', `${op}: outputs must name at least one node`);
    const builder = this.builder(op);
    const executable = builder.compile(
      outputs.map((name) => this.aliases.outputs.get(name) ?? name),
    );
    return new Program(executable, new Map(builder.inputs), outputs, this.aliases);
  }

  /** What `JSON.stringify` shows: a description, without the values of constants. */
  toJSON(): { inputs: readonly string[]; outputs: readonly string[]; nodes: GraphNode[] } {
    return { inputs: this.inputs, outputs: this.outputs, nodes: this.builder('toJSON').nodes() };
  }

  #find(op: string, name: string): GraphNode | undefined {
    const builder = this.builder(op);
    const meant = this.aliases.outputs.get(name) ?? this.aliases.inputs.get(name);
    return builder.node(name) ?? (meant === undefined ? undefined : builder.node(meant));
  }

  /** @internal The C++ graph, unless disposed. Loaders use it to add loops and internal ops. */
  builder(op: string): Builder {
    this.check(op, 'graph');
    return this.#builder;
  }
}
