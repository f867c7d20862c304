// Buffers kept for reuse, since making one costs far more than a small kernel does.

/** Sets of `GPUBufferUsage` bits; Node has no such global. */
export const usages = { storage: 0x8c, staging: 0x09, uniform: 0x48 } as const;

/** A buffer from the pool. It may be larger than was asked for. */
export interface Block {
  readonly buffer: GPUBuffer;
  readonly size: number;
  readonly usage: number;
  /** The pool's `generation` when the buffer was made. */
  readonly generation: number;
  /**
   * True if it came back since the last submit, so that commands in the open batch may still use
   * it.
   */
  busy?: boolean;
}

const mostIdleBlocks = 256;
const idleBytesAlwaysAllowed = 2 ** 28;

export class Pool {
  /**
   * Goes up whenever the device refuses a batch. Buffers from before may be invalid, and are not
   * reused.
   */
  generation = 0;
  #idle: Block[] = [];
  #bytesInUse = 0;
  constructor(
    private readonly create: (size: number, usage: number) => GPUBuffer,
    private readonly largest: number,
  ) {}

  /**
   * Pass `isForUpload` if JavaScript will write to the buffer. Such a write is queued at once,
   * ahead of the open batch, so it must not go to a buffer that the batch still uses.
   */
  take(bytes: number, usage: number, isForUpload = false): Block {
    // Sizes are rounded up to one of eight between each power of two and the next. Requests of
    // similar size can then share buffers, and at most an eighth is wasted.
    const step = Math.max(256, 2 ** Math.floor(Math.log2(bytes) - 3));
    const size = Math.min(Math.ceil(bytes / step) * step, this.largest);
    const { generation } = this;
    const idle = this.#idle;
    const at = idle.findLastIndex(
      (block) =>
        block.size === size &&
        block.usage === usage &&
        block.generation === generation &&
        !(isForUpload && block.busy),
    );
    const block =
      at < 0
        ? { buffer: this.create(size, usage), size, usage, generation }
        : idle.splice(at, 1)[0];
    this.#bytesInUse += size;
    return block as Block;
  }

  give(block: Block): void {
    block.busy = true;
    this.#bytesInUse -= block.size;
    this.#idle.push(block);
  }

  /** Destroys the oldest idle buffers, down to the limits. Call it only when no batch is open. */
  trim(): void {
    let room = Math.max(idleBytesAlwaysAllowed, this.#bytesInUse);
    const kept: Block[] = [];
    for (const block of this.#idle.reverse()) {
      block.busy = false;
      if (
        block.size <= room &&
        block.generation === this.generation &&
        kept.length < mostIdleBlocks
      ) {
        room -= block.size;
        kept.push(block);
      } else {
        block.buffer.destroy();
      }
    }
    this.#idle = kept.reverse();
  }
}
