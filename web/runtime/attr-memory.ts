// Attributes as they lie in wasm memory, where C++ reads and leaves them.
import { dimsLayout, exchangeLayout } from '../generated/boundary.js';
import { type Attrs, attrSchemas } from './schema.js';
import { doubles, exchange, wordAt, words } from './wasm.js';

function writeList(address: number, list: readonly number[], asDoubles: boolean): void {
  const heap = words();
  heap[(address + dimsLayout.rank) >>> 2] = list.length;
  let at = (address + dimsLayout.values) >>> 2;
  if (asDoubles) {
    doubles().set(list, at >>> 1);
    return;
  }
  for (const value of list) {
    heap[at++] = value;
    heap[at++] = Math.floor(value / 2 ** 32);
  }
}

/** Puts `attrs` in the exchange block. It runs none of the caller's code, so no call can cut in. */
export function writeAttrs(attrs: Attrs): void {
  const heap = words();
  const given = (exchange + exchangeLayout.given) >>> 2;
  heap[given] = heap[given + 1] = 0;
  for (const name in attrs) {
    const value = attrs[name as keyof Attrs];
    const schema = attrSchemas[name];
    if (value === undefined || schema === undefined) continue;
    (heap[given + (schema.bit >>> 5)] as number) |= 1 << schema.bit;
    const address = exchange + schema.offset;
    if (typeof value === 'object') writeList(address, value as number[], schema.kind === 'ranges');
    else
      doubles()[address >>> 3] =
        typeof value === 'string' ? schema.choices.indexOf(value) : Number(value);
  }
}

function readList(address: number, asDoubles: boolean): number[] {
  return Array.from({ length: wordAt(address + dimsLayout.rank) }, (_, k) => {
    const at = address + dimsLayout.values + 8 * k;
    return asDoubles ? (doubles()[at / 8] as number) : wordAt(at) + (wordAt(at + 4) | 0) * 2 ** 32;
  });
}

/** The C++ attributes at `address`, which are laid out like those in the exchange block. */
export function readAttrs(address: number): Attrs {
  const attrs: Record<string, unknown> = {};
  for (const [name, { kind, bit, offset, choices }] of Object.entries(attrSchemas)) {
    if ((wordAt(address + 4 * (bit >>> 5)) & (1 << bit)) === 0) continue;
    const at = address + offset - exchangeLayout.given;
    const value = doubles()[at / 8] as number;
    if (choices.length > 0) attrs[name] = choices[value];
    else if (kind === 'boolean') attrs[name] = value !== 0;
    else if (kind === 'integer' || kind === 'number') attrs[name] = value;
    else attrs[name] = readList(at, kind === 'ranges');
  }
  return attrs;
}
