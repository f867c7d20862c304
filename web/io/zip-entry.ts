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

/** The entry's bytes, a part at a time, so that memory follows the real data and not its claims. */
function* unpack(where: string, entry: ZipEntry): Generator<Uint8Array> {
  const { packed, method } = entry;
  if (entry.isEncrypted) throw new UnsupportedError(where, 'the entry is encrypted');
  if (method === STORED) {
    yield packed;
    return;
  }
  if (method !== DEFLATED) {
    throw new UnsupportedError(
      where,
      `zip method ${method} is not supported; only stored and deflate are`,
    );
  }
  const ready: Uint8Array[] = [];
  const inflater = new Inflate((part) => ready.push(part));
  for (let start = 0; start < packed.length; start += STEP_BYTES) {
    const end = start + STEP_BYTES;
    try {
      inflater.push(packed.subarray(start, end), end >= packed.length);
    } catch (error) {
      throw formatError(where, `the compressed data is damaged (${(error as Error).message})`);
    }
    yield* ready.splice(0);
  }
}

/** The entry's first `length` bytes, or all of it if it is shorter. Unchecked. */
export function peekEntry(where: string, entry: ZipEntry, length: number): Uint8Array {
  const head = new Uint8Array(length);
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
  let length = 0;
  let checksum = 0;
  for (const part of unpack(where, entry)) {
    length += part.length;
    if (length > entry.size) break;
    checksum = crc32(part, checksum);
    held?.push(part);
  }
  if (length !== entry.size) {
    const found = length > entry.size ? 'more' : length;
    throw formatError(where, `the archive claims ${entry.size} bytes, but the entry has ${found}`);
  }
  if (checksum !== entry.checksum) {
    throw formatError(where, 'the data is damaged: its checksum does not match');
  }
  return held ?? unpack(where, entry);
}
