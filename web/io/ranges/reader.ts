// Reads ranges of a file. This is the folder's front door: `plan` turns a call's ranges into requests,
// `Traffic` shares and bounds those, a `Transfer` times and retries each, and a `Source` gets the bytes.
import { truncated } from '../format-errors.js';
import { abortable } from './abort.js';
import { Budget } from './budget.js';
import { planRequests } from './plan.js';
import type { Range, Source } from './source.js';
import { Traffic } from './traffic.js';

export type { Range } from './source.js';

/** As many connections as a browser opens to one host, and as a Worker's invocation may have. */
const IN_FLIGHT_PER_CALL = 6;

/** Whether this is workerd, Cloudflare's runtime. It has this class at every compatibility date. */
const isWorkerd = () => 'WebSocketPair' in globalThis;

/** What one call tells the reader. */
export interface ReadCall {
  /** The prefix for error messages: the function's name, and the tensor's if there is one. */
  where: string;
  signal?: AbortSignal | undefined;
  /** The most requests to make, redirects and retries included. The reader has a default. */
  maxRequests?: number | undefined;
}

export interface ReaderOptions {
  timeoutMs: number;
  maxRequests: number;
}

export class RangeReader {
  private sharedTraffic: Traffic | undefined;

  constructor(
    private readonly source: Source,
    private readonly options: ReaderOptions,
  ) {}

  get fileLength(): number | undefined {
    return this.source.length;
  }

  /**
   * The traffic that a new call joins. In workerd, a request belongs to the invocation that made it:
   * no other may touch it, and it is dropped without a word when that invocation ends. Nothing tells
   * us which invocation is running, so there only calls that begin together share their traffic.
   */
  private currentTraffic(): Traffic {
    if (this.sharedTraffic) return this.sharedTraffic;
    this.sharedTraffic = new Traffic(this.source, this.options.timeoutMs);
    if (isWorkerd()) {
      queueMicrotask(() => {
        this.sharedTraffic = undefined;
      });
    }
    return this.sharedTraffic;
  }

  private budgetOf({ maxRequests = this.options.maxRequests }: ReadCall): Budget {
    return new Budget(this.source, maxRequests);
  }

  /**
   * Reads one range, whatever the budget, which limits only the retries. The result is shorter than
   * the range if the file ends within it.
   */
  async read(call: ReadCall, range: Range): Promise<Uint8Array> {
    const { where, signal } = call;
    const budget = this.budgetOf(call);
    budget.spend(1);
    const [bytes] = await this.currentTraffic().fetch({ where, signal, budget }, [range]);
    return bytes;
  }

  /**
   * Calls `use` once for each of `ranges`, as its bytes arrive; after a failure, it makes no more
   * calls. The ranges may be in any order, and may overlap. The bytes are a view of a reply that other
   * calls may share, so `use` must not change them, and should copy what it keeps.
   */
  async readEach<R extends Range>(
    call: ReadCall,
    ranges: readonly R[],
    use: (range: R, bytes: Uint8Array) => void,
  ): Promise<void> {
    const { where } = call;
    const traffic = this.currentTraffic();
    const budget = this.budgetOf(call);
    const wanted = ranges.filter(({ start, end }) => start < end);
    const requests = planRequests(wanted, budget.readsToPlan(where));
    budget.spend(requests.length);

    await abortable(call.signal, async ({ signal }) => {
      for (const range of ranges) if (range.start === range.end) use(range, new Uint8Array());
      const queue = requests.values();
      const work = async () => {
        for (const blocks of queue) {
          const replies = await traffic.fetch({ where, signal, budget }, blocks);
          signal.throwIfAborted();
          for (const [i, { start, end, ranges: within }] of blocks.entries()) {
            const bytes = replies[i];
            if (bytes.length < end - start) {
              throw truncated(where, `the part at ${start}`, end - start, bytes.length);
            }
            for (const range of within) {
              use(range, bytes.subarray(range.start - start, range.end - start));
            }
          }
        }
      };
      await Promise.all(Array.from({ length: IN_FLIGHT_PER_CALL }, work));
    });
  }
}
