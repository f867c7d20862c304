// Second names for a graph's inputs and outputs, such as those of a TFLite signature.
import { StrewError } from '../errors.js';

/** @internal The node that each name stands for. An input and an output may share a name. */
export interface Aliases {
  inputs: ReadonlyMap<string, string>;
  outputs: ReadonlyMap<string, string>;
}

/** @internal */
export const noAliases: Aliases = { inputs: new Map(), outputs: new Map() };

/** @internal Moves each feed that is under an alias to its input's own name. */
export function resolveFeeds(op: string, feeds: Map<string, unknown>, { inputs }: Aliases): void {
  for (const [alias, name] of inputs) {
    if (!feeds.has(alias)) continue;
    if (feeds.has(name))
      throw new StrewError('graph', `${op}: '${name}' is fed twice, once as '${alias}'`);
    feeds.set(name, feeds.get(alias));
    feeds.delete(alias);
  }
}

/** @internal Aliases are not enumerable, so that a loop over the results meets each once. */
export function withAliases<Results extends Record<string, unknown>>(
  results: Results,
  { outputs }: Aliases,
): Results {
  for (const [alias, name] of outputs) {
    if (Object.hasOwn(results, name) && !Object.hasOwn(results, alias))
      Object.defineProperty(results, alias, { value: results[name] });
  }
  return results;
}
