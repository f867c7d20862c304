// Aliases are second names for a graph's inputs and outputs, such as those of a TFLite signature.
import { StrewError } from '../errors.js';

/** @internal The node name behind each alias. An input and an output may have the same alias. */
export interface Aliases {
  inputs: ReadonlyMap<string, string>;
  outputs: ReadonlyMap<string, string>;
}

/** @internal */
export const noAliases: Aliases = { inputs: new Map(), outputs: new Map() };

/** @internal Renames each feed that was passed under an alias to its input's own name. */
export function resolveFeeds(op: string, feeds: Map<string, unknown>, { inputs }: Aliases): void {
  for (const [alias, name] of inputs) {
    if (!feeds.has(alias)) continue;
    if (feeds.has(name))
      throw new StrewError('graph', `${op}: '${name}' is fed twice, once as '${alias}'`);
    feeds.set(name, feeds.get(alias));
    feeds.delete(alias);
  }
}

/**
 * @internal Adds the outputs' aliases to `results`. They are not enumerable, so a loop over the
 * results sees each tensor once.
 */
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
