// A file behind a URL. Each reply must prove that it holds the bytes asked for, of the same file.
import { StrewError } from '../../errors.js';
import { allocateFile } from '../bytes.js';
import { formatError, quote, unreadable } from '../format-errors.js';
import type { Attempt, Source } from './source.js';

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

const PARTIAL_CONTENT = 206;
const RANGE_NOT_SATISFIABLE = 416;

/** What tells one version of a file from another; a server may send any of them, or none. */
interface Version {
  length: number | undefined;
  tag: string | undefined;
  /** A weak tag does not promise the same bytes. */
  isWeak: boolean;
  date: string | undefined;
}

function differ<T>(a: T | undefined, b: T | undefined): boolean {
  return a !== undefined && b !== undefined && a !== b;
}

/** Mirrors of one file may differ in their dates, so those count only where no strong tag does. */
function hasChanged(first: Version, now: Version): boolean {
  if (differ(first.length, now.length) || differ(first.tag, now.tag)) return true;
  if (first.tag && now.tag) return first.isWeak && differ(first.date, now.date);
  // A reply that has lost every mark of the first cannot show that it is the same file.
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

/** Why a reply is no plain range of a file, if it is not. */
function faultOf({ status, headers }: Response): string | undefined {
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
  /** Without the query, which may hold a token. */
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

  async read(start: number, end: number, attempt: Attempt): Promise<Uint8Array> {
    const { where, signal } = attempt;
    try {
      const response = await (this.options.fetch ?? fetch)(this.url, {
        headers: { Range: `bytes=${start}-${end - 1}` },
        signal,
        // A browser's cache would run the requests for one URL in turn. Older Workers refuse this.
        ...('cache' in Request.prototype ? { cache: 'no-store' } : {}),
      });
      attempt.progressed();
      const body = response.body?.getReader();
      try {
        const length = this.checkReply(where, response, start, end);
        return length > 0 ? await this.receive(body, length, attempt) : new Uint8Array();
      } finally {
        body?.cancel().catch(() => {});
      }
    } catch (error) {
      throw error instanceof StrewError ? error : unreadable(where, this.name, error);
    }
  }

  private fault(where: string, problem: string): StrewError {
    return formatError(where, `the server of ${this.name} ${problem}`);
  }

  /** Gives the number of bytes that the reply must hold. */
  private checkReply(where: string, response: Response, start: number, end: number): number {
    const version = versionOf(response.headers);
    const isPastEnd = response.status === RANGE_NOT_SATISFIABLE;
    const fault = isPastEnd ? undefined : faultOf(response);
    if (fault) throw this.fault(where, fault);
    this.first ??= version;
    if (hasChanged(this.first, version)) {
      throw formatError(where, `${this.name} has changed since it was opened; open it again`);
    }
    if (isPastEnd) return 0;
    if (!version.tag && !version.date && !this.options.immutable) {
      throw this.fault(
        where,
        'sends neither ETag nor Last-Modified, so a change to the file could go unnoticed; ' +
          'if it never changes, pass { immutable: true }. Across origins, ETag must be listed in ' +
          'Access-Control-Expose-Headers',
      );
    }

    const last = Math.min(end, version.length ?? end) - 1;
    const range = response.headers.get('Content-Range') ?? '';
    if (range.toLowerCase().startsWith(`bytes ${start}-${last}/`)) return last + 1 - start;
    throw this.fault(where, `was asked for bytes ${start}-${last}, but sent ${quote(range)}`);
  }

  /** Stops at the first byte too many, so that an endless reply costs nothing. */
  private async receive(
    body: ReadableStreamDefaultReader<Uint8Array> | undefined,
    length: number,
    { where, progressed }: Attempt,
  ): Promise<Uint8Array> {
    const bytes = allocateFile(where, length, 'a reply');
    let filled = 0;
    for (let part = await body?.read(); part?.value; part = await body?.read()) {
      if (filled + part.value.length > length) {
        throw this.fault(where, `sent more than the ${length} bytes that it was asked for`);
      }
      bytes.set(part.value, filled);
      filled += part.value.length;
      progressed();
    }
    if (filled === length) return bytes;
    throw this.fault(where, `cut its reply short, at ${filled} of ${length} bytes`);
  }
}
