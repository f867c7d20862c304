// A C++ graph. It trusts its arguments; its users are `Graph`, tracing and the loaders.
import { type DType, dtypeNames } from '../dtypes.js';
import { writeAttrs } from '../runtime/attr-memory.js';
import type { Attrs } from '../runtime/schema.js';
import { bindings, checked, requireInit } from '../runtime/wasm.js';
import type { Tensor } from '../tensor.js';
import { Machine } from './machine.js';
import type { Entry } from './names.js';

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

/** @internal */
export class Builder {
  readonly handle: number;
  /** The dtype of each input, by the name that it is fed under, in order. */
  readonly inputs: Map<string, DType> = new Map();

  constructor(op: string) {
    requireInit(op);
    this.handle = checked(op, bindings.newGraph());
  }

  /** Frees the graph. It is bound, and refers to nothing else, so it can serve as a finalizer. */
  readonly free = (): void => bindings.releaseGraph(this.handle);

  input(
    name: string,
    dtype: DType,
    shape: readonly (number | null)[] | undefined,
    layout: string,
  ): void {
    checked(
      'input',
      bindings.addInput(this.handle, name, dtypeNames.indexOf(dtype), shape ?? null, layout),
    );
    this.inputs.set(name, dtype);
  }

  constant(name: string, tensor: Tensor, layout: string): void {
    checked('constant', bindings.addConstant(this.handle, name, tensor.handle, layout));
  }

  /** An empty name leaves an optional input out. `sources` are attributes to read from nodes. */
  op(
    type: string,
    inputs: readonly string[],
    outputs: readonly string[],
    attrs: Attrs,
    sources: readonly Entry[] = [],
  ): void {
    const entries = [...inputs.map((name): Entry => ['', name, 0]), ...sources];
    writeAttrs(attrs);
    checked(undefined, bindings.addOp(this.handle, type, entries, outputs));
  }

  node(name: string): GraphNode | undefined {
    return JSON.parse(checked('nodes', bindings.describeNode(this.handle, name)))[0];
  }

  nodes(): GraphNode[] {
    return JSON.parse(checked('nodes', bindings.describeNodes(this.handle)));
  }

  /** The label that the next op with this output will have. */
  nextLabel(name: string): string {
    return checked('op', bindings.nextLabel(this.handle, name));
  }

  compile(outputs: readonly string[]): Machine {
    const program = checked('compile', bindings.compileGraph(this.handle, outputs));
    return new Machine(program, this.inputs.size, outputs.length);
  }
}
