// A thin wrapper of the C++ graph. It does not check its arguments: `Graph` and the loaders do.
import { type DType, dtypeNames } from '../dtypes.js';
import { writeAttrs } from '../runtime/attr-memory.js';
import type { Attrs } from '../runtime/schema.js';
import { bindings, checked, requireInit } from '../runtime/wasm.js';
import type { Tensor } from '../tensor.js';
import { Executable } from './executable.js';
import type { Entry } from './names.js';

/** What a graph knows of one of its nodes. */
export interface GraphNode {
  name: string;
  /** A `'variable'` is the result of an op. */
  kind: 'input' | 'constant' | 'variable';
  /**
   * A size that is known only at run time is `null`. The whole shape is `null` if the rank is too.
   */
  shape: (number | null)[] | null;
  dtype: DType;
  /** A label, which results inherit. It does not change how elements are stored. */
  layout: string;
  /** For a variable: the op that makes it. */
  op?: string;
  /** For a variable: that op's unique label, which errors and `explain()` show. */
  label?: string;
  /** For a variable: the current names of the nodes that it is computed from. */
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

  /** Frees the graph. It is an arrow function, so that it can be passed as a finalizer. */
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

  /**
   * Adds an op. An empty name in `inputs` omits an optional input. `sources` lists the attributes
   * whose values each run reads from a node.
   */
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

  compile(outputs: readonly string[]): Executable {
    const program = checked('compile', bindings.compileGraph(this.handle, outputs));
    return new Executable(program, this.inputs.size, outputs.length);
  }
}
