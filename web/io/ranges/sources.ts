// Turns the `source` argument of `openSafetensors`, a URL, a Blob or a function, into a Source.
import { StrewError } from '../../errors.js';
import { badArgument } from '../../runtime/options.js';
import { type FileBytes, viewBytes } from '../bytes.js';
import { unreadable } from '../format-errors.js';
import { type HttpOptions, HttpSource } from './http.js';
import type { ReadContext, Source } from './source.js';

type ReadRange = (
  start: number,
  end: number,
  signal: AbortSignal,
) => FileBytes | PromiseLike<FileBytes>;

/** A URL whose server takes ranges, a `Blob`, or a function that reads `start` to `end - 1`. */
export type FileSource = string | URL | Blob | ReadRange;

/**
 * A user's function as a source. Calls normally overlap. But a function may fill one buffer again
 * and again, and overlapping calls would then overwrite each other's bytes. The two calls that open
 * a file reveal such a function, and from then on each call waits for the one before it.
 */
function functionSource(readRange: ReadRange): Source {
  /** Where in memory, and where in the file, the last result in each buffer began. */
  const lastResults = new WeakMap<ArrayBufferLike, { byteOffset: number; start: number }>();
  let reusesMemory = false;

  async function copy(start: number, end: number, { where, signal, receive }: ReadContext) {
    signal.throwIfAborted();
    const bytes = viewBytes(`${where}: the source's result`, await readRange(start, end, signal));
    const { buffer, byteOffset, length } = bytes;
    const last = lastResults.get(buffer);
    reusesMemory ||= length > 0 && last?.byteOffset === byteOffset && last.start !== start;
    lastResults.set(buffer, { byteOffset, start });
    if (length <= end - start) return receive(bytes);
    throw new StrewError(
      'argument',
      `${where}: the source gave ${length} bytes for ${start} to ${end}, ` +
        `but must give ${end - start}; end is exclusive`,
    );
  }

  let mayStartNext: Promise<unknown> = Promise.resolve();
  return {
    length: undefined,
    requestsPerRead: 1,
    async read(start, end, context) {
      // Even overlapping calls start a microtask apart. A result that is ready at once is thus
      // copied before the next call could overwrite it.
      const started = mayStartNext.then(() => ({ done: copy(start, end, context) }));
      mayStartNext = reusesMemory ? started.then(({ done }) => done).catch(() => {}) : started;
      return (await started).done;
    },
  };
}

/** Unlike `instanceof`, this also knows a Blob from another realm or library. */
export function isBlob(source: unknown): source is Blob {
  const { arrayBuffer, slice } = Object(source);
  return typeof arrayBuffer === 'function' && typeof slice === 'function';
}

function blobSource(blob: Blob): Source {
  return {
    length: blob.size,
    requestsPerRead: 0,
    async read(start, end, { where, receive }) {
      let buffer: ArrayBuffer;
      try {
        buffer = await blob.slice(start, end).arrayBuffer();
      } catch (error) {
        throw unreadable(where, 'the Blob, whose file may have changed', error);
      }
      receive(new Uint8Array(buffer));
    },
  };
}

/** A relative URL is resolved once, at opening, since the page's own address may change later. */
function absoluteUrl(op: string, url: string | URL): string {
  try {
    const absolute = new Request(url).url;
    if (/^(https?|blob):/.test(absolute)) return absolute;
  } catch {
    // Reported below, without the URL, which may hold a password.
  }
  throw new StrewError(
    'argument',
    `${op}: source is no HTTP URL that can be fetched; for a file on disk, pass a Blob, ` +
      "as from `await openAsBlob(path)` of 'node:fs'",
  );
}

export function toSource(op: string, source: FileSource, http: HttpOptions): Source {
  if (typeof source === 'function') return functionSource(source);
  if (typeof source === 'string' || source instanceof URL) {
    const url = absoluteUrl(op, source);
    // A blob: URL has no ETag or date, but always stands for the same bytes.
    return new HttpSource(url, { ...http, immutable: http.immutable || url.startsWith('blob:') });
  }
  if (isBlob(source)) return blobSource(source);
  const wanted =
    'a URL, a Blob or a function; for bytes in memory, use readSafetensors or VectorIndex.load';
  throw badArgument(op, 'source', source, wanted);
}
