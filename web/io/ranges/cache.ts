// An LRU cache in front of a RangeReader, for ranges that are asked for again and again, such as a
// table's rows. It holds only bytes that have arrived, so a Worker's invocations can share it.
import type { Range, RangeReader, ReadCall } from './reader.js';

/**
 * Roughly what a JavaScript engine spends on each entry, besides its bytes. For narrow rows that is
 * most of the memory, so the number of entries is limited too.
 */
const ENTRY_OVERHEAD_BYTES = 256;
/** The limit on the number of entries is never lower than this. */
const ENTRIES_ALWAYS_ALLOWED = 4096;

export class RangeCache {
  /** Ranges' bytes by where they start, with the least recently used first. */
  private readonly entries = new Map<number, Uint8Array>();
  private readonly mostEntries: number;
  private bytes = 0;

  constructor(
    private readonly reader: RangeReader,
    private readonly mostBytes: number,
  ) {
    this.mostEntries = Math.max(mostBytes / ENTRY_OVERHEAD_BYTES, ENTRIES_ALWAYS_ALLOWED);
  }

  /** As the reader's `readEach`, but fetches only the ranges that are not here. */
  async readEach<R extends Range>(
    call: ReadCall,
    ranges: readonly R[],
    use: (range: R, bytes: Uint8Array) => void,
  ): Promise<void> {
    const missing: R[] = [];
    for (const range of ranges) {
      const cached = this.lookUp(range);
      if (cached) use(range, cached);
      else missing.push(range);
    }
    if (missing.length === 0) return;
    const toKeep = this.lastThatFit(missing);
    try {
      await this.reader.readEach(call, missing, (range, bytes) => {
        if (toKeep.has(range)) this.insert(range.start, bytes);
        use(range, bytes);
      });
    } finally {
      this.evict();
    }
  }

  /** If the cache cannot hold all of a call's ranges, the first would only be pushed out again. */
  private lastThatFit(ranges: readonly Range[]): Set<Range> {
    const chosen = new Set<Range>();
    let room = this.mostBytes;
    for (let i = ranges.length - 1; i >= 0 && chosen.size < this.mostEntries; i--) {
      const length = ranges[i].end - ranges[i].start;
      if (length === 0 || length > room) continue;
      chosen.add(ranges[i]);
      room -= length;
    }
    return chosen;
  }

  private lookUp({ start, end }: Range): Uint8Array | undefined {
    const entry = this.entries.get(start);
    if (entry?.length !== end - start) return undefined;
    this.entries.delete(start);
    this.entries.set(start, entry);
    return entry;
  }

  private insert(start: number, bytes: Uint8Array): void {
    if (this.entries.has(start)) return;
    // They are copied, since a view would keep the whole reply in memory.
    this.entries.set(start, bytes.slice());
    this.bytes += bytes.length;
  }

  private evict(): void {
    for (const [start, entry] of this.entries) {
      if (this.bytes <= this.mostBytes && this.entries.size <= this.mostEntries) return;
      this.entries.delete(start);
      this.bytes -= entry.length;
    }
  }
}
