// Rows of a file, each known by where it starts: recent ones from memory, the rest in few requests.
import { allocateFile } from '../bytes.js';
import { MAX_RANGE_BYTES, type Range, type RangeReader } from './reader.js';

/** Rows this near share a request: the bytes between them cost less than another round trip. */
const MAX_GAP_BYTES = 8192;

/** About what the engine spends on a cached row, which is why narrow rows are limited by count. */
const RECORD_BYTES = 256;
const ROWS_ALWAYS_ALLOWED = 4096;

/** A range, and the positions in the caller's list of the rows that it holds. */
type Run = Range & { rows: number[] };

export class RowReader {
  /** The least recently used first. */
  private readonly cache = new Map<number, Uint8Array>();
  private cachedBytes = 0;

  constructor(
    private readonly reader: RangeReader,
    private readonly cacheBytes: number,
  ) {}

  /** The rows of `width` bytes at `starts`, which ascend, end to end. */
  async read(
    where: string,
    starts: Float64Array,
    width: number,
    signal: AbortSignal | undefined,
  ): Promise<Uint8Array> {
    const rows = allocateFile(where, starts.length * width, 'rows');
    const runs: Run[] = [];
    for (const [i, start] of starts.entries()) {
      const cached = this.recall(start);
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
        this.remember(starts[i], row);
      }
      this.trim();
    });
    return rows;
  }

  private recall(start: number): Uint8Array | undefined {
    const row = this.cache.get(start);
    if (row && this.cache.delete(start)) this.cache.set(start, row);
    return row;
  }

  private remember(start: number, row: Uint8Array): void {
    if (row.length > this.cacheBytes || this.cache.has(start)) return;
    // A view would keep the whole reply alive.
    this.cache.set(start, row.slice());
    this.cachedBytes += row.length;
  }

  private trim(): void {
    const mostRows = Math.max(this.cacheBytes / RECORD_BYTES, ROWS_ALWAYS_ALLOWED);
    for (const [start, row] of this.cache) {
      if (this.cachedBytes <= this.cacheBytes && this.cache.size <= mostRows) return;
      this.cache.delete(start);
      this.cachedBytes -= row.length;
    }
  }
}
