// The names that callers give to nodes, as they are checked and handed to C++.
import { badArgument } from '../runtime/options.js';

/** `Entry` in C++: a slot or an attribute, with a node's name, a text, or a tensor's handle. */
export type Entry = readonly [key: string, text: string, numbers: number];

export function checkName(op: string, what: string, name: unknown): string {
  if (typeof name !== 'string' || name === '') throw badArgument(op, what, name, 'a name');
  return name;
}

/** A list of names, where one name may stand for a list of one. */
export function listOf(op: string, what: string, names: unknown): unknown[] {
  if (typeof names === 'string') return [names];
  if (!Array.isArray(names)) throw badArgument(op, what, names, 'a name or a list of names');
  return [...names];
}
