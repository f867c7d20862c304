// The errors and checks for a damaged model file, which the ONNX and TFLite loaders share.
import { StrewError } from '../errors.js';
import { lookalikeOf } from '../io/format-errors.js';

/** Makes the `format` error with which a loader reports a damaged file. */
export type Damaged = (cause: string, options?: { cause: unknown }) => StrewError;

export function damagedAs(loader: string, format: string): Damaged {
  return (cause, options) =>
    new StrewError('format', `${loader}: the file is damaged or not ${format}: ${cause}`, options);
}

/**
 * Turns whatever a parser threw into a `format` error. If the bytes look like some other kind of
 * file than the loader's `own`, such as an HTML error page, the error says so instead.
 */
export function unreadable(
  damaged: Damaged,
  bytes: Uint8Array,
  own: string,
  cause: unknown,
): StrewError {
  const lookalike = lookalikeOf(bytes);
  if (lookalike && lookalike !== own) return damaged(`it is ${lookalike}`, { cause });
  return cause instanceof StrewError ? cause : damaged((cause as Error).message, { cause });
}

/**
 * How a model's nodes are connected, by the names of their values. `sources` are the inputs and
 * constants. An optional input or output that is left out has the name ''.
 */
export interface Wiring {
  sources: readonly string[];
  nodes: readonly { inputs: readonly string[]; outputs: readonly string[] }[];
  outputs: readonly string[];
}

/** Fails unless every value is defined exactly once, and before it is used. */
export function checkWiring(damaged: Damaged, { sources, nodes, outputs }: Wiring): void {
  const defined = new Set<string>();
  const define = (name: string): void => {
    if (name === '' || defined.has(name))
      throw damaged(`the name '${name}' is empty or defined twice`);
    defined.add(name);
  };
  const use = (name: string): void => {
    if (!defined.has(name)) throw damaged(`'${name}' is used before it is defined`);
  };
  for (const name of sources) define(name);
  for (const node of nodes) {
    for (const name of node.inputs) if (name !== '') use(name);
    for (const name of node.outputs) if (name !== '') define(name);
  }
  for (const name of outputs) use(name);
}
