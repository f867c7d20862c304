// An index tensor's row numbers and their grouping, kept on the device while the tensor lasts.
import { dtypeNames } from '../dtypes.js';
import { tensorBytes } from '../runtime/raw.js';
import { bindings, checked } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import type { Check } from './checks.js';
import type { Gpu } from './gpu.js';
import { storageOf } from './holding.js';
import type { Describe, Job } from './job.js';
import { group } from './kernels/group.js';
import { resolve } from './kernels/resolve.js';
import { type Call, inputAt } from './ops/call.js';
import type { Addressing } from './plan.js';
import type { Storage } from './storage.js';

export interface Rows {
  /** One for each pick: valid, or SKIPPED. */
  readonly numbers: Storage;
  readonly addressing: Addressing;
  /** Sorts on first use. */
  groups(): Storage;
}

interface CacheEntry {
  readonly numbers: Storage;
  groups?: Storage;
  readonly check: Check | undefined;
  readonly era: number;
  release(): void;
}

type Cache = Map<string, { release(): void }>;

/** What is kept for all wasm tensors, under keys that start with the serial of the tensor's contents. */
const hostCaches = new WeakMap<Gpu, Cache>();
const mostHostEntries = 64;
const mostEntriesPerStorage = 4;

function forget(cache: Cache, key: string): void {
  cache.get(key)?.release();
  cache.delete(key);
}

function hostCacheOf(gpu: Gpu): Cache {
  const cache = hostCaches.get(gpu) ?? new Map();
  hostCaches.set(gpu, cache);
  return cache;
}

/** Frees what was kept for wasm tensors that have since been freed or changed. */
function sweep(cache: Cache): void {
  for (const key of cache.keys()) {
    if (!bindings.isSerialAlive(Number.parseInt(key, 10))) forget(cache, key);
  }
}

function resolveOnHost(job: Job, indices: Tensor, name: string, isSource: boolean): Storage {
  const numbers = Tensor.adopt(
    checked(job.op, bindings.checkedRows(indices.handle, name, isSource)),
  );
  try {
    return job.scratch(4 * numbers.size, tensorBytes(job.op, numbers));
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

/** Row numbers that the job has worked out for itself. */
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

/** The rows that input `slot` addresses. A bad index on the host throws here. */
export function rowsOf(call: Call, slot: number, through: 'index' | 'source' = 'index'): Rows {
  const { job, plan, op } = call;
  const { bounds = 'error' } = call.attrs;
  const { era } = job.gpu.pool;
  const indices = inputAt(call, slot);
  const name = op.inputs[slot] as string;
  const addressing = plan[through];
  const storage = storageOf(indices);
  const cache = storage?.cache ?? hostCacheOf(job.gpu);
  // Neither the width nor the planes of the table matter, so one entry serves every layer.
  const { planes: _, width: __, ...layout } = addressing;
  const serial = (): number => (storage ? 1 : bindings.serialOf(indices.handle));
  const use = JSON.stringify([layout, indices.dims, bounds]);

  let entry = cache.get(serial() + use) as CacheEntry | undefined;
  if (entry?.era !== era) {
    if (storage === undefined) sweep(cache);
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
      era,
      release() {
        numbers.release();
        this.groups?.release();
      },
    };
    if (serial() !== 0) {
      numbers.retain();
      forget(cache, serial() + use);
      if (cache.size >= (storage ? mostEntriesPerStorage : mostHostEntries)) {
        const [oldest] = cache;
        // This job may still need it.
        job.releaseAtEnd(oldest?.[1] as CacheEntry);
        cache.delete(oldest?.[0] as string);
      }
    }
  }
  const found = entry;
  const key = serial() + use;
  // Puts it last, so that the least recently used goes first.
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
