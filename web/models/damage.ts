// What makes a model file a damaged one, in any format.
import { StrewError } from '../errors.js';
import { lookalikeOf } from '../io/format-errors.js';

/** Makes a loader's `format` error. */
export type Damaged = (cause: string, options?: { cause: unknown }) => StrewError;

export function damagedAs(loader: string, format: string): Damaged {
  return (cause, options) =>
    new StrewError('format', `${loader}: the file is damaged or not ${format}: ${cause}`, options);
}

/** The error for whatever a reader threw. It says what the file is, if not the loader's `own` kind. */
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

/** A graph by the names of its values. An op's input or output that is left out is ''. */
export interface Wiring {
  sources: readonly string[];
  nodes: readonly { inputs: readonly string[]; outputs: readonly string[] }[];
  outputs: readonly string[];
}

/** Every value is defined once, and before its use. */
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
