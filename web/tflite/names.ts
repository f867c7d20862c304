// Gives a model's tensors unique names. The file refers to tensors by number, so their names may be
// empty or repeated, but a graph refers to nodes by name.
import type { Aliases } from '../graph/aliases.js';
import { damaged } from './failure.js';
import type { Model, NamedTensors, TensorInfo } from './model.js';

/**
 * Names of inner tensors are cut to this length. A reference to a tensor takes four bytes of the
 * file, so a small file could otherwise have a very long name copied millions of times.
 */
const MOST_INNER_LENGTH = 256;

/** Hands out unique names. */
export class Names {
  readonly #taken = new Set(['']);
  #suffix = 0;

  /** Returns `wanted` if that is free, and otherwise adds `#` and a number to its start. */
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

/**
 * Renames tensors until their names are unique, and returns the signature's names as aliases. In a
 * clash, inputs and outputs keep their names first, and then the signature.
 */
export function assignNames(model: Model, names: Names): Aliases {
  const { source, tensors, operators, inputs, outputs, signature } = model;
  const outer = new Set([...inputs, ...outputs]);
  for (const tensor of outer) tensor.name = names.take(tensor.name);
  for (const [alias] of [...signature.inputs, ...signature.outputs]) names.take(alias);
  for (const tensor of tensors) {
    if (!outer.has(tensor)) tensor.name = names.take(tensor.name.slice(0, MOST_INNER_LENGTH));
  }
  // Inputs and outputs keep their long names, so each use counts against the file's budget.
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
