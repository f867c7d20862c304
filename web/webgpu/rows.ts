// Gathers and scatters do not read indices directly. The indices are first checked and turned into
// one row number for each pick, and for a scatter the picks are then sorted into groups by row.
// Both results are cached on the device, so an index tensor that is used again pays for neither.
import { dtypeNames } from '../dtypes.js';
import { bindings, checked } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { storageOf } from './backing.js';
import type { Check } from './checks.js';
import type { Gpu } from './gpu.js';
import type { Describe, Job } from './job.js';
import { group } from './kernels/group.js';
import { resolve } from './kernels/resolve.js';
import { type Call, inputAt, maskOf } from './ops/call.js';
import type { Addressing } from './plan.js';
import type { Storage } from './storage.js';
import type { KernelArray } from './wgsl.js';

export interface Rows {
  /** A u32 for each pick: a valid row, or SKIPPED. */
  readonly numbers: Storage;
  readonly addressing: Addressing;
  /**
   * The picks sorted by row, as kernels/group.ts lays them out. The first call does the sorting.
   */
  groups(): Storage;
}

interface CacheEntry {
  readonly numbers: Storage;
  groups?: Storage;
  readonly check: Check | undefined;
  readonly generation: number;
  release(): void;
}

type Cache = Map<string, { release(): void }>;

/**
 * A GPU index tensor has a cache in its own storage. Wasm index tensors share one for each device.
 * Its keys start with the serial number that C++ gives to a tensor's present contents.
 */
const hostCaches = new WeakMap<Gpu, Cache>();
const mostHostEntries = 64;
const mostEntriesPerStorage = 4;

function evict(cache: Cache, key: string): void {
  cache.get(key)?.release();
  cache.delete(key);
}

function hostCacheOf(gpu: Gpu): Cache {
  const cache = hostCaches.get(gpu) ?? new Map();
  hostCaches.set(gpu, cache);
  return cache;
}

/** Evicts the entries of wasm tensors that have since been freed or changed. */
function evictStale(cache: Cache): void {
  for (const key of cache.keys()) {
    if (!bindings.isSerialAlive(Number.parseInt(key, 10))) evict(cache, key);
  }
}

function resolveOnHost(job: Job, indices: Tensor, name: string, isSource: boolean): Storage {
  const numbers = Tensor.adopt(
    checked(job.op, bindings.checkedRows(indices.handle, name, isSource)),
  );
  try {
    return job.scratch(4 * numbers.size, numbers.storage(job.op));
  } finally {
    numbers.dispose();
  }
}

function describeBadIndex(
  { dims, dtype }: Tensor,
  { coordinates, depth, firstAxis }: Addressing,
): Describe {
  return (position, low, high) => {
    const [size] = coordinates[position % depth] as [number];
    const axis = firstAxis + (position % depth);
    return bindings.describeBadIndex(
      dims,
      position,
      low,
      high,
      dtypeNames.indexOf(dtype),
      axis,
      size,
    );
  };
}

function canFail(bounds: string, { rows }: Addressing): boolean {
  return bounds === 'clamp' || bounds === 'edge' ? rows === 0 : bounds !== 'skip';
}

/** Wraps row numbers that an op has computed itself. They are not cached. */
export function ownRows(
  job: Job,
  numbers: Storage,
  addressing: Addressing,
  isSorted = false,
): Rows {
  let groups: Storage | undefined;
  return {
    numbers,
    addressing,
    groups: () => (groups ??= group(job, numbers, addressing, isSorted)),
  };
}

/** The rows of ids that have a mask. They are not cached, since the mask may differ next time. */
function maskedRowsOf(call: Call, slot: number, mask: KernelArray): Rows {
  const { job, plan, op } = call;
  const { bounds = 'error' } = call.attrs;
  const ids = inputAt(call, slot);
  const check = canFail(bounds, plan.index)
    ? job.watch('index', describeBadIndex(ids, plan.index))
    : undefined;
  const numbers = resolve(job, job.stored(ids), plan.index, bounds, check, mask);
  if (check) job.require(check, op.inputs[slot]);
  return ownRows(job, numbers, plan.index);
}

/**
 * The rows that the indices in input `slot` address, under the plan's addressing named by
 * `through`. A bad index on wasm throws here. One on the GPU fails a check of the job's.
 */
export function rowsOf(call: Call, slot: number, through: 'index' | 'source' = 'index'): Rows {
  const mask = maskOf(call);
  if (mask) return maskedRowsOf(call, slot, mask);
  const { job, plan, op } = call;
  const { bounds = 'error' } = call.attrs;
  const { generation } = job.gpu.pool;
  const indices = inputAt(call, slot);
  const name = op.inputs[slot] as string;
  const addressing = plan[through];
  const storage = storageOf(indices);
  const cache = storage?.cache ?? hostCacheOf(job.gpu);
  // Row numbers depend on neither the table's width nor its planes, so those stay out of the cache
  // key. One entry then serves every layer of a network.
  const { planes: _, width: __, ...layout } = addressing;
  // 0 means that C++ does not track these indices, so they cannot be cached. Checking them may
  // start that.
  const serial = (): number => (storage ? 1 : bindings.serialOf(indices.handle));
  const usage = JSON.stringify([layout, indices.dims, bounds]);

  let entry = cache.get(serial() + usage) as CacheEntry | undefined;
  if (entry?.generation !== generation) {
    if (storage === undefined) evictStale(cache);
    const check =
      storage && canFail(bounds, addressing)
        ? job.watch('index', describeBadIndex(indices, addressing))
        : undefined;
    const numbers = storage
      ? resolve(job, job.stored(indices), addressing, bounds, check)
      : resolveOnHost(job, indices, name, through === 'source');
    entry = {
      numbers,
      check,
      generation,
      release() {
        numbers.release();
        this.groups?.release();
      },
    };
    if (serial() !== 0) {
      numbers.retain();
      evict(cache, serial() + usage);
      if (cache.size >= (storage ? mostEntriesPerStorage : mostHostEntries)) {
        const [oldest] = cache;
        // This job may be using the oldest entry for another input, so it is freed only at the end.
        job.releaseAtEnd(oldest?.[1] as CacheEntry);
        cache.delete(oldest?.[0] as string);
      }
    }
  }
  const found = entry;
  const key = serial() + usage;
  // Inserting it again moves it to the end of the map, so the least recently used is evicted first.
  cache.delete(key);
  if (serial() !== 0) cache.set(key, found);
  if (found.check) job.require(found.check, name);
  return {
    numbers: job.use(found.numbers),
    addressing,
    groups() {
      if (found.groups === undefined) {
        found.groups = group(job, found.numbers, addressing);
        if (cache.get(key) === found) found.groups.retain();
      }
      return job.use(found.groups);
    },
  };
}
