// A backend that computes nothing: it writes the ops on its tensors into a script.
import type { DType } from '../dtypes.js';
import { type ErrorCode, StrewError } from '../errors.js';
import { outputOf, runOnWasm, writeCall } from '../runtime/dispatch.js';
import type { Flat } from '../runtime/flatten.js';
import { allocate, tensorFromBytes } from '../runtime/raw.js';
import { type Attrs, has, type OpSchema, type Role, traits } from '../runtime/schema.js';
import { type OpenTrace, tracing } from '../runtime/tracing.js';
import { bindings, checked } from '../runtime/wasm.js';
import { type Backend, type Backing, type Inputs, Tensor } from '../tensor.js';
import { Constant, mostElementsToCopy } from './constant.js';
import type { Leaf } from './nesting.js';
import { type ConstantNode, type InputNode, type Node, Script } from './script.js';

/** How a call fills one of the program's inputs. */
export interface FeedSource extends InputNode {
  /** The position among the tensors and arrays in the call's arguments. */
  readonly leaf: number;
  /** `'index'` if some op reads a plain array as indices, whose dtype then follows their values. */
  code: ErrorCode;
  /** Instead of a leaf: a tensor on the GPU that the function closes over. */
  readonly captured?: Tensor;
}

/** An argument of the traced function. Each op reads a `plain` array in its own way. */
interface Argument {
  readonly leaf: number;
  readonly plain: Flat | undefined;
  readonly isOnGpu: boolean;
  readonly sources: Partial<Record<DType, FeedSource>>;
}

class Traced implements Backing {
  constructor(
    readonly backend: Trace,
    /** An argument has none: it becomes an input for each dtype that it is read as. */
    public node: Node | undefined,
    readonly argument?: Argument,
  ) {
    backend.liveTensors++;
  }

  share(): Backing {
    return new Traced(this.backend, this.node, this.argument);
  }

  release(): void {
    this.backend.liveTensors--;
  }
}

/** The prototype of a stand-in for an array, whose elements must not quietly be `undefined`. */
function arrayStandIn(): object {
  return new Proxy(Object.create(Tensor.prototype), {
    get(prototype, key, tensor: Tensor) {
      if (key === 'length') return tensor.dims[0];
      if (!(key in prototype) && (key in Array.prototype || /^\d+$/.test(String(key)))) {
        throw (tensor.backing as Traced).backend.unreadable('compile');
      }
      return Reflect.get(prototype, key, tensor);
    },
  });
}

export function changesOutsider(
  op: string,
  what = 'a tensor from outside, or a kept one',
): StrewError {
  const advice = 'return the new value, or make the change outside';
  return new StrewError('graph', `${op}: a compiled function cannot change ${what}; ${advice}`);
}

export class Trace implements Backend, OpenTrace {
  readonly device = 'wasm';
  readonly priority = 2;
  readonly script: Script = new Script();
  /** Whether the function uses a tensor on the GPU. If its trace fails, it then runs eagerly. */
  metGpuTensor = false;
  /** How many traced tensors are not yet freed. */
  liveTensors = 0;
  /** Whether it has changed a tensor with values in place, as it would to accumulate state. */
  hasChangedValues = false;
  /** The nodes of tensors that have values, by identity. */
  readonly #nodes = new Map<number, Node>();
  /** The function has made every tensor whose identity is higher. */
  #lastOutsider = 0;

  /** `earlier` is another script of the function, which is likely to have the same constants. */
  constructor(readonly earlier: Script | undefined) {}

