// `openSafetensors`: reads a file's header, then fetches tensors or rows when they are asked for.
// The folder `ranges` has the transport: sources, timeouts, retries, budgets and the row cache.
import type { DType } from '../dtypes.js';
import { StrewError } from '../errors.js';
import type { LookupOptions, TensorLike } from '../ops/types.js';
import { keep } from '../runtime/lifetime.js';
import { allocate, tensorFromBytes } from '../runtime/raw.js';
import type { Tensor } from '../tensor.js';
import { allocateFile } from './bytes.js';
import {
  callOf,
  type FileReadOptions,
  isReadable,
  type LocatedTensor,
  type OpenOptions,
  openFile,
} from './open-file.js';
import { pickRows, skippedElement } from './picked-rows.js';
import { RangeCache } from './ranges/cache.js';
import { blocksOf } from './ranges/plan.js';
import type { RangeReader, ReadCall } from './ranges/reader.js';
import type { FileSource } from './ranges/sources.js';
import { decodeElements, dtypeOf } from './safetensors-layout.js';

/** Options of `file.gather`. */
export interface FileGatherOptions extends FileReadOptions, LookupOptions {}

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

/** Reads a whole tensor. Each part is copied into the heap as it arrives, to save memory. */
async function readWhole(
  reader: RangeReader,
  stored: LocatedTensor,
  call: ReadCall,
): Promise<Tensor> {
  const { where, start } = stored;
  const tensor = keep(allocate(where, stored.dtype, stored.shape));
  try {
    await reader.readEach({ ...call, where }, blocksOf(stored), (part, bytes) =>
      decodeElements(stored, bytes, tensor.storage(where), part.start - start),
    );
    return tensor;
  } catch (error) {
    tensor.dispose();
    throw error;
  }
}

async function gatherRows(
  cache: RangeCache,
  stored: LocatedTensor,
  ids: TensorLike,
  { bounds, fill }: LookupOptions,
  call: ReadCall,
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
  const fetched = allocateFile(where, rows.length * width, 'rows');
  const ranges = Array.from(width ? rows : [], (row, i) => ({
    start: start + row * width,
    end: start + (row + 1) * width,
    offset: i * width,
  }));
  await cache.readEach({ ...call, where }, ranges, ({ offset }, row) => fetched.set(row, offset));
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
  const { header, reader, cacheBytes, locate } = await openFile('openSafetensors', source, options);
  const cache = new RangeCache(reader, cacheBytes);
  const tensors = [...header.entries]
    .filter(([, entry]) => isReadable(entry))
    .map(([name, entry]) => [name, { dtype: dtypeOf(entry), shape: Object.freeze(entry.shape) }]);
  return {
    metadata: header.readMetadata(),
    tensors: Object.fromEntries(tensors),
    async read(name, options) {
      const call = callOf('read', options);
      return readWhole(reader, locate('read', name), call);
    },
    async gather(name, ids, options) {
      const call = callOf('gather', options, ['bounds', 'fill']);
      return gatherRows(cache, locate('gather', name), ids, options ?? {}, call);
    },
  };
}
