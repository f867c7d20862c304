// Reads a file from a URL with HTTP range requests. Every reply is checked: it must hold exactly
// the bytes that were asked for, and come from the same version of the file as the first reply.
import { StrewError } from '../../errors.js';
import { allocateFile } from '../bytes.js';
import { formatError, quote, unreadable } from '../format-errors.js';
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
  if (headers.has('Content-Range')) return undefined;
  return 'sent no Content-Range; across origins it needs Access-Control-Expose-Headers: Content-Range, ETag';
}

/** How to read a URL. */
export interface HttpOptions {
  fetch: Fetch | undefined;
  /** The caller promises that the file never changes, so the server need not identify its version. */
  immutable: boolean;
}

export class HttpSource implements Source {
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

  async read(start: number, end: number, context: ReadContext): Promise<Uint8Array> {
    const { where, signal } = context;
    try {
      const response = await (this.options.fetch ?? fetch)(this.url, {
        headers: { Range: `bytes=${start}-${end - 1}` },
        signal,
        // With its cache on, a browser sends the requests for one URL one at a time. The option is
        // tested for, since older Cloudflare Workers throw if they are given it.
        ...('cache' in Request.prototype ? { cache: 'no-store' } : {}),
      });
      context.reportProgress();
      const body = response.body?.getReader();
      try {
        const length = this.checkReply(where, response, start, end);
        return length > 0 ? await this.receive(body, length, context) : new Uint8Array();
      } finally {
        body?.cancel().catch(() => {});
      }
    } catch (error) {
      throw error instanceof StrewError ? error : unreadable(where, this.name, error);
    }
  }

  private serverError(where: string, problem: string): StrewError {
    return formatError(where, `the server of ${this.name} ${problem}`);
  }

  /** Checks a reply's status and headers, and gives the number of bytes that its body must hold. */
  private checkReply(where: string, response: Response, start: number, end: number): number {
    const version = versionOf(response.headers);
    const isPastEnd = response.status === RANGE_NOT_SATISFIABLE;
    const problem = isPastEnd ? undefined : problemWith(response);
    if (problem) throw this.serverError(where, problem);
    this.first ??= version;
    if (hasChanged(this.first, version)) {
      throw formatError(where, `${this.name} has changed since it was opened; open it again`);
    }
    if (isPastEnd) return 0;
    if (!version.tag && !version.date && !this.options.immutable) {
      throw this.serverError(
        where,
        'sends neither ETag nor Last-Modified, so a change to the file could go unnoticed; ' +
          'if it never changes, pass { immutable: true }. Across origins, ETag must be listed in ' +
          'Access-Control-Expose-Headers',
      );
    }

    const last = Math.min(end, version.length ?? end) - 1;
    const range = response.headers.get('Content-Range') ?? '';
    if (range.toLowerCase().startsWith(`bytes ${start}-${last}/`)) return last + 1 - start;
    throw this.serverError(where, `was asked for bytes ${start}-${last}, but sent ${quote(range)}`);
  }

  /** Reads a body of exactly `length` bytes. It fails on any excess, without reading on. */
  private async receive(
    body: ReadableStreamDefaultReader<Uint8Array> | undefined,
    length: number,
    { where, reportProgress }: ReadContext,
  ): Promise<Uint8Array> {
    const bytes = allocateFile(where, length, 'a reply');
    let filled = 0;
    for (let part = await body?.read(); part?.value; part = await body?.read()) {
      if (filled + part.value.length > length) {
        throw this.serverError(where, `sent more than the ${length} bytes that it was asked for`);
      }
      bytes.set(part.value, filled);
      filled += part.value.length;
      reportProgress();
    }
    if (filled === length) return bytes;
    throw this.serverError(where, `cut its reply short, at ${filled} of ${length} bytes`);
  }
}
