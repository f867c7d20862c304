// A backend that computes nothing: it writes the ops on its tensors into a script.
import type { DType } from '../dtypes.js';
import { type ErrorCode, StrewError } from '../errors.js';
import { runOnWasm } from '../runtime/dispatch.js';
import type { Flat } from '../runtime/flatten.js';
import { allocate, tensorFromBytes } from '../runtime/raw.js';
import { type Attrs, has, type OpSchema, type Role, traits } from '../runtime/schema.js';
import { type OpenTrace, tracing } from '../runtime/tracing.js';
import { type Backend, type Backing, type Inputs, Tensor } from '../tensor.js';
import { type PlannedOutput, planOf } from '../webgpu/plan.js';
import { Constant, mostElementsToCopy } from './constant.js';
import type { Leaf } from './nesting.js';
import { Script } from './script.js';

/** How a call fills one of the program's inputs. */
export interface FeedSource {
  /** The position among the tensors and arrays in the call's arguments. */
  readonly leaf: number;
  readonly dtype: DType;
  /** `'index'` if some op reads a plain array as indices, whose dtype then follows their values. */
  code: ErrorCode;
}

/** An argument of the traced function. Each op reads a `plain` array in its own way. */
interface Argument {
  readonly leaf: number;
  readonly plain: Flat | undefined;
}

class Traced implements Backing {
  constructor(
    readonly backend: Trace,
    /** An argument has none: it becomes an input for each dtype that it is read as. */
    public node: string,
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
  /** By the name of the input, in order. */
  readonly sources: Map<string, FeedSource> = new Map();
  /** Whether the function uses a tensor on the GPU, which no graph can hold. */
  metGpuTensor = false;
  /** How many traced tensors are not yet freed. */
  liveTensors = 0;
  #results = 0;
  /** The nodes of tensors that have values, by identity. */
  readonly #nodes = new Map<number, string>();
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
    const tensor = allocate(
      'compile',
      value.dtype,
      value.shape,
      new Traced(this, '', { leaf, plain }),
    );
    return isArray ? Object.setPrototypeOf(tensor, arrayStandIn()) : tensor;
  }

  hasMade(tensor: Tensor): boolean {
    return tensor.identity > this.#lastOutsider;
  }

  /** The name of the node for `tensor`, which becomes a constant if it is not traced. */
  nodeOf(op: string, tensor: Tensor, dtype = tensor.dtype, role?: Role): string {
    const { backing, dims, identity } = tensor;
    if (!this.#isOpen) throw this.unreadable(op);
    if (backing === undefined) {
      if (!this.#nodes.has(identity)) {
        const { constants } = this.script;
        const name = `constant${constants.length}`;
        const guess = this.earlier?.constants[constants.length]?.[1];
        constants.push([name, Constant.of(tensor, guess), dims]);
        this.#nodes.set(identity, name);
      }
      return this.#nodes.get(identity) as string;
    }
    if (!(backing instanceof Traced) || backing.backend !== this) {
      this.metGpuTensor ||= !(backing instanceof Traced);
      throw backing.backend.unreadable(op);
    }
    if (backing.argument === undefined) return backing.node;
    const { leaf } = backing.argument;
    const name = dtype === tensor.dtype ? `argument${leaf}` : `argument${leaf}_${dtype}`;
    if (!this.sources.has(name)) {
      this.script.inputs.push([name, dtype, dims]);
      this.sources.set(name, { leaf, dtype, code: 'dtype' });
    }
    if (role === 'indices') (this.sources.get(name) as FeedSource).code = 'index';
    return name;
  }

  apply(op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[] {
    if (has(op, traits.shapeFromValues)) {
      const advice =
        'its shape depends on values, so call it outside the function given to compile';
      throw new StrewError('graph', `${op.name}: ${advice}`);
    }
    // These use only their input's shape, which a trace knows, so they have values.
    if (this.#isOpen && has(op, traits.ignoresValues)) return runOnWasm(op.name, op, inputs, attrs);
    return this.#record(op, inputs, attrs).map(({ name, dtype, shape }) =>
      allocate(op.name, dtype, shape, new Traced(this, name)),
    );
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
    const names = outputs.map(() => `t${this.#results++}`);
    this.script.calls.push([op, this.#namesOf(op, inputs), names, attrs]);
    for (const [at, output] of outputs.entries())
      this.#nodes.set(output.identity, names[at] as string);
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
    tensor.check(op, 'x');
    // For a tensor on the GPU, this ends the trace, and the function runs eagerly.
    if (tensor.device !== 'wasm') this.nodeOf(op, tensor);
    if (!this.hasMade(tensor) || tensor.life.owner === undefined) throw changesOutsider(op);
    const node = this.nodeOf(op, tensor);
    if (tensor.backing === undefined) Object.assign(tensor, { backing: new Traced(this, node) });
  }

  applyInPlace(_label: string, op: OpSchema, inputs: Inputs, attrs: Attrs): void {
    this.#record(op, inputs, attrs).forEach(({ name }, slot) => {
      ((inputs[slot] as Tensor).backing as Traced).node = name;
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

  #namesOf(op: OpSchema, inputs: Inputs): string[] {
    return inputs.map((input) => (input ? this.nodeOf(op.name, input) : ''));
  }

  #record(op: OpSchema, inputs: Inputs, attrs: Attrs): (PlannedOutput & { name: string })[] {
    const names = this.#namesOf(op, inputs);
    const { outputs } = planOf(`t${this.#results}_op_1: ${op.name}`, op, inputs, attrs);
    const results = outputs.map(({ dtype, shape }) => ({
      dtype,
      shape,
      name: `t${this.#results++}`,
    }));
    this.script.calls.push([op, names, results.map(({ name }) => name), attrs]);
    return results;
  }
}
