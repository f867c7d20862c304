// Limits how many requests for one file are in flight, across all calls on that file.
//
// An ordinary semaphore would jam in an edge worker. When an incoming request finishes or is
// cancelled, the runtime abandons its pending code without running `finally`, so a slot could stay
// taken for ever. Each slot is therefore a lease, which expires unless its holder renews it.
//
// Every waiter polls for expired leases with a timer of its own. That timer has a second use:
// without one, workerd would decide that a request which waits for another request has hung.

/** As many connections as a browser opens to one host, and as a Cloudflare Worker may have. */
export const MAX_IN_FLIGHT = 6;

/** How often waiters look for expired leases. A lease also gets this much extra time. */
const CHECK_MS = 250;

export interface Lease {
  /** A time on the clock of `performance.now()`. */
  expiresAt: number;
}

export class RequestLimiter {
  private readonly held = new Set<Lease>();
  /** The leases that wait for a slot, oldest first, each with the function that wakes its owner. */
  private readonly waiting = new Map<Lease, () => void>();

  /** Resolves when `lease` has a slot. Always call `release`, even if this has not resolved. */
  async acquire(lease: Lease): Promise<void> {
    const admitted = new Promise<void>((resolve) => this.waiting.set(lease, resolve));
    this.admit();
    if (this.held.has(lease)) return;
    const timer = setInterval(() => this.admit(), CHECK_MS);
    await admitted;
    clearInterval(timer);
  }

  /** Holds the slot for at least `ms` from now. */
  renew(lease: Lease, ms: number): void {
    lease.expiresAt = performance.now() + ms + CHECK_MS;
    this.held.add(lease);
  }

  release(lease: Lease): void {
    this.waiting.get(lease)?.();
    this.waiting.delete(lease);
    this.held.delete(lease);
    this.admit();
  }

  /** Drops the expired leases, and gives every free slot to a waiter. */
  private admit(): void {
    const now = performance.now();
    for (const lease of this.held) if (lease.expiresAt < now) this.held.delete(lease);
    for (const [lease, wake] of this.waiting) {
      if (this.held.size >= MAX_IN_FLIGHT) return;
      this.waiting.delete(lease);
      this.renew(lease, CHECK_MS);
      wake();
    }
  }
}
