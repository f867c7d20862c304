// What the calls on one file have in common: they share a request if they want the same bytes, and
// together they have a bounded number in flight.
import { abortable } from './abort.js';
import type { Budget } from './budget.js';
import type { Range, Source } from './source.js';
import { Transfer } from './transfer.js';

/**
 * This only keeps a flood of calls from using up the host's sockets. At 50 ms a request it allows
 * 10,000 a second, so a busy server does not meet it.
 */
const MAX_IN_FLIGHT = 512;

/** One call, as its requests see it. */
export interface Caller {
  where: string;
  signal: AbortSignal | undefined;
  budget: Budget;
}

interface Pending {
  transfer: Transfer;
  result: Promise<Uint8Array[]>;
}

export class Traffic {
  /** The transfers that are queued or in flight, by what they fetch. */
  private readonly pending = new Map<string, Pending>();
  /** Oldest first. */
  private readonly inFlight = new Set<Transfer>();
  /** The functions that start the queued transfers, each under its ticket's number. */
  private readonly queue = new Map<number, () => void>();
  private nextTicket = 0;
  /** When any transfer last received something. */
  private lastProgress = 0;

  constructor(
    private readonly source: Source,
    private readonly timeoutMs: number,
  ) {}

  /** Each block's bytes, from one request. That is aborted once none of its callers wants it. */
  async fetch({ where, signal, budget }: Caller, blocks: readonly Range[]): Promise<Uint8Array[]> {
    signal?.throwIfAborted();
    const key = `${where} ${blocks.map(({ start, end }) => `${start}-${end}`)}`;
    const pending = this.pending.get(key) ?? this.begin(where, blocks);
    const { transfer, result } = pending;
    this.pending.set(key, pending);
    transfer.budgets.add(budget);
    try {
      return await abortable(signal, () => result);
    } finally {
      transfer.budgets.delete(budget);
      if (transfer.budgets.size === 0) {
        this.pending.delete(key);
        if (signal?.aborted) transfer.cancel(signal.reason);
      }
    }
  }

  private begin(where: string, blocks: readonly Range[]): Pending {
    const transfer = new Transfer(where, this.source, blocks, this.timeoutMs);
    const result = new Promise<Uint8Array[]>((resolve) => {
      this.queue.set(this.nextTicket++, () => resolve(this.send(transfer)));
    });
    this.admit();
    return { transfer, result };
  }

  /** Starts the oldest queued transfer, if there is room. */
  private admit(): void {
    if (this.inFlight.size >= MAX_IN_FLIGHT) return;
    const oldest = this.nextTicket - this.queue.size;
    const start = this.queue.get(oldest);
    this.queue.delete(oldest);
    start?.();
  }

  private async send(transfer: Transfer): Promise<Uint8Array[]> {
    // Time in the queue counts, unless the queue was moving. So if the server hangs, all calls fail
    // within one timeout.
    transfer.waitingSince = Math.max(transfer.waitingSince, this.lastProgress);
    this.inFlight.add(transfer);
    try {
      return await transfer.run(() => this.noteProgress(transfer));
    } finally {
      this.inFlight.delete(transfer);
      this.admit();
    }
  }

  /**
   * Hosts have queues of their own: a browser opens six connections to a server. So a request that
   * has had no answer is not timed out while an older one is receiving.
   */
  private noteProgress(receiver: Transfer): void {
    this.lastProgress = receiver.waitingSince;
    let isYounger = false;
    for (const transfer of this.inFlight) {
      if (isYounger && !transfer.isAnswered) transfer.waitingSince = this.lastProgress;
      isYounger ||= transfer === receiver;
    }
  }
}
