// A limit on the requests in flight, which all calls on one file share.
//
// An edge worker drops the code of a request that is over or cancelled, and runs no `finally`. So a
// turn lapses unless it is renewed, and each waiter has a timer of its own to notice that. The timer
// also keeps workerd from taking a request that waits on another for one that hangs.

/** As many connections as a browser opens to one host, and as a Cloudflare Worker may have. */
export const MAX_IN_FLIGHT = 6;

const CHECK_MS = 250;

export interface Turn {
  /** When it lapses, by `performance.now()`. */
  until: number;
}

export class Turns {
  private readonly held = new Set<Turn>();
  /** In order of arrival. */
  private readonly waiting = new Map<Turn, () => void>();

  /** Resolves when `turn` may start. It must be ended, whether or not it has started. */
  async wait(turn: Turn): Promise<void> {
    const admitted = new Promise<void>((resolve) => this.waiting.set(turn, resolve));
    this.admit();
    if (this.held.has(turn)) return;
    const timer = setInterval(() => this.admit(), CHECK_MS);
    await admitted;
    clearInterval(timer);
  }

  /** Holds the turn for at least `ms` from now. */
  renew(turn: Turn, ms: number): void {
    turn.until = performance.now() + ms + CHECK_MS;
    this.held.add(turn);
  }

  end(turn: Turn): void {
    this.waiting.get(turn)?.();
    this.waiting.delete(turn);
    this.held.delete(turn);
    this.admit();
  }

  private admit(): void {
    const now = performance.now();
    for (const turn of this.held) if (turn.until < now) this.held.delete(turn);
    for (const [turn, wake] of this.waiting) {
      if (this.held.size >= MAX_IN_FLIGHT) return;
      this.waiting.delete(turn);
      this.renew(turn, CHECK_MS);
      wake();
    }
  }
}
