// Checks the names that callers give to nodes.
import { badArgument } from '../runtime/options.js';

/**
 * One named argument of an op, as `Entry` in src/graph/add_op.h. `key` is a slot or an attribute,
 * `text` is a node's name or a string value, and `numbers` is a tensor's handle or 0.
 */
export type Entry = readonly [key: string, text: string, numbers: number];

export function checkName(op: string, what: string, name: unknown): string {
  if (typeof name !== 'string' || name === '') throw badArgument(op, what, name, 'a name');
  return name;
}

/** Accepts a list of names, or one name in place of a list. */
export function listOf(op: string, what: string, names: unknown): unknown[] {
  if (typeof names === 'string') return [names];
  if (!Array.isArray(names)) throw badArgument(op, what, names, 'a name or a list of names');
  return [...names];
}
