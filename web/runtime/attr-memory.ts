// Writes an op's attributes into wasm memory for C++ to read, and reads back those that C++ has
// written. The layout is that of `Attrs` in src/ops/attrs.h: a bit set of the attributes that are
// present, a double for each scalar, and a length with 64-bit entries for each list.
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
  // Each entry is an int64, written as its low word and then its high word.
  for (const value of list) {
    heap[at++] = value;
    heap[at++] = Math.floor(value / 2 ** 32);
  }
}

/**
 * Writes `attrs` into the exchange block. This runs no user code, such as a getter, so no other
 * library call can overwrite the block before C++ reads it.
 */
export function writeAttrs(attrs: Attrs): void {
  const heap = words();
  const presentBits = (exchange + exchangeLayout.given) >>> 2;
  heap[presentBits] = heap[presentBits + 1] = 0;
  for (const name in attrs) {
    const value = attrs[name as keyof Attrs];
    const schema = attrSchemas[name];
    if (value === undefined || schema === undefined) continue;
    (heap[presentBits + (schema.bit >>> 5)] as number) |= 1 << schema.bit;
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

/**
 * Reads the C++ `Attrs` at `address`. The schema's offsets are those of the copy in the exchange
 * block.
 */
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
