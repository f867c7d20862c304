// A backend that computes nothing: it writes the ops on its tensors into a graph.
import type { DType } from '../dtypes.js';
import { type ErrorCode, StrewError } from '../errors.js';
import { toArgument } from '../runtime/convert.js';
import { runOnWasm } from '../runtime/dispatch.js';
import { allocate } from '../runtime/raw.js';
import { type Attrs, has, inputName, type OpSchema, roleAt, traits } from '../runtime/schema.js';
import { type OpenTrace, tracing } from '../runtime/tracing.js';
import { bindings } from '../runtime/wasm.js';
import type { Backend, Backing, Inputs, Tensor } from '../tensor.js';
import { Builder, type GraphNode } from './builder.js';

/** How a call fills one of the program's inputs. */
export interface FeedSource {
  /** The position among the tensors and arrays in the call's arguments. */
  readonly leaf: number;
  readonly dtype: DType;
  /** For a value that `dtype` cannot hold. */
  readonly code: ErrorCode;
}

/** An argument of the traced function. Each op reads a `plain` array in its own way. */
interface Argument {
  readonly leaf: number;
  readonly plain: unknown;
}

class Traced implements Backing {
  constructor(
    readonly backend: Trace,
    /** For an argument, the input that it was last read as, if any. */
    public node: string,
    readonly argument?: Argument,
  ) {}

  // The gradient of an op must see a plain array just as the op did.
  share(): Backing {
    const isSettled = this.node !== '' && this.argument?.plain !== undefined;
    return new Traced(this.backend, this.node, isSettled ? undefined : this.argument);
  }

  release(): void {}
}

const layout = 'NCHW';

const plainOf = (tensor: Tensor): unknown =>
  (tensor.backing as Traced | undefined)?.argument?.plain;

export class Trace implements Backend, OpenTrace {
  readonly device = 'wasm';
  readonly priority = 2;
  readonly builder: Builder = new Builder('compile');
  readonly sources: FeedSource[] = [];
  /** Whether the function uses a tensor on the GPU, which no graph can hold. */
  metGpuTensor = false;
  #results = 0;
  readonly #constants = new Map<string, string>();

  /** The function has made every tensor whose identity is higher. */
  #lastOutsider = 0;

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
    this.builder.free();
  }

  /** A stand-in for an argument. */
  argument(leaf: number, dtype: DType, shape: readonly number[], plain?: unknown): Tensor {
    return allocate('compile', dtype, shape, new Traced(this, '', { leaf, plain }));
  }

  /** The name of the node for `tensor`, which becomes a constant if it is not traced. */
  nodeOf(op: string, tensor: Tensor, dtype = tensor.dtype, code: ErrorCode = 'dtype'): string {
    const { backing, dims } = tensor;
    if (!this.#isOpen) throw this.unreadable(op);
    if (backing === undefined) {
      // The graph holds the storage from now on, so no other tensor can come to have its address.
      const key = `${bindings._strew_data(tensor.handle)} ${dtype} ${dims}`;
      if (!this.#constants.has(key)) {
        this.builder.constant(`constant${this.#constants.size}`, tensor, layout);
        this.#constants.set(key, `constant${this.#constants.size}`);
      }
      return this.#constants.get(key) as string;
    }
    if (!(backing instanceof Traced) || backing.backend !== this) {
      this.metGpuTensor ||= !(backing instanceof Traced);
      throw backing.backend.unreadable(op);
    }
    if (backing.argument !== undefined) {
      const { leaf } = backing.argument;
      backing.node = dtype === tensor.dtype ? `argument${leaf}` : `argument${leaf}_${dtype}`;
      if (!this.builder.inputs.has(backing.node)) {
        this.builder.input(backing.node, dtype, dims, layout);
        this.sources.push({ leaf, dtype, code });
      }
    }
    return backing.node;
  }

  apply(op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[] {
    if (has(op, traits.shapeFromValues)) {
      const advice =
        'its shape depends on values, so call it outside the function given to compile';
      throw new StrewError('graph', `${op.name}: ${advice}`);
    }
    // These use only their input's shape, which a trace knows, so they are constants.
    if (this.#isOpen && has(op, traits.ignoresValues)) return runOnWasm(op.name, op, inputs, attrs);
    return this.#record(op, inputs, attrs).map((name) => {
      const { dtype, shape } = this.builder.node(name) as GraphNode;
      return allocate(op.name, dtype, shape as number[], new Traced(this, name));
    });
  }

  readAs(tensor: Tensor, dtype: DType): Tensor | undefined {
    if (plainOf(tensor) === undefined) return undefined;
    const node = this.nodeOf('tensor', tensor, dtype);
    return allocate('tensor', dtype, tensor.dims, new Traced(this, node));
  }

  claim(op: string, tensor: Tensor): void {
    tensor.check(op, 'x');
    const node = this.nodeOf(op, tensor);
    if (tensor.identity <= this.#lastOutsider) {
      const advice = 'a compiled function cannot change a tensor from outside; return a scatter';
      throw new StrewError('graph', `${op}: ${advice}`);
    }
    Object.assign(tensor, { backing: new Traced(this, node) });
  }

  applyInPlace(_label: string, op: OpSchema, inputs: Inputs, attrs: Attrs): void {
    this.#record(op, inputs, attrs).forEach((node, slot) => {
      ((inputs[slot] as Tensor).backing as Traced).node = node;
    });
  }

  async download(op: string): Promise<Tensor> {
    throw this.unreadable(op);
  }

  unreadable(op: string): Error {
    const cause = this.#isOpen
      ? 'compile is tracing this tensor, so it has no values to read; return it from fn instead'
      : 'this traced tensor has escaped from the function given to compile, and has no values';
    return new StrewError('graph', `${op}: ${cause}`);
  }

  #record(op: OpSchema, inputs: Inputs, attrs: Attrs): string[] {
    const names = inputs.map((input, slot) => (input ? this.#inputOf(op, inputs, slot) : ''));
    const outputs = op.outputs.map(() => `t${this.#results++}`);
    this.builder.op(op.name, names, outputs, attrs);
    return outputs;
  }

  /** A plain array takes the dtype that the eager op would have read it as. */
  #inputOf(op: OpSchema, inputs: Inputs, slot: number): string {
    const input = inputs[slot] as Tensor;
    const plain = plainOf(input);
    if (plain === undefined) return this.nodeOf(op.name, input);
    const { roles } = op;
    const role = roleAt(roles, slot);
    const isPeer = (other: Tensor | undefined, at: number): boolean =>
      other !== undefined && roles[at] === role && plainOf(other) === undefined;
    const peer = role === 'operand' ? inputs.find(isPeer) : inputs.slice(0, slot)[0];
    const read = toArgument(op.name, inputName(op.inputs, slot), plain, role, peer?.dtype);
    read.dispose();
    return this.nodeOf(op.name, input, read.dtype, role === 'indices' ? 'index' : 'dtype');
  }
}