  get #isOpen(): boolean {
    return tracing.open === this;
  }

  /** Call it within a scope, once the arguments have their stand-ins. */
  open(): void {
    this.#lastOutsider = allocate('compile', 'bool', []).identity;
    tracing.open = this;
  }

  close(): void {
    tracing.open = undefined;
  }

  /** A stand-in for an argument. */
  argument(leaf: number, value: Leaf): Tensor {
    const isArray = !(value instanceof Tensor);
    const plain = isArray && !value.isTyped ? value : undefined;
    const isOnGpu = !isArray && value.device === 'webgpu';
    this.metGpuTensor ||= isOnGpu;
    const tensor = allocate(
      'compile',
      value.dtype,
      value.shape,
      new Traced(this, undefined, { leaf, plain, isOnGpu, sources: {} }),
    );
    return isArray ? Object.setPrototypeOf(tensor, arrayStandIn()) : tensor;
  }

  hasMade(tensor: Tensor): boolean {
    return tensor.identity > this.#lastOutsider;
  }

  /** The node for `tensor`, which becomes a constant if it is not traced. */
  nodeOf(op: string, tensor: Tensor, dtype = tensor.dtype, role?: Role): Node {
    const { backing, dims, identity } = tensor;
    if (!this.#isOpen) throw this.unreadable(op);
    if (backing === undefined) {
      let node = this.#nodes.get(identity);
      if (node === undefined) {
        const { constants } = this.script;
        const guess = this.earlier?.constants[constants.length]?.constant;
        node = { handle: 0, constant: Constant.of(tensor, guess), shape: dims } as ConstantNode;
        constants.push(node as ConstantNode);
        this.#nodes.set(identity, node);
      }
      return node;
    }
    if (!(backing instanceof Traced) || backing.backend !== this) {
      if (backing instanceof Traced) throw backing.backend.unreadable(op);
      this.metGpuTensor = true;
      return this.#nodes.get(identity) ?? this.#capture(tensor);
    }
    if (backing.argument === undefined) return backing.node as Node;
    const { leaf, isOnGpu, sources } = backing.argument;
    let source = sources[dtype];
    if (source === undefined) {
      const name = dtype === tensor.dtype ? `argument${leaf}` : `argument${leaf}_${dtype}`;
      source = sources[dtype] = { handle: 0, name, leaf, dtype, isOnGpu, code: 'dtype' };
      this.script.inputs.push(source);
    }
    if (role === 'indices') source.code = 'index';
    return source;
  }

  apply(op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[] {
    this.metGpuTensor ||= inputs.some((input) => input?.device === 'webgpu');
    if (has(op, traits.shapeFromValues)) {
      const advice =
        'its shape depends on values, so call it outside the function given to compile';
      throw new StrewError('graph', `${op.name}: ${advice}`);
    }
    // These use only their input's shape, which a trace knows, so they have values.
    if (this.#isOpen && has(op, traits.ignoresValues) && !this.#isOnGpu(op, inputs))
      return runOnWasm(op.name, op, inputs, attrs);
    return this.#record(op, inputs, attrs);
  }

  // A large result goes into the script as its op. Folding then decides whether to keep it.
  follow(op: OpSchema, inputs: Inputs, attrs: Attrs, outputs: readonly Tensor[]): void {
    if (has(op, traits.shapeFromValues)) return;
    if (outputs.every(({ size }) => size <= mostElementsToCopy)) return;
    if (has(op, traits.ignoresValues)) {
      if (!op.options.includes('shape')) return;
      // A scalar serves as well, and keeps nothing alive.
      const { dtype } = inputs[0] as Tensor;
      inputs = [tensorFromBytes(op.name, dtype, [], (bytes) => bytes.fill(0))];
      attrs = { ...attrs, shape: (outputs[0] as Tensor).dims };
    }
    const sources = this.#nodesOf(op, inputs);
    for (const node of sources) if (node) (node as ConstantNode).isFolded = true;
    const nodes = outputs.map(({ identity }) => {
      const node = { handle: 0 };
      this.#nodes.set(identity, node);
      return node;
    });
    this.script.calls.push([op, sources, nodes, attrs]);
  }

  plainOf(value: unknown): Flat | undefined {
    const backing = value instanceof Tensor && !value.life.disposed ? value.backing : undefined;
    return backing?.backend === this ? (backing as Traced).argument?.plain : undefined;
  }

  readAs(value: unknown, dtype: DType, role?: Role): Tensor | undefined {
    if (this.plainOf(value) === undefined) return undefined;
    const node = this.nodeOf('tensor', value as Tensor, dtype, role);
    return allocate('tensor', dtype, (value as Tensor).dims, new Traced(this, node));
  }

  claim(op: string, tensor: Tensor): void {
    // One that an earlier trace made is gone, but to say only that would hide the cause.
    if (!(tensor.backing instanceof Traced) || this.hasMade(tensor)) tensor.check(op, 'x');
    // For a tensor on the GPU, this ends the trace, and the function runs eagerly.
    this.metGpuTensor ||= tensor.device !== 'wasm';
    if (!this.hasMade(tensor) || tensor.life.owner === undefined) throw changesOutsider(op);
    const node = this.nodeOf(op, tensor);
    if (tensor.backing !== undefined) return;
    Object.assign(tensor, { backing: new Traced(this, node) });
    this.hasChangedValues = true;
  }

  applyInPlace(_label: string, op: OpSchema, inputs: Inputs, attrs: Attrs): void {
    this.#record(op, inputs, attrs).forEach((result, slot) => {
      this.assign(op.name, inputs[slot] as Tensor, result);
      result.dispose();
    });
  }

  assign(op: string, target: Tensor, values: Tensor): void {
    (target.backing as Traced).node = this.nodeOf(op, values);
  }

  async download(op: string): Promise<Tensor> {
    throw this.unreadable(op);
  }

  unreadable(op: string): Error {
    const cause = this.#isOpen
      ? 'compile is tracing this tensor, so it has no values to read; return it from fn, or have fn close over it'
      : 'this traced tensor has escaped from the function given to compile, and has no values';
    return new StrewError('graph', `${op}: ${cause}`);
  }

  #capture(captured: Tensor): Node {
    const { inputs } = this.script;
    const { dtype, identity } = captured;
    const name = `captured${inputs.length}`;
    const source: FeedSource = {
      handle: 0,
      name,
      leaf: -1,
      dtype,
      isOnGpu: true,
      code: 'dtype',
      captured,
    };
    this.#nodes.set(identity, source);
    inputs.push(source);
    return source;
  }

  #isOnGpu(op: OpSchema, inputs: Inputs): boolean {
    return this.metGpuTensor && this.#nodesOf(op, inputs).some((node) => node?.isOnGpu);
  }

  #nodesOf(op: OpSchema, inputs: Inputs): (Node | undefined)[] {
    return inputs.map((input) => input && this.nodeOf(op.name, input));
  }

  #record(op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[] {
    const sources = this.#nodesOf(op, inputs);
    const isOnGpu = this.#isOnGpu(op, inputs);
    const nodes = op.outputs.map(() => ({ handle: 0, isOnGpu }));
    const longList = writeCall(op.name, op, inputs, attrs);
    try {
      checked(op.name, bindings._strew_plan(op.number, inputs.length));
      this.script.calls.push([op, sources, nodes, attrs]);
      // A planned output has a shape and a dtype, and no storage.
      return nodes.map((node, at) => {
        const handle = checked(op.name, bindings._strew_share(outputOf(inputs, at)));
        return Tensor.adopt(handle, new Traced(this, node));
      });
    } finally {
      longList?.dispose();
    }
  }
}
