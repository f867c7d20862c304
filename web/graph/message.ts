// How names, and other things of no fixed size, cross between JavaScript and graphs.
import { badArgument } from '../runtime/options.js';
import { bindings, failure, heap, outputHandle, readText } from '../runtime/wasm.js';
import type { Tensor } from '../tensor.js';

/** `Entry` in C++: a slot or an attribute, with a node's name, a text, or numbers. */
export type Entry = readonly [key: string, text: string, numbers?: Tensor];

/** C++ keeps text in its JSON spelling, which has no line breaks and can go straight into a reply. */
function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** Throws for a failed call. C++ names the op that failed, so `op` is for calls that have none. */
export function check(status: number, op?: string): void {
  if (status !== 0) throw failure(status, op);
}

/** Leaves lists of entries for the next call to read. */
export function send(...lists: (readonly Entry[])[]): void {
  let text = '';
  for (const list of lists) {
    for (const [key, value, numbers] of list) {
      text += `${numbers?.handle ?? 0}\n${escaped(key)}\n${escaped(value)}\n`;
    }
    text += ';';
  }
  const bytes = new TextEncoder().encode(text);
  check(bindings.openMessage(bytes.length), 'Graph');
  new Uint8Array(heap(), outputHandle()).set(bytes);
}

export function replyText(status: number, op?: string): string {
  check(status, op);
  return readText(bindings.replyAddress());
}

export function reply<T>(status: number, op?: string): T {
  return JSON.parse(replyText(status, op));
}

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
