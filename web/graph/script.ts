// What a trace has recorded. Its program is only a cache: when memory is short it goes, and the
// script builds it again without calling the function, whose closure may have changed since.
import type { DType } from '../dtypes.js';
import { writeCall } from '../runtime/dispatch.js';
import type { Attrs, OpSchema } from '../runtime/schema.js';
import { bindings, checked } from '../runtime/wasm.js';
import { isSameShape } from '../shapes.js';
import { Builder } from './builder.js';
import { Constant } from './constant.js';
import { Machine } from './machine.js';

/** @internal A value. Its `handle` is its position in the graph plus 1, or 0 if it is not needed. */
export interface Node {
  handle: number;
  /** Whether eager calls would have it on the GPU. */
  isOnGpu?: boolean;
}

/** @internal */
export interface InputNode extends Node {
  readonly name: string;
  readonly dtype: DType;
}

/** @internal */
export interface ConstantNode extends Node {
  readonly constant: Constant;
  readonly shape: readonly number[];
  /** Whether an op on constants reads it, which would run on every call if this were fed. */
  isFolded?: boolean;
}

type Call = [op: OpSchema, inputs: (Node | undefined)[], outputs: Node[], attrs: Attrs];

/** One program, for all the scripts that differ only in shapes and in the constants that it is fed. */
interface Shared {
  machine?: Machine | undefined;
  users: number;
  /** Places among a script's constants, ascending. */
  readonly fed: readonly number[];
}

/** Those that have a program, the oldest first. */
const built = new Set<Shared>();

function shed(shared: Shared): void {
  built.delete(shared);
  shared.machine?.release();
  shared.machine = undefined;
}

/** C++ calls this from within an allocation that would fail, so it must not allocate there. */
function reclaim(): boolean {
  for (const shared of built) {
    if (shared.machine?.isBusy) continue;
    shed(shared);
    return true;
  }
  return Constant.evictOne();
}

const isSame = (a: ConstantNode, b: ConstantNode): boolean =>
  isSameShape(a.shape, b.shape) && a.constant.equals(b.constant);

/** Makes a hot call that reads nodes and attributes from the exchange block. */
function withNodes<T>(nodes: Call[1], attrs: Attrs, call: (count: number) => T): T {
  const longList = writeCall('compile', { outputs: [] }, nodes, attrs);
  try {
    return checked(undefined, call(nodes.length));
  } finally {
    longList?.dispose();
  }
}

/** @internal */
export class Script {
  readonly inputs: InputNode[] = [];
  /** Each has the place that it was met in, which `finish` may leave empty. */
  readonly constants: (ConstantNode | undefined)[] = [];
  calls: Call[] = [];
  readonly outputs: Node[] = [];
  /** The same for two scripts that differ only in their inputs' shapes and their constants. */
  outline = '';
  #shared: Shared = { users: 1, fed: [] };

  constructor() {
    Object.assign(bindings, { reclaim });
  }

  get machine(): Machine | undefined {
    return this.#shared.machine;
  }

  /** The constants that the program takes as feeds, after the inputs. */
  get fed(): ConstantNode[] {
    return this.#shared.fed.map((at) => this.constants[at] as ConstantNode);
  }

  /** Forgets what the outputs do not need, and numbers the rest. */
  finish(): void {
    for (const node of this.outputs) node.handle = 1;
    this.calls = this.calls
      .reverse()
      .filter(([, inputs, outputs]) => {
        const isNeeded = outputs.some(({ handle }) => handle);
        if (isNeeded) for (const node of inputs) if (node) node.handle = 1;
        return isNeeded;
      })
      .reverse();
    let count = 0;
    const words: unknown[] = [];
    for (const node of this.inputs) {
      node.handle = ++count;
      words.push(node.name, node.dtype, node.isOnGpu);
    }
    this.constants.forEach((node, at) => {
      if (node?.handle) {
        node.handle = ++count;
        words.push(at, node.constant.dtype);
      } else {
        node?.constant.release();
        this.constants[at] = undefined;
      }
    });
    for (const [op, inputs, outputs, attrs] of this.calls) {
      words.push(op.name);
      for (const node of inputs) words.push(node?.handle);
      for (const node of outputs) node.handle = ++count;
      for (const name in attrs) {
        const value = attrs[name as keyof Attrs];
        words.push(name, Object.is(value, -0) ? '-0' : value);
      }
    }
    words.push(
      'gives',
      this.outputs.map(({ handle }) => handle),
    );
    this.outline = words.join();
  }

  /** Takes the program of `twin`, which has the same outline; or plans one that will serve both. */
  learnFrom(twin: Script): void {
    const fed: number[] = [];
    for (const [at, node] of this.constants.entries()) {
      const other = twin.constants[at] as ConstantNode;
      const isFed = twin.#shared.fed.includes(at);
      if (!node || (!isFed && isSame(node, other))) continue;
      if (node.isFolded) return;
      fed.push(at);
    }
    this.#shared = fed.length > twin.#shared.fed.length ? { users: 0, fed } : twin.#shared;
    this.#shared.users++;
  }

  /** Makes the program, which shares with that of `sibling` the constants that fold alike. */
  build(sibling?: Script): Machine {
    const builder = new Builder('compile');
    const graph = builder.handle;
    try {
      for (const { name, dtype } of this.inputs) builder.input(name, dtype, undefined, 'NCHW');
      this.constants.forEach((node, at) => {
        if (node === undefined) return;
        const tensor = node.constant.tensor(node.shape);
        try {
          const isFed = this.#shared.fed.includes(at);
          checked('compile', bindings._strew_add_constant(graph, tensor.handle, +isFed));
        } finally {
          tensor.dispose();
        }
      });
      for (const [op, inputs, , attrs] of this.calls)
        withNodes(inputs, attrs, (count) => bindings._strew_add_call(graph, op.number, count));
      const program = withNodes(this.outputs, {}, (count) => bindings._strew_compile(graph, count));
      const feedCount = this.inputs.length + this.#shared.fed.length;
      const machine = new Machine(program, feedCount, this.outputs.length);
      if (sibling?.machine) bindings.shareConstants(program, sibling.machine.handle);
      built.add(this.#shared);
      this.#shared.machine = machine;
      return machine;
    } finally {
      builder.free();
    }
  }

  free(): void {
    if (--this.#shared.users === 0) shed(this.#shared);
    this.#shared = { users: 1, fed: [] };
    for (const node of this.constants.splice(0)) node?.constant.release();
  }
}
