// A C++ graph. It trusts its arguments; `Graph` and tracing are its two users.
import type { DType } from '../dtypes.js';
import { type Attrs, writeAttrs } from '../runtime/attrs.js';
import { bindings, outputHandle, requireInit } from '../runtime/wasm.js';
import type { Tensor } from '../tensor.js';
import { Machine } from './machine.js';
import { check, type Entry, reply, replyText, send } from './message.js';

/** What a graph knows of one of its nodes. */
export interface GraphNode {
  name: string;
  /** A `'variable'` is the result of an op. */
  kind: 'input' | 'constant' | 'variable';
  /** A size that only a run can tell is `null`, and so is the whole shape if its rank is open. */
  shape: (number | null)[] | null;
  dtype: DType;
  /** A label, which results inherit. It does not change how elements are stored. */
  layout: string;
  /** For a variable: the op that makes it. */
  op?: string;
  /** For a variable: that op's unique label, which errors and `explain()` show. */
  label?: string;
  /** For a variable: the present names of the nodes that it is made from. */
  inputs?: string[];
}

/** `kUnknown` in C++. */
const unknownSize = -(2 ** 63);

const named = (names: readonly string[]): Entry[] => names.map((name) => ['', name]);

/** @internal */
export class Builder {
  readonly handle: number;
  /** The dtype of each input, by the name that it is fed under, in order. */
  readonly inputs: Map<string, DType> = new Map();

  constructor(op: string) {
    requireInit(op);
    check(bindings.newGraph(0), op);
    this.handle = outputHandle();
  }

  /** Frees the graph. It is bound, and refers to nothing else, so it can serve as a finalizer. */
  readonly free = (): void => bindings.releaseGraph(this.handle);

  input(
    name: string,
    dtype: DType,
    shape: readonly (number | null)[] | undefined,
    layout: string,
  ): void {
    send([[name, layout]]);
    writeAttrs(shape ? { dtype, shape: shape.map((size) => size ?? unknownSize) } : { dtype });
    check(bindings.addLeaf(this.handle), 'input');
    this.inputs.set(name, dtype);
  }

  constant(name: string, tensor: Tensor, layout: string): void {
    send([[name, layout, tensor]]);
    check(bindings.addLeaf(this.handle), 'constant');
  }

  /** An empty name leaves an optional input out. `sources` are attributes to read from nodes. */
  op(
    type: string,
    inputs: readonly string[],
    outputs: readonly string[],
    attrs: Attrs,
    sources: readonly Entry[] = [],
  ): void {
    send([['', type]], [...named(inputs), ...sources], named(outputs));
    writeAttrs(attrs);
    check(bindings.addOp(this.handle));
  }

  /** The node called `name`, if there is one, or without a name all of them. */
  describe(name?: string): GraphNode[] {
    send(name === undefined ? [] : named([name]));
    return reply(bindings.describeGraph(this.handle), 'nodes');
  }

  /** The label that the next op with this output will have. */
  nextLabel(name: string): string {
    send(named([name]));
    return replyText(bindings.nextLabel(this.handle), 'op');
  }

  compile(outputs: readonly string[]): Machine {
    send(named(outputs));
    check(bindings.compileGraph(this.handle), 'compile');
    return new Machine(outputHandle(), this.inputs.size, outputs.length);
  }
}
