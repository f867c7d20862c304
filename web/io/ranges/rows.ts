// Reads rows of a table in a file. Recent rows come from an LRU cache, keyed by their offset in the
// file, and the others are fetched.
import { allocateFile } from '../bytes.js';
import type { Range, RangeReader, ReadCall } from './reader.js';

/**
 * Roughly what a JavaScript engine spends on each cache entry, besides the row's bytes. For narrow
 * rows that is most of the memory, so the number of entries is limited too.
 */
const ENTRY_OVERHEAD_BYTES = 256;
/** The limit on the number of entries is never lower than this. */
const ROWS_ALWAYS_ALLOWED = 4096;

export class RowReader {
  /** In order of use, with the least recently used row first. */
  private readonly cache = new Map<number, Uint8Array>();
  private cachedBytes = 0;

  constructor(
    private readonly reader: RangeReader,
    private readonly cacheBytes: number,
  ) {}

  private get mostRows(): number {
    return Math.max(this.cacheBytes / ENTRY_OVERHEAD_BYTES, ROWS_ALWAYS_ALLOWED);
  }

  /** Reads `width` bytes at each of the offsets `starts`, and joins them in one array. */
  async read(call: ReadCall, starts: Float64Array, width: number): Promise<Uint8Array> {
    const rows = allocateFile(call.where, starts.length * width, 'rows');
    const missing: (Range & { offset: number })[] = [];
    for (const [i, start] of starts.entries()) {
      const cached = this.lookUp(start);
      if (cached) rows.set(cached, i * width);
      else missing.push({ start, end: start + width, offset: i * width });
    }
    if (missing.length === 0) return rows;
    await this.reader.readEach(call, missing, ({ offset }, bytes) => rows.set(bytes, offset));

    // If the cache cannot hold them all, the first would only be pushed out by the last.
    const room = Math.floor(Math.min(this.cacheBytes / width, this.mostRows));
    for (const { start, offset } of missing.slice(Math.max(missing.length - room, 0))) {
      this.insert(start, rows.subarray(offset, offset + width));
    }
    this.evict();
    return rows;
  }

  private lookUp(start: number): Uint8Array | undefined {
    const row = this.cache.get(start);
    if (row && this.cache.delete(start)) this.cache.set(start, row);
    return row;
  }

  private insert(start: number, row: Uint8Array): void {
    if (this.cache.has(start)) return;
    // The row is copied, since a view of it would keep all the call's rows in memory.
    this.cache.set(start, row.slice());
    this.cachedBytes += row.length;
  }

  private evict(): void {
    for (const [start, row] of this.cache) {
      if (this.cachedBytes <= this.cacheBytes && this.cache.size <= this.mostRows) return;
      this.cache.delete(start);
      this.cachedBytes -= row.length;
    }
  }
}
