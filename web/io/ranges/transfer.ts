// One request for a list of blocks, with its timeout and its retries.
import { formatError } from '../format-errors.js';
import { abortable, pause, schedule } from './abort.js';
import { BlockCollector } from './block-collector.js';
import type { Budget } from './budget.js';
import { MAX_RETRIES, TransientFailure } from './retry.js';
import type { Range, Source } from './source.js';

export class Transfer {
  /** The budgets of the calls that wait for it. Any of them may pay for a retry. */
  readonly budgets = new Set<Budget>();
  /** When the timeout began, by `performance.now()`. An error reply does not restart it. */
  waitingSince = performance.now();
  /** Whether the source has begun to answer. Until then, the host may have the request queued. */
  isAnswered = false;

  private readonly canceller = new AbortController();
  private readonly start: number;
  private readonly end: number;

  constructor(
    private readonly where: string,
    private readonly source: Source,
    private readonly blocks: readonly Range[],
    private readonly timeoutMs: number,
  ) {
    this.start = blocks[0].start;
    this.end = blocks[blocks.length - 1].end;
  }

  private get timeLeftMs(): number {
    return this.waitingSince + this.timeoutMs - performance.now();
  }

  cancel(reason: unknown): void {
    this.canceller.abort(reason);
  }

  /** Gives each block's bytes, once the whole reply has proved sound. */
  async run(onProgress: () => void): Promise<Uint8Array[]> {
    const { where, timeoutMs, start, end } = this;
    let stopWatching = () => {};
    try {
      return await abortable(this.canceller.signal, (controller) => {
        const watch = () => {
          if (this.timeLeftMs > 0) {
            stopWatching = schedule(watch, this.timeLeftMs);
          } else {
            const problem = `nothing came for ${timeoutMs} ms, while reading bytes ${start} to ${end}`;
            controller.abort(formatError(where, problem));
          }
        };
        watch();
        return this.readWithRetries(controller.signal, onProgress);
      });
    } finally {
      stopWatching();
    }
  }

  /** Each try starts afresh, so all the bytes that it gives come from one reply. */
  private async readWithRetries(signal: AbortSignal, onProgress: () => void) {
    const { where, source, blocks, start, end } = this;
    for (let retries = 0; ; retries++) {
      signal.throwIfAborted();
      const collector = new BlockCollector(where, source, blocks);
      const receive = (bytes: Uint8Array) => {
        signal.throwIfAborted();
        collector.add(bytes);
        this.isAnswered = true;
        this.waitingSince = performance.now();
        onProgress();
      };
      try {
        await source.read(start, end, { where, signal, receive });
        return collector.finish();
      } catch (failure) {
        if (!(failure instanceof TransientFailure) || signal.aborted) throw failure;
        await pause(this.approveRetry(failure, retries), signal);
      }
    }
  }

  /** Pays for another try, and gives the delay before it. Throws if there is to be none. */
  private approveRetry(failure: TransientFailure, retriesSoFar: number): number {
    if (retriesSoFar === MAX_RETRIES) throw failure.giveUp(`it was tried ${MAX_RETRIES + 1} times`);
    const delayMs = failure.delayMs(retriesSoFar);
    if (delayMs >= this.timeLeftMs) {
      throw failure.giveUp(
        `the next try is due in ${Math.ceil(delayMs)} ms, which timeoutMs does not allow`,
      );
    }
    const payer = [...this.budgets].find((budget) => budget.allowsRetry);
    if (!payer) throw failure.giveUp('maxRequests does not allow another try');
    payer.spend(1);
    return delayMs;
  }
}
