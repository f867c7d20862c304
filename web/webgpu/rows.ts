// Gathers and scatters do not read indices directly. The indices are first checked and turned into
// one row number for each pick, and for a scatter the picks are then sorted into groups by row.
// Both results are cached on the device, so an index tensor that is used again pays for neither.
import { bindings, checked } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { storageOf } from './backing.js';
import type { Check } from './checks.js';
import type { Gpu } from './gpu.js';
import type { Job } from './job.js';
import { group } from './kernels/group.js';
import { resolved, resolving } from './kernels/resolve.js';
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
  /** The most picks that any one row has, if that is known. */
  readonly longestRow?: number | undefined;
}

/** A tensor of indices, and how they address a table. */
export interface IndexUse {
  readonly indices: Tensor;
  /** The name of the op's input, for messages. */
  readonly name: string;
  readonly addressing: Addressing;
  readonly bounds: string;
  /** Has C++ check indices that are on wasm. Gives the handle of their row numbers. */
  readonly checkOnWasm: () => number;
  /** Whether `groups()` will be called. The sort's first dispatch then checks the indices too. */
  readonly willGroup?: boolean;
}

interface CacheEntry {
  readonly numbers: Storage;
  groups: Storage | undefined;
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

type Resolved = Pick<CacheEntry, 'numbers' | 'groups' | 'check'>;

function resolveOnHost(job: Job, { checkOnWasm }: IndexUse): Resolved {
  const rows = Tensor.adopt(checked(job.op, checkOnWasm()));
  try {
    const numbers = job.scratch(4 * rows.size, rows.storage(job.op));
    return { numbers, groups: undefined, check: undefined };
  } finally {
    rows.dispose();
  }
}

function resolveOnGpu(job: Job, use: IndexUse, mask?: KernelArray): Resolved {
  const { indices, addressing, bounds, willGroup } = use;
  const picks = addressing.batches * addressing.picks;
  const numbers = job.scratch(4 * picks);
  const stored = job.stored(indices);
  const [source, check] = resolving(job, numbers, stored, indices.dims, addressing, bounds, mask);
  if (willGroup) return { numbers, groups: group(job, source, addressing), check };
  job.launch({ ...source, threads: picks, body: '_ = rowOf(i);' });
  return { numbers, groups: undefined, check };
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
    groups: () => (groups ??= group(job, resolved(numbers), addressing, isSorted)),
  };
}

/** The rows of ids that have a mask. They are not cached, since the mask may differ next time. */
function maskedRows(job: Job, use: IndexUse, mask: KernelArray): Rows {
  const { numbers, groups, check } = resolveOnGpu(job, use, mask);
  if (check) job.require(check, use.name);
  const rows = ownRows(job, numbers, use.addressing);
  return groups ? { ...rows, groups: () => groups } : rows;
}

/**
 * The rows that the indices in input `slot` address, under the plan's addressing named by
 * `through`. A bad index on wasm throws here. One on the GPU fails a check of the job's.
 */
export function rowsOf(
  call: Call,
  slot: number,
  through: 'index' | 'source' = 'index',
  willGroup = false,
): Rows {
  const { bounds = 'error' } = call.attrs;
  const indices = inputAt(call, slot);
  const name = call.op.inputs[slot] as string;
  const addressing = call.plan[through];
  const checkOnWasm = () => bindings.checkedRows(indices.handle, name, through === 'source');
  const use = { indices, name, addressing, bounds, checkOnWasm, willGroup };
  const mask = maskOf(call);
  return mask ? maskedRows(call.job, use, mask) : cachedRows(call.job, use);
}

/** As {@link rowsOf}, for a scatter that will ask for their `groups()`. */
export function groupedRowsOf(call: Call, slot: number): Rows {
  return rowsOf(call, slot, 'index', true);
}

export function cachedRows(job: Job, use: IndexUse): Rows {
  const { indices, name, addressing, bounds } = use;
  const { generation } = job.gpu.pool;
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
    const { numbers, groups, check } = (storage ? resolveOnGpu : resolveOnHost)(job, use);
    entry = {
      numbers,
      groups,
      check,
      generation,
      release() {
        numbers.release();
        this.groups?.release();
      },
    };
    if (serial() !== 0) {
      numbers.retain();
      groups?.retain();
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
        found.groups = group(job, resolved(found.numbers), addressing);
        if (cache.get(key) === found) found.groups.retain();
      }
      return job.use(found.groups);
    },
  };
}
