// Reads a file from a URL with HTTP range requests. Every reply is checked: it must hold exactly
// the bytes that were asked for, and come from the same version of the file as the first reply.
import { StrewError } from '../../errors.js';
import { formatError, quote, unreadable } from '../format-errors.js';
import { requestedWaitMs, TRANSIENT_STATUSES, TransientFailure } from './retry.js';
import type { ReadContext, Source } from './source.js';

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

const PARTIAL_CONTENT = 206;
const RANGE_NOT_SATISFIABLE = 416;

/** The headers that identify a version of a file: its total length, ETag and Last-Modified. */
interface Version {
  length: number | undefined;
  tag: string | undefined;
  /** Two versions may share a weak ETag, although their bytes differ. */
  isWeak: boolean;
  date: string | undefined;
}

function differ<T>(a: T | undefined, b: T | undefined): boolean {
  return a !== undefined && b !== undefined && a !== b;
}

/** Mirrors may give one file different dates, so dates are compared only without a strong ETag. */
function hasChanged(first: Version, now: Version): boolean {
  if (differ(first.length, now.length) || differ(first.tag, now.tag)) return true;
  if (first.tag && now.tag) return first.isWeak && differ(first.date, now.date);
  // If the first reply had an ETag or a date, and this one has nothing to compare with that, then
  // it cannot be shown to be the same file, and counts as changed.
  return first.date && now.date ? first.date !== now.date : Boolean(first.tag ?? first.date);
}

function versionOf(headers: Headers): Version {
  const length = /\/(\d+)$/.exec(headers.get('Content-Range') ?? '')?.[1];
  const tag = headers.get('ETag');
  return {
    length: length === undefined ? undefined : Number(length),
    tag: tag?.replace(/^W\//, ''),
    isWeak: tag?.startsWith('W/') ?? false,
    date: headers.get('Last-Modified') ?? undefined,
  };
}

/** Says what is wrong with a reply's status or headers, or gives `undefined` for a proper range. */
function problemWith({ status, headers }: Response): string | undefined {
  if (status === 200 && headers.get('Content-Type')?.startsWith('text/html')) {
    return 'answered with an HTML page, probably its error page';
  }
  if (status === 200) return 'ignores Range; download the file, and pass it as a Blob';
  if (status !== PARTIAL_CONTENT) return `answered HTTP ${status}`;
  if ((headers.get('Content-Encoding') ?? 'identity') !== 'identity') {
    return 'compressed a range; it must send the file as it is';
  }
  return undefined;
}

/** The bounds on the length of a reply's body, in bytes. */
interface BodyLength {
  least: number;
  most: number;
}

/** How to read a URL. */
export interface HttpOptions {
  fetch: Fetch | undefined;
  /** The caller promises that the file never changes, so the server need not identify its version. */
  immutable: boolean;
}

export class HttpSource implements Source {
  /**
   * A redirect is a request too. Its target is never kept, since it may be signed for a short time.
   * `fetch` does not tell how long a chain of redirects was, so each is taken to be one.
   */
  requestsPerRead = 1;
  private first: Version | undefined;
  /** The URL as messages show it: without its query, which may hold an access token. */
  private readonly name: string;

  constructor(
    private readonly url: string,
    private readonly options: HttpOptions,
  ) {
    this.name = url.replace(/[?#].*/s, '');
  }

  get length(): number | undefined {
    return this.first?.length;
  }

  async read(start: number, end: number, context: ReadContext): Promise<void> {
    const { where, signal } = context;
    try {
      const response = await (this.options.fetch ?? fetch)(this.url, {
        // A range of a compressed file is of no use. Browsers know that, and ignore the second header,
        // but a Cloudflare Worker would ask for compression.
        headers: { Range: `bytes=${start}-${end - 1}`, 'Accept-Encoding': 'identity' },
        signal,
        // With its cache on, a browser sends the requests for one URL one at a time. The option is
        // tested for, since older Cloudflare Workers throw if they are given it.
        ...('cache' in Request.prototype ? { cache: 'no-store' } : {}),
      });
      if (response.redirected) this.requestsPerRead = 2;
      const body = response.body?.getReader();
      try {
        this.checkReply(where, response);
        if (response.status === RANGE_NOT_SATISFIABLE) return;
        await this.readBody(body, this.bodyLength(where, response.headers, start, end), context);
      } finally {
        body?.cancel().catch(() => {});
      }
    } catch (error) {
      if (error instanceof StrewError || error instanceof TransientFailure) throw error;
      throw new TransientFailure(unreadable(where, this.name, error));
    }
  }

  private serverError(where: string, problem: string): StrewError {
    return formatError(where, `the server of ${this.name} ${problem}`);
  }

  /** Checks a reply's status, and that it comes from the version of the file that was opened. */
  private checkReply(where: string, response: Response): void {
    const { status, headers } = response;
    const isPastEnd = status === RANGE_NOT_SATISFIABLE;
    const problem = isPastEnd ? undefined : problemWith(response);
    if (problem) {
      const error = this.serverError(where, problem);
      if (!TRANSIENT_STATUSES.includes(status)) throw error;
      throw new TransientFailure(error, requestedWaitMs(headers));
    }
    const version = versionOf(headers);
    this.first ??= version;
    if (hasChanged(this.first, version)) {
      throw formatError(where, `${this.name} has changed since it was opened; open it again`);
    }
    if (isPastEnd || version.tag || version.date || this.options.immutable) return;
    throw this.serverError(
      where,
      'sends neither ETag nor Last-Modified, so a change to the file could go unnoticed; ' +
        'if it never changes, pass { immutable: true }. Across origins, ETag must be listed in ' +
        'Access-Control-Expose-Headers',
    );
  }

  /** Checks that a reply is of the range that was asked for, and says how long its body must be. */
  private bodyLength(where: string, headers: Headers, start: number, end: number): BodyLength {
    const last = Math.min(end, this.length ?? end) - 1;
    const most = last + 1 - start;
    const range = headers.get('Content-Range');
    // A page cannot see that header on a reply from another origin, unless the server exposes it, which
    // GitHub Pages does not. The file's length is then unknown, and a short reply shows where it ends.
    if (range === null) return { least: Number(headers.get('Content-Length')), most };
    if (range.toLowerCase().startsWith(`bytes ${start}-${last}/`)) return { least: most, most };
    throw this.serverError(where, `was asked for bytes ${start}-${last}, but sent ${quote(range)}`);
  }

  /** Passes a body on as it arrives. It fails on any excess, without reading on. */
  private async readBody(
    body: ReadableStreamDefaultReader<Uint8Array> | undefined,
    { least, most }: BodyLength,
    { where, receive }: ReadContext,
  ): Promise<void> {
    // The headers have come, which is progress too.
    receive(new Uint8Array());
    let count = 0;
    for (let part = await body?.read(); part?.value; part = await body?.read()) {
      count += part.value.length;
      if (count > most) {
        throw this.serverError(where, `sent more than the ${most} bytes that it was asked for`);
      }
      receive(part.value);
    }
    if (count < least) {
      const problem = `cut its reply short, at ${count} of ${least} bytes`;
      throw new TransientFailure(this.serverError(where, problem));
    }
  }
}
