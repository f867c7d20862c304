// When a failed request is tried again, and how long it waits first.
import { StrewError } from '../../errors.js';

export const MAX_RETRIES = 3;
const FIRST_DELAY_MS = 200;

/** The statuses by which a server says that it is busy, or that the fault is its own. */
export const TRANSIENT_STATUSES = [408, 429, 500, 502, 503, 504];

/** What a source throws when the same read may well succeed later. Callers never see one. */
export class TransientFailure {
  constructor(
    private readonly error: StrewError,
    /** How long the server asked us to wait. */
    private readonly waitMs = 0,
  ) {}

  /** The delay doubles each time. Part of it is random, so that clients do not return in step. */
  delayMs(retriesSoFar: number): number {
    const backOff = FIRST_DELAY_MS * 2 ** retriesSoFar * (0.5 + Math.random() / 2);
    return Math.max(this.waitMs, backOff);
  }

  /** The error for the caller, which also says why the read is not tried again. */
  giveUp(reason: string): StrewError {
    const { code, message, cause } = this.error;
    return new StrewError(code, `${message}; ${reason}`, cause === undefined ? {} : { cause });
  }
}

/** How long a server asks its client to wait, in ms, or 0 if it does not say. */
export function requestedWaitMs(headers: Headers): number {
  const after = headers.get('Retry-After');
  if (after === null) {
    // Hugging Face sends `RateLimit` instead: `r` requests remain for the next `t` seconds.
    return 1000 * Number(/;\s*r=0;\s*t=(\d+)/.exec(headers.get('RateLimit') ?? '')?.[1] ?? 0);
  }
  if (/^\d+(\.\d+)?$/.test(after)) return 1000 * Number(after);
  // It may also be a date. That is compared with the server's own clock, if we can see that.
  const now = Date.parse(headers.get('Date') ?? '') || Date.now();
  return Math.max(Date.parse(after) - now, 0) || 0;
}
