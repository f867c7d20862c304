// The link from a tensor to its GPU storage, and the count of bytes that `memory()` reports.
import type { Backend, Backing, Tensor } from '../tensor.js';
import type { Storage } from './storage.js';

/** How many tensors hold each storage. */
const holders = new WeakMap<Storage, number>();
let bytesHeld = 0;

/** The GPU memory that tensors hold. Storage that several tensors share counts once. */
export function bytesInUse(): number {
  return bytesHeld;
}

function count(storage: Storage, change: number): void {
  const before = holders.get(storage) ?? 0;
  holders.set(storage, before + change);
  if (before === 0 || before + change === 0) bytesHeld += change * storage.length;
}

export class GpuBacking implements Backing {
  constructor(
    readonly backend: Backend,
    public storage: Storage,
  ) {
    count(storage.retain(), 1);
  }

  share(): GpuBacking {
    return new GpuBacking(this.backend, this.storage);
  }

  release(): void {
    count(this.storage, -1);
    this.storage.release();
  }

  /** Points this tensor at `storage`. Other tensors that shared its old storage keep that. */
  moveTo(storage: Storage): void {
    count(storage.retain(), 1);
    this.release();
    this.storage = storage;
  }
}

/** Undefined for a tensor that is not on the GPU. */
export function storageOf({ backing }: Tensor): Storage | undefined {
  return backing instanceof GpuBacking ? backing.storage : undefined;
}
