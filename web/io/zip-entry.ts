// Unpacks one entry of a zip archive in small parts. The sizes in the archive's directory may be
// false, so no memory is allocated on their word.
import { Inflate } from 'fflate';
import { crc32 } from './crc32.js';
import { formatError, UnsupportedError } from './format-errors.js';
import type { ZipEntry } from './zip-directory.js';

const STORED = 0;
const DEFLATED = 8;
/** Input is inflated this much at a time. Deflate expands at most 1,032 times, so to 17 MB. */
const STEP_BYTES = 16_384;
/** After this much input with no output, the stream is taken to have ended. See `inflate`. */
const MOST_SILENT_BYTES = 2 ** 21;
/** A larger entry is unpacked twice, once to check it and once to read it, to save memory. */
const MOST_BYTES_HELD = 2 ** 25;

export function isCompressed(entry: ZipEntry): boolean {
  return entry.method !== STORED;
}

/**
 * Inflates an entry and, as zlib does, ignores any bytes after the last block.
 *
 * fflate does not report that the last block has ended. It keeps all later input, and copies the
 * whole of it on each push, which would take quadratic time. The only sign is that its output
 * stops. So a step with no output ends the stream once the claimed size is reached. Before that,
 * the stream may only be waiting for the rest of a block: the steps then grow, which keeps the
 * copying linear, until the silence is far longer than any compressor would cause.
 */
function* inflate(where: string, { packed, size }: ZipEntry): Generator<Uint8Array> {
  const ready: Uint8Array[] = [];
  const inflater = new Inflate((part) => ready.push(part));
  let [start, outputBytes, silentBytes] = [0, 0, 0];
  while (start < packed.length && silentBytes <= (outputBytes < size ? MOST_SILENT_BYTES : 0)) {
    const end = start + Math.max(STEP_BYTES, silentBytes >> 2);
    try {
      inflater.push(packed.subarray(start, end), end >= packed.length);
    } catch (error) {
      throw formatError(where, `the compressed data is damaged (${(error as Error).message})`);
    }
    const added = ready.reduce((sum, part) => sum + part.length, 0);
    outputBytes += added;
    silentBytes = added > 0 ? 0 : silentBytes + end - start;
    start = end;
    yield* ready.splice(0);
  }
}

/** Gives the entry's bytes a part at a time, and fails if their total is not the claimed size. */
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
  for (const part of method === STORED ? [packed] : inflate(where, entry)) {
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

/** The whole entry in parts. Its size and checksum are checked before any part is given. */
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
