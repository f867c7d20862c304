import { StrewError } from '../../errors.js';
import { MAX_RETRIES } from './retry.js';
import type { Source } from './source.js';

/** Counts one call's reads against its `maxRequests`. */
export class Budget {
  private reads = 0;

  constructor(
    private readonly source: Source,
    private readonly maxRequests: number,
  ) {}

  private get mostReads(): number {
    return Math.floor(this.maxRequests / this.source.requestsPerRead);
  }

  /** How many reads the call should plan. Up to a quarter of its budget is kept for retries. */
  readsToPlan(where: string): number {
    const { mostReads, maxRequests } = this;
    if (mostReads > 0) return mostReads - Math.min(Math.floor(mostReads / 4), MAX_RETRIES);
    throw new StrewError(
      'argument',
      `${where}: maxRequests is ${maxRequests}, but the server redirects, so each read takes 2`,
    );
  }

  spend(reads: number): void {
    this.reads += reads;
  }

  get allowsRetry(): boolean {
    return this.reads < this.mostReads;
  }
}
