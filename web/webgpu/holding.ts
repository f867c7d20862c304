// A tensor's hold on GPU storage.
import type { Backend, Backing, Tensor } from '../tensor.js';
import type { Storage } from './storage.js';

/** How many tensors hold each storage. */
const holders = new WeakMap<Storage, number>();
let bytesHeld = 0;

/** Shared storage counts once. */
export function bytesInUse(): number {
  return bytesHeld;
}

function count(storage: Storage, change: number): void {
  const before = holders.get(storage) ?? 0;
  holders.set(storage, before + change);
  if (before === 0 || before + change === 0) bytesHeld += change * storage.length;
}

export class Holding implements Backing {
  constructor(
    readonly backend: Backend,
    public storage: Storage,
  ) {
    count(storage.retain(), 1);
  }

  share(): Holding {
    return new Holding(this.backend, this.storage);
  }

  release(): void {
    count(this.storage, -1);
    this.storage.release();
  }

  /** Moves this tensor, and no other, to `storage`. */
  moveTo(storage: Storage): void {
    count(storage.retain(), 1);
    this.release();
    this.storage = storage;
  }
}

export function storageOf({ backing }: Tensor): Storage | undefined {
  return backing instanceof Holding ? backing.storage : undefined;
}
