import { allocateFile } from '../bytes.js';
import type { Range, Source } from './source.js';

/** Takes the bytes of one reply as they arrive, and keeps those that lie within `blocks`. */
export class BlockCollector {
  /** One for each block that the reply has reached. A request that is waiting takes no memory. */
  private readonly arrays: Uint8Array[] = [];
  /** The block that is being filled, or is the next to be. */
  private current = 0;
  /** Where in the file the next byte of the reply belongs. */
  private position: number;

  constructor(
    private readonly where: string,
    private readonly source: Source,
    private readonly blocks: readonly Range[],
  ) {
    this.position = blocks[0].start;
  }

  add(bytes: Uint8Array): void {
    const first = this.position;
    this.position += bytes.length;
    for (; this.current < this.blocks.length; this.current++) {
      const { start, end } = this.blocks[this.current];
      if (this.position <= start) return;
      const length = Math.min(end, this.source.length ?? end) - start;
      this.arrays[this.current] ??= allocateFile(this.where, length, 'a reply');
      const from = Math.max(start, first);
      this.arrays[this.current].set(bytes.subarray(from - first, end - first), from - start);
      if (this.position < end) return;
    }
  }

  /** Each block's bytes. They are fewer than the block's length if the file ended too soon. */
  finish(): Uint8Array[] {
    return this.blocks.map(
      ({ start }, i) => this.arrays[i]?.subarray(0, this.position - start) ?? new Uint8Array(),
    );
  }
}
