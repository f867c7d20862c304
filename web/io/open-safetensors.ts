// `openSafetensors`: reads a file's header, then fetches tensors or rows when they are asked for.
// The folder `ranges` has the transport: sources, timeouts, the request limit and the row cache.
import type { DType } from '../dtypes.js';
import { StrewError } from '../errors.js';
import type { LookupOptions, TensorLike } from '../ops/types.js';
import { keep } from '../runtime/lifetime.js';
import { badArgument, checkOptions } from '../runtime/options.js';
import { allocate, tensorFromBytes } from '../runtime/raw.js';
import { maxRank } from '../runtime/wasm.js';
import type { Tensor } from '../tensor.js';
import { allocateFile } from './bytes.js';
import { LOOKALIKE_BYTES, quote } from './format-errors.js';
import { pickRows, skippedElement } from './picked-rows.js';
import { MAX_RANGE_BYTES, RangeReader } from './ranges/reader.js';
import { RowReader } from './ranges/rows.js';
import { type FileSource, toSource } from './ranges/sources.js';
import {
  claimedDataOffset,
  LENGTH_BYTES,
  readSafetensorsHeader,
  type SafetensorsHeader,
} from './safetensors-header.js';
import {
  decodeElements,
  dtypeOf,
  type HeaderEntry,
  type Layout,
  layoutOf,
} from './safetensors-layout.js';
import { entryNamed } from './selection.js';

