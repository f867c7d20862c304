// The JavaScript face of a C++ op: how it reads its arguments, and its gradient.
import { Tensor } from '../tensor.js';
import { type Attrs, noAttrs, toAttrs } from './attrs.js';
import type { Inputs } from './backend.js';
import { type Role, withArguments } from './convert.js';
import { dispatch } from './dispatch.js';
import { type OpSchema, opSchemas } from './schema.js';
import { type GradientRule, record, tapes } from './tape.js';
import { requireInit } from './wasm.js';

/** Every op that has a JavaScript face, by name. */
export const opsByName: Map<string, Op> = new Map();

export class Op {
  private found: OpSchema | undefined;

  /**
   * @param roles how each input is read if it is not a tensor
   * @param gradient absent where the result is not a float, or is constant between jumps
   * @param tensorOptions the options that are the op's last, optional inputs
   */
  constructor(
    readonly name: string,
    readonly roles: readonly Role[],
    readonly gradient?: GradientRule,
    readonly tensorOptions: readonly string[] = [],
  ) {
    opsByName.set(name, this);
  }

  get schema(): OpSchema {
    if (this.found === undefined) {
      requireInit(this.name);
      this.found = opSchemas.get(this.name) as OpSchema;
    }
    return this.found;
  }

  /** A call with a user's arguments; `named` holds the positional ones that are not tensors. */
  call(values: readonly unknown[], options?: unknown, named?: Record<string, unknown>): Tensor {
    return this.callForAll(values, options, named)[0] as Tensor;
  }

  callForAll(
    values: readonly unknown[],
    options?: unknown,
    named?: Record<string, unknown>,
  ): Tensor[] {
    const attrs = toAttrs(this.schema, options, named, this.tensorOptions);
    if (this.tensorOptions.length === 0 || options === undefined) {
      return this.applyForAll(values, attrs, values.length);
    }
    const optional = this.tensorOptions.map((name) => (options as Record<string, unknown>)[name]);
    return this.applyForAll([...values, ...optional], attrs, values.length);
  }

  /** A call from within the library, whose attributes need no check. */
  apply(values: readonly unknown[], attrs: Attrs = noAttrs): Tensor {
    return this.applyForAll(values, attrs)[0] as Tensor;
  }

  applyForAll(values: readonly unknown[], attrs: Attrs, firstOptional = 0): Tensor[] {
    for (let slot = 0; slot < values.length; slot++) {
      if (values[slot] instanceof Tensor) continue;
      return withArguments(
        this.name,
        this.schema.inputNames,
        this.roles,
        values,
        firstOptional,
        (inputs) => this.run(inputs, attrs),
      );
    }
    return this.run(values as Inputs, attrs);
  }

  private run(inputs: Inputs, attrs: Attrs): Tensor[] {
    const outputs = dispatch(this.schema, inputs, attrs);
    if (tapes.length > 0 && this.gradient !== undefined) {
      record(this.name, this.gradient, inputs, attrs, outputs);
    }
    return outputs;
  }
}
