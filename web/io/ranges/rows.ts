// Reads rows of a table in a file. Recent rows come from an LRU cache, keyed by their offset in the
// file. The other rows are fetched, and rows that lie close together share a request.
import { allocateFile } from '../bytes.js';
import { MAX_RANGE_BYTES, type Range, type RangeReader } from './reader.js';

/** Rows at most this far apart share a request, since the gap costs less than a round trip. */
const MAX_GAP_BYTES = 8192;

/**
 * Roughly what a JavaScript engine spends on each cache entry, besides the row's bytes. For narrow
 * rows that is most of the memory, so the number of entries is limited too.
 */
const ENTRY_OVERHEAD_BYTES = 256;
/** The limit on the number of entries is never lower than this. */
const ROWS_ALWAYS_ALLOWED = 4096;

/** A range to fetch. `rows` lists the rows within it, as positions in the caller's `starts`. */
type Run = Range & { rows: number[] };

export class RowReader {
  /** In order of use, with the least recently used row first. */
  private readonly cache = new Map<number, Uint8Array>();
  private cachedBytes = 0;

  constructor(
    private readonly reader: RangeReader,
    private readonly cacheBytes: number,
  ) {}

  /** Reads `width` bytes at each of the ascending offsets `starts`, and joins them in one array. */
  async read(
    where: string,
    starts: Float64Array,
    width: number,
    signal: AbortSignal | undefined,
  ): Promise<Uint8Array> {
    const rows = allocateFile(where, starts.length * width, 'rows');
    const runs: Run[] = [];
    for (const [i, start] of starts.entries()) {
      const cached = this.lookUp(start);
      const end = start + width;
      const run = runs.at(-1);
      if (cached) {
        rows.set(cached, i * width);
      } else if (run && start - run.end <= MAX_GAP_BYTES && end - run.start <= MAX_RANGE_BYTES) {
        run.end = end;
        run.rows.push(i);
      } else {
        runs.push({ start, end, rows: [i] });
      }
    }
    await this.reader.readEach(where, runs, signal, (run, bytes) => {
      for (const i of run.rows) {
        const offset = starts[i] - run.start;
        const row = bytes.subarray(offset, offset + width);
        rows.set(row, i * width);
        this.insert(starts[i], row);
      }
      this.evict();
    });
    return rows;
  }

  private lookUp(start: number): Uint8Array | undefined {
    const row = this.cache.get(start);
    if (row && this.cache.delete(start)) this.cache.set(start, row);
    return row;
  }

  private insert(start: number, row: Uint8Array): void {
    if (row.length > this.cacheBytes || this.cache.has(start)) return;
    // The row is copied, since a view of it would keep the whole reply in memory.
    this.cache.set(start, row.slice());
    this.cachedBytes += row.length;
  }

  private evict(): void {
    const mostRows = Math.max(this.cacheBytes / ENTRY_OVERHEAD_BYTES, ROWS_ALWAYS_ALLOWED);
    for (const [start, row] of this.cache) {
      if (this.cachedBytes <= this.cacheBytes && this.cache.size <= mostRows) return;
      this.cache.delete(start);
      this.cachedBytes -= row.length;
    }
  }
}
