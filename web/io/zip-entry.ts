import { Inflate } from 'fflate';
import { crc32 } from './crc32.js';
import { formatError, UnsupportedError } from './format-errors.js';
import type { ZipEntry } from './zip-directory.js';

const STORED = 0;
const DEFLATED = 8;
/** Deflate expands by at most 1,032 times, so one step gives at most 17 MB. */
const STEP_BYTES = 16_384;
/** A larger entry is unpacked twice, to check and to read it, rather than held in between. */
const MOST_BYTES_HELD = 2 ** 25;

export function isCompressed(entry: ZipEntry): boolean {
  return entry.method !== STORED;
}

type InflaterState = { s: { f?: number; l?: unknown } };

/**
 * Whether the last block has ended. fflate has no public way to say so, and from then on it keeps
 * all that it is given, copying the whole of it on each push.
 */
function hasEnded(inflater: Inflate): boolean {
  const { f: isLastBlock, l: openBlock } = (inflater as unknown as InflaterState).s;
  return Boolean(isLastBlock) && !openBlock;
}

/** As zlib does, this ignores what follows the last block. */
function* inflate(where: string, packed: Uint8Array): Generator<Uint8Array> {
  const ready: Uint8Array[] = [];
  const inflater = new Inflate((part) => ready.push(part));
  for (let start = 0; start < packed.length && !hasEnded(inflater); start += STEP_BYTES) {
    const end = start + STEP_BYTES;
    try {
      inflater.push(packed.subarray(start, end), end >= packed.length);
    } catch (error) {
      throw formatError(where, `the compressed data is damaged (${(error as Error).message})`);
    }
    yield* ready.splice(0);
  }
}

/** The entry's bytes, a part at a time, so that memory follows the real data and not its claims. */
function* unpack(where: string, entry: ZipEntry): Generator<Uint8Array> {
  const { packed, method, size } = entry;
  if (entry.isEncrypted) throw new UnsupportedError(where, 'the entry is encrypted');
  if (method !== STORED && method !== DEFLATED) {
    throw new UnsupportedError(
      where,
      `zip method ${method} is not supported; only stored and deflate are`,
    );
  }
  const wrongSize = (found: number | string) =>
    formatError(where, `the archive claims ${size} bytes, but the entry has ${found}`);
  let length = 0;
  for (const part of method === STORED ? [packed] : inflate(where, packed)) {
    length += part.length;
    if (length > size) throw wrongSize('more');
    yield part;
  }
  if (length < size) throw wrongSize(length);
}

/** The entry's first `length` bytes, or all of it if it is shorter. Its checksum is not tested. */
export function peekEntry(where: string, entry: ZipEntry, length: number): Uint8Array {
  const head = new Uint8Array(Math.min(length, entry.size));
  let filled = 0;
  for (const part of unpack(where, entry)) {
    head.set(part.subarray(0, length - filled), filled);
    filled += part.length;
    if (filled >= length) break;
  }
  return head.subarray(0, filled);
}

/** The whole entry in parts, checked against its size and checksum in the directory. */
export function unpackEntry(where: string, entry: ZipEntry): Iterable<Uint8Array> {
  const held: Uint8Array[] | undefined = entry.size <= MOST_BYTES_HELD ? [] : undefined;
  let checksum = 0;
  for (const part of unpack(where, entry)) {
    checksum = crc32(part, checksum);
    held?.push(part);
  }
  if (checksum !== entry.checksum) {
    throw formatError(where, 'the data is damaged: its checksum does not match');
  }
  return held ?? unpack(where, entry);
}