/** Options of `file.read`. */
export interface FileReadOptions {
  /** Aborts the call and its requests. The call then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** Options of `file.gather`. */
export interface FileGatherOptions extends FileReadOptions, LookupOptions {}

/** Options of `openSafetensors`. Its `signal` aborts only the opening, not later calls. */
export interface OpenOptions extends FileReadOptions {
  /** The size of the cache of rows that `gather` has fetched; 8 MiB by default. */
  cacheBytes?: number | undefined;
  /** How long a request may go without receiving data, in ms; 20,000 by default. */
  timeoutMs?: number | undefined;
  /** Replaces the global `fetch`, for example to add credentials. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /**
   * Promises that the file at a URL never changes. Without this, a server that sends neither `ETag`
   * nor `Last-Modified` is a `format` error, since rows of two versions could be mixed.
   */
  immutable?: boolean | undefined;
}

/** The dtype and shape that a tensor in a file will have once it is read. */
export interface StoredTensor {
  readonly dtype: DType;
  readonly shape: readonly number[];
}

/** An open safetensors file, which is read in parts. It holds nothing that needs freeing. */
export interface SafetensorsFile {
  readonly metadata: Readonly<Record<string, string>>;
  /** The tensors that can be read, by name. */
  readonly tensors: Readonly<Record<string, StoredTensor>>;
  /** Fetches a whole tensor. */
  read(name: string, options?: FileReadOptions): Promise<Tensor>;
  /** As `gather` along axis 0, but fetches only the rows that it needs and has not cached. */
  gather(name: string, ids: TensorLike, options?: FileGatherOptions): Promise<Tensor>;
}

const OP = 'openSafetensors';
const DEFAULT_CACHE_BYTES = 8 * 2 ** 20;
const DEFAULT_TIMEOUT_MS = 20_000;

/** A tensor's layout, and the range of the file's bytes that it occupies. */
interface LocatedTensor extends Layout {
  where: string;
  start: number;
  end: number;
}

/** Checks that `options` has only `signal` and the `others`, and gives the signal. */
function signalOf(op: string, options: FileReadOptions | undefined, others: string[] = []) {
  checkOptions(op, options, [...others, 'signal']);
  const signal = options?.signal;
  if (signal !== undefined && typeof signal?.throwIfAborted !== 'function') {
    throw badArgument(op, 'signal', signal, 'an AbortSignal');
  }
  signal?.throwIfAborted();
  return signal;
}

function checkAtLeast(name: string, value: unknown, least: number): void {
  if (typeof value === 'number' && value >= least) return;
  throw badArgument(OP, name, value, `a number from ${least} up`);
}

/**
 * Reads the file up to the end of its header. If the first bytes are not a plausible header length,
 * it reads enough for the error message to say what kind of file this is.
 */
async function readHead(reader: RangeReader, signal: AbortSignal | undefined): Promise<Uint8Array> {
  const length = await reader.read(OP, { start: 0, end: LENGTH_BYTES }, signal);
  if (length.length < LENGTH_BYTES) return length;
  const end = Math.max(claimedDataOffset(length) ?? LOOKALIKE_BYTES, LENGTH_BYTES + '{}'.length);
  const rest = await reader.read(OP, { start: LENGTH_BYTES, end }, signal);
  const head = allocateFile(OP, LENGTH_BYTES + rest.length, 'a header');
  head.set(length);
  head.set(rest, LENGTH_BYTES);
  return head;
}

/** Reads a whole tensor. Each part is copied into the heap as it arrives, to save memory. */
async function readWhole(
  reader: RangeReader,
  stored: LocatedTensor,
  signal: AbortSignal | undefined,
): Promise<Tensor> {
  const { where, start, end } = stored;
  const tensor = keep(allocate(where, stored.dtype, stored.shape));
  const parts = Array.from({ length: Math.ceil((end - start) / MAX_RANGE_BYTES) }, (_, i) => ({
    start: start + i * MAX_RANGE_BYTES,
    end: Math.min(start + (i + 1) * MAX_RANGE_BYTES, end),
  }));
  try {
    await reader.readEach(where, parts, signal, (part, bytes) =>
      decodeElements(stored, bytes, tensor.storage(where), part.start - start),
    );
    return tensor;
  } catch (error) {
    tensor.dispose();
    throw error;
  }
}

async function gatherRows(
  reader: RowReader,
  stored: LocatedTensor,
  ids: TensorLike,
  { bounds, fill, signal }: FileGatherOptions,
): Promise<Tensor> {
  const { where, start, end, dtype } = stored;
  const [count, ...rowShape] = stored.shape;
  if (count === undefined) throw new StrewError('shape', `${where}: it has rank 0, and so no rows`);
  const { shape: idShape, rows, positions } = pickRows(count, ids, bounds);
  const shape = [...idShape, ...rowShape];
  const filler = skippedElement(dtype, fill);
  // This trial allocation makes a result that is too large fail before any request. The real one
  // comes after the last request, since an edge worker may abandon the call while it waits, and a
  // tensor held across that wait would leak.
  allocate(where, dtype, shape).dispose();

  const width = count && (end - start) / count;
  const starts = Float64Array.from(width ? rows : [], (row) => start + row * width);
  const fetched = await reader.read(where, starts, width, signal);
  return tensorFromBytes(where, dtype, shape, (storage) => {
    storage.set(filler.subarray(0, storage.length));
    for (let done = filler.length; done < storage.length; done *= 2)
      storage.copyWithin(done, 0, done);
    for (const [i, position] of positions.entries()) {
      if (position < 0) continue;
      const row = fetched.subarray(position * width, (position + 1) * width);
      decodeElements(stored, row, storage, i * width);
    }
  });
}

const isReadable = (entry: HeaderEntry) => !!dtypeOf(entry) && entry.shape.length <= maxRank;

function fileOf(
  { entries, dataOffset, readMetadata }: SafetensorsHeader,
  reader: RangeReader,
  cacheBytes: number,
): SafetensorsFile {
  const rowReader = new RowReader(reader, cacheBytes);
  const locate = (op: string, name: string): LocatedTensor => {
    if (typeof name !== 'string') throw badArgument(op, 'name', name, 'a string');
    const entry = entryNamed(op, entries, name);
    const where = `${op}: ${quote(name)}`;
    const [start, end] = entry.data_offsets.map((offset) => dataOffset + offset);
    return { ...layoutOf(where, entry), where, start, end };
  };
  const tensors = [...entries]
    .filter(([, entry]) => isReadable(entry))
    .map(([name, entry]) => [name, { dtype: dtypeOf(entry), shape: Object.freeze(entry.shape) }]);
  return {
    metadata: readMetadata(),
    tensors: Object.fromEntries(tensors),
    async read(name, options) {
      const signal = signalOf('read', options);
      return readWhole(reader, locate('read', name), signal);
    },
    async gather(name, ids, options) {
      const signal = signalOf('gather', options, ['bounds', 'fill']);
      return gatherRows(rowReader, locate('gather', name), ids, {
        bounds: options?.bounds,
        fill: options?.fill,
        signal,
      });
    },
  };
}

/**
 * Opens a safetensors file by reading its header alone. Tensors, or rows of them, are fetched when
 * they are asked for, so the file may be larger than memory.
 *
 * @throws A `format` error, here or from a later call, if the file is damaged, cannot be fetched or
 * has changed. No tensor is left behind, and the call may be tried again.
 */
export async function openSafetensors(
  source: FileSource,
  options?: OpenOptions,
): Promise<SafetensorsFile> {
  const signal = signalOf(OP, options, ['cacheBytes', 'timeoutMs', 'fetch', 'immutable']);
  const {
    cacheBytes = DEFAULT_CACHE_BYTES,
    timeoutMs = DEFAULT_TIMEOUT_MS,
    fetch,
    immutable = false,
  } = options ?? {};
  checkAtLeast('cacheBytes', cacheBytes, 0);
  checkAtLeast('timeoutMs', timeoutMs, 1);
  if (fetch !== undefined && typeof fetch !== 'function') {
    throw badArgument(OP, 'fetch', fetch, 'a function');
  }
  if (typeof immutable !== 'boolean')
    throw badArgument(OP, 'immutable', immutable, 'true or false');
  const reader = new RangeReader(toSource(OP, source, { fetch, immutable }), timeoutMs);
  const head = await readHead(reader, signal);
  return fileOf(readSafetensorsHeader(OP, head, reader.fileLength, isReadable), reader, cacheBytes);
}
