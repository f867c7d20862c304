// Requests to a source: a few at a time, and given up when they stall or are no longer wanted.
import { formatError, truncated } from '../format-errors.js';
import type { Source } from './source.js';
import { MAX_IN_FLIGHT, Turns } from './turns.js';

/** With the limit on requests, this bounds the bytes in transit. A multiple of every element's size. */
export const MAX_RANGE_BYTES = 4 * 2 ** 20;

/** Timers take no longer delay. */
const MAX_DELAY_MS = 2 ** 31 - 1;

export interface Range {
  start: number;
  end: number;
}

/** Runs `task` with a controller that follows `outer`. Rejects as soon as that aborts. */
async function abortable<T>(
  outer: AbortSignal | undefined,
  task: (controller: AbortController) => Promise<T>,
): Promise<T> {
  outer?.throwIfAborted();
  const controller = new AbortController();
  const { signal } = controller;
  const follow = () => controller.abort(outer?.reason);
  outer?.addEventListener('abort', follow);
  try {
    return await new Promise<T>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      task(controller).then(resolve, reject);
    });
  } catch (error) {
    controller.abort(error);
    throw error;
  } finally {
    outer?.removeEventListener('abort', follow);
  }
}

export class RangeReader {
  private readonly turns = new Turns();

  constructor(
    private readonly source: Source,
    private readonly timeoutMs: number,
  ) {}

  get fileLength(): number | undefined {
    return this.source.length;
  }

  /** The bytes of one range; fewer where the file ends. */
  async read(where: string, { start, end }: Range, signal?: AbortSignal): Promise<Uint8Array> {
    const { source, timeoutMs, turns } = this;
    const turn = { until: 0 };
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      return await abortable(signal, async (controller) => {
        const giveUp = () => {
          const problem = `nothing came for ${timeoutMs} ms, while reading bytes ${start} to ${end}`;
          controller.abort(formatError(where, problem));
        };
        const progressed = () => {
          controller.signal.throwIfAborted();
          turns.renew(turn, timeoutMs);
          clearTimeout(timer);
          timer = setTimeout(giveUp, Math.min(timeoutMs, MAX_DELAY_MS));
        };
        await turns.wait(turn);
        progressed();
        return source.read(start, end, { where, signal: controller.signal, progressed });
      });
    } finally {
      clearTimeout(timer);
      turns.end(turn);
    }
  }

  /** Gives `use` the bytes of each range, in any order. It is not called again after a failure. */
  readEach<R extends Range>(
    where: string,
    ranges: readonly R[],
    signal: AbortSignal | undefined,
    use: (range: R, bytes: Uint8Array) => void,
  ): Promise<unknown> {
    return abortable(signal, ({ signal: shared }) => {
      const queue = ranges.values();
      const work = async () => {
        for (const range of queue) {
          const bytes = await this.read(where, range, shared);
          shared.throwIfAborted();
          const length = range.end - range.start;
          if (bytes.length < length) {
            throw truncated(where, `the part at ${range.start}`, length, bytes.length);
          }
          use(range, bytes);
        }
      };
      return Promise.all(Array.from({ length: Math.min(ranges.length, MAX_IN_FLIGHT) }, work));
    });
  }
}
