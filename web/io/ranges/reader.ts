// Reads ranges from a Source. It limits how many requests run at once, and aborts a request that
// stalls or that its caller no longer wants.
import { formatError, truncated } from '../format-errors.js';
import { MAX_IN_FLIGHT, RequestLimiter } from './request-limiter.js';
import type { Source } from './source.js';

/**
 * The largest range that one request asks for. Together with MAX_IN_FLIGHT, this bounds the memory
 * for replies. It is a multiple of every element size, so no element is split between requests.
 */
export const MAX_RANGE_BYTES = 4 * 2 ** 20;

/** `setTimeout` fires at once if it is given a longer delay than this. */
const MAX_DELAY_MS = 2 ** 31 - 1;

export interface Range {
  start: number;
  end: number;
}

/**
 * Runs `task` with a new controller, which aborts when `outer` does or when the task fails. The
 * promise rejects as soon as the controller aborts, even if the task ignores the signal.
 */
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
  private readonly limiter = new RequestLimiter();

  constructor(
    private readonly source: Source,
    private readonly timeoutMs: number,
  ) {}

  get fileLength(): number | undefined {
    return this.source.length;
  }

  /** Reads one range. The result is shorter than the range if the file ends within it. */
  async read(where: string, { start, end }: Range, signal?: AbortSignal): Promise<Uint8Array> {
    const { source, timeoutMs, limiter } = this;
    const lease = { expiresAt: 0 };
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      return await abortable(signal, async (controller) => {
        const giveUp = () => {
          const problem = `nothing came for ${timeoutMs} ms, while reading bytes ${start} to ${end}`;
          controller.abort(formatError(where, problem));
        };
        const reportProgress = () => {
          controller.signal.throwIfAborted();
          limiter.renew(lease, timeoutMs);
          clearTimeout(timer);
          timer = setTimeout(giveUp, Math.min(timeoutMs, MAX_DELAY_MS));
        };
        await limiter.acquire(lease);
        reportProgress();
        return source.read(start, end, { where, signal: controller.signal, reportProgress });
      });
    } finally {
      clearTimeout(timer);
      limiter.release(lease);
    }
  }

  /** Calls `use` with each range's bytes as they arrive. After a failure, it makes no more calls. */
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
