// Buffers kept for reuse, since making one costs far more than a small kernel does.

/** Sets of `GPUBufferUsage` bits; Node has no such global. */
export const usages = { storage: 0x8c, staging: 0x09, uniform: 0x48 } as const;

export interface Block {
  readonly buffer: GPUBuffer;
  readonly size: number;
  readonly usage: number;
  readonly era: number;
  /** Commands that are not yet submitted may use it. */
  busy?: boolean;
}

const mostIdleBlocks = 256;
const idleBytesAlwaysAllowed = 2 ** 28;

export class Pool {
  /** Counts the device's failures. Whatever was made in an earlier era may be invalid. */
  era = 0;
  #idle: Block[] = [];
  #bytesLent = 0;
  readonly #create: (size: number, usage: number) => GPUBuffer;
  readonly #largest: number;

  constructor(create: (size: number, usage: number) => GPUBuffer, largest: number) {
    this.#create = create;
    this.#largest = largest;
  }

  /** A write from the host overtakes the commands not yet submitted, so it needs a `quiet` block. */
  take(bytes: number, usage: number, quiet = false): Block {
    // Eight sizes to each doubling: near misses share a buffer, and at most an eighth is wasted.
    const step = Math.max(256, 2 ** Math.floor(Math.log2(bytes) - 3));
    const size = Math.min(Math.ceil(bytes / step) * step, this.#largest);
    const { era } = this;
    const idle = this.#idle;
    const at = idle.findLastIndex(
      (block) =>
        block.size === size && block.usage === usage && block.era === era && !(quiet && block.busy),
    );
    const block =
      at < 0 ? { buffer: this.#create(size, usage), size, usage, era } : idle.splice(at, 1)[0];
    this.#bytesLent += size;
    return block as Block;
  }

  give(block: Block): void {
    block.busy = true;
    this.#bytesLent -= block.size;
    this.#idle.push(block);
  }

  /** Destroys the surplus, oldest first. Every command must have been submitted. */
  trim(): void {
    let room = Math.max(idleBytesAlwaysAllowed, this.#bytesLent);
    const kept: Block[] = [];
    for (const block of this.#idle.reverse()) {
      block.busy = false;
      if (block.size <= room && block.era === this.era && kept.length < mostIdleBlocks) {
        room -= block.size;
        kept.push(block);
      } else {
        block.buffer.destroy();
      }
    }
    this.#idle = kept.reverse();
  }
}
