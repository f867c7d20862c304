// A file knows its tensors by number, and a graph by name.
import type { Aliases } from '../graph/aliases.js';
import { damaged } from './failure.js';
import type { Model, NamedTensors, TensorInfo } from './model.js';

/** An op names a tensor in four bytes, so each use of a longer name must not come free. */
const MOST_INNER_LENGTH = 256;

/** Hands out names that differ from all before. */
export class Names {
  readonly #taken = new Set(['']);
  #suffix = 0;

  /** `wanted` if it is free, and otherwise its start with `#` and a number. */
  take(wanted: string): string {
    let name = wanted;
    while (this.#taken.has(name)) name = `${wanted.slice(0, MOST_INNER_LENGTH)}#${++this.#suffix}`;
    this.#taken.add(name);
    return name;
  }
}

function aliasesOf(named: NamedTensors, tensors: readonly TensorInfo[]): Map<string, string> {
  const members = new Set(tensors);
  const own = new Set(tensors.map(({ name }) => name));
  const aliases = new Map<string, string>();
  for (const [alias, tensor] of named) {
    if (!members.has(tensor)) throw damaged(`the signature's '${alias}' is no input or output`);
    if (alias !== '' && !own.has(alias)) aliases.set(alias, tensor.name);
  }
  return aliases;
}

/** Gives each tensor a name of its own. Inputs and outputs choose first, then the signature. */
export function assignNames(model: Model, names: Names): Aliases {
  const { source, tensors, operators, inputs, outputs, signature } = model;
  const outer = new Set([...inputs, ...outputs]);
  for (const tensor of outer) tensor.name = names.take(tensor.name);
  for (const [alias] of [...signature.inputs, ...signature.outputs]) names.take(alias);
  for (const tensor of tensors) {
    if (!outer.has(tensor)) tensor.name = names.take(tensor.name.slice(0, MOST_INNER_LENGTH));
  }
  for (const uses of [outputs, ...operators.map((operator) => operator.inputs)]) {
    for (const tensor of uses) {
      if (tensor && outer.has(tensor))
        source.spend(Math.max(tensor.name.length - MOST_INNER_LENGTH, 0));
    }
  }
  return {
    inputs: aliasesOf(signature.inputs, inputs),
    outputs: aliasesOf(signature.outputs, outputs),
  };
}
