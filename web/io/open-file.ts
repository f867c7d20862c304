// Opens a safetensors file for reading in parts: checks the options, and fetches the header.
import { badArgument, checkOptions, checkSignal } from '../runtime/options.js';
import { maxRank } from '../runtime/wasm.js';
import { allocateFile } from './bytes.js';
import { formatError, LOOKALIKE_BYTES, quote } from './format-errors.js';
import { type Range, RangeReader, type ReadCall } from './ranges/reader.js';
import { type FileSource, isBlob, toSource } from './ranges/sources.js';
import {
  claimedDataOffset,
  LENGTH_BYTES,
  readSafetensorsHeader,
  type SafetensorsHeader,
} from './safetensors-header.js';
import { dtypeOf, type HeaderEntry, type Layout, layoutOf } from './safetensors-layout.js';
import { entryNamed } from './selection.js';

/** Options of `file.read`. */
export interface FileReadOptions {
  /** Aborts the call and its requests. The call then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /**
   * The most requests that the call may make, redirects and retries included. To stay within it, the
   * call asks for wider ranges. By default it is what the file was opened with, or no limit.
   */
  maxRequests?: number | undefined;
}

/**
 * Options of `openSafetensors`. Its `signal` aborts only the opening. Its `maxRequests` is also the
 * default for later calls.
 */
export interface OpenOptions extends FileReadOptions {
  /** The size of the cache of rows that `gather` has fetched; 8 MiB by default. */
  cacheBytes?: number | undefined;
  /** How long a request may go without data, in ms, retries included; 20,000 by default. */
  timeoutMs?: number | undefined;
  /** Replaces the global `fetch`, for example to add credentials. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /**
   * Promises that the file at a URL never changes. Without this, a server that sends neither `ETag`
   * nor `Last-Modified` is a `format` error, since rows of two versions could be mixed.
   */
  immutable?: boolean | undefined;
}

/** A tensor's layout, and the range of the file's bytes that it occupies. */
export interface LocatedTensor extends Layout, Range {
  /** The prefix for error messages about it. */
  where: string;
}

export interface OpenFile {
  header: SafetensorsHeader;
  reader: RangeReader;
  cacheBytes: number;
  locate(op: string, name: string): LocatedTensor;
}

const DEFAULT_CACHE_BYTES = 8 * 2 ** 20;
const DEFAULT_TIMEOUT_MS = 20_000;

function checkAtLeast(op: string, name: string, value: unknown, least: number): void {
  if (typeof value === 'number' && value >= least) return;
  throw badArgument(op, name, value, `a number from ${least} up`);
}

/** Checks the options that every call takes. Besides those, `options` may have only `others`. */
export function callOf(
  op: string,
  options: FileReadOptions | undefined,
  others: readonly string[] = [],
): ReadCall {
  checkOptions(op, options, [...others, 'maxRequests', 'signal']);
  const { signal, maxRequests } = options ?? {};
  checkSignal(op, signal);
  if (maxRequests !== undefined) checkAtLeast(op, 'maxRequests', maxRequests, 1);
  signal?.throwIfAborted();
  return { where: op, signal, maxRequests };
}

/** Whether an entry can become a tensor. */
export const isReadable = (entry: HeaderEntry): boolean =>
  !!dtypeOf(entry) && entry.shape.length <= maxRank;

/**
 * Reads the file up to the end of its header. If the first bytes are not a plausible header length,
 * it reads enough for the error message to say what kind of file this is.
 */
async function readHead(reader: RangeReader, opening: ReadCall): Promise<Uint8Array> {
  // Each of the two reads has half of the budget.
  const call = { ...opening, maxRequests: (opening.maxRequests ?? Infinity) / 2 };
  const length = await reader.read(call, { start: 0, end: LENGTH_BYTES });
  if (length.length < LENGTH_BYTES) return length;
  const end = Math.max(claimedDataOffset(length) ?? LOOKALIKE_BYTES, LENGTH_BYTES + '{}'.length);
  const rest = await reader.read(call, { start: LENGTH_BYTES, end });
  const head = allocateFile(call.where, LENGTH_BYTES + rest.length, 'a header');
  head.set(length);
  head.set(rest, LENGTH_BYTES);
  return head;
}

/** Node's `openAsBlob` keeps only 32 bits of a file's size, so a sound file would seem truncated. */
function checkBlobSize(op: string, head: Uint8Array, size: number): void {
  const { entries, dataOffset } = readSafetensorsHeader(op, head, undefined, () => false);
  let length = dataOffset;
  for (const { data_offsets } of entries.values()) length += data_offsets[1] - data_offsets[0];
  if (length === size || length % 2 ** 32 !== size) return;
  throw formatError(
    op,
    `the file should have ${length} bytes, but the Blob has ${size}: Node's openAsBlob cannot ` +
      'read a file of 4 GiB or more. Pass a function that reads from a FileHandle instead',
  );
}

export async function openFile(
  op: string,
  source: FileSource,
  options: OpenOptions | undefined,
): Promise<OpenFile> {
  const call = callOf(op, options, ['cacheBytes', 'timeoutMs', 'fetch', 'immutable']);
  const {
    cacheBytes = DEFAULT_CACHE_BYTES,
    timeoutMs = DEFAULT_TIMEOUT_MS,
    maxRequests = Infinity,
    fetch,
    immutable = false,
  } = options ?? {};
  checkAtLeast(op, 'cacheBytes', cacheBytes, 0);
  checkAtLeast(op, 'timeoutMs', timeoutMs, 1);
  if (fetch !== undefined && typeof fetch !== 'function') {
    throw badArgument(op, 'fetch', fetch, 'a function');
  }
  if (typeof immutable !== 'boolean') {
    throw badArgument(op, 'immutable', immutable, 'true or false');
  }

  const reader = new RangeReader(toSource(op, source, { fetch, immutable }), {
    timeoutMs,
    maxRequests,
  });
  const head = await readHead(reader, call);
  let header: SafetensorsHeader;
  try {
    header = readSafetensorsHeader(op, head, reader.fileLength, isReadable);
  } catch (error) {
    if (isBlob(source)) checkBlobSize(op, head, source.size);
    throw error;
  }

  function locate(op: string, name: string): LocatedTensor {
    if (typeof name !== 'string') throw badArgument(op, 'name', name, 'a string');
    const entry = entryNamed(op, header.entries, name);
    const where = `${op}: ${quote(name)}`;
    const [start, end] = entry.data_offsets.map((offset) => header.dataOffset + offset);
    return { ...layoutOf(where, entry), where, start, end };
  }
  return { header, reader, cacheBytes, locate };
}
