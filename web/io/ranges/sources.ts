import { StrewError } from '../../errors.js';
import { badArgument } from '../../runtime/options.js';
import { type FileBytes, viewBytes } from '../bytes.js';
import { unreadable } from '../format-errors.js';
import { type Fetch, HttpSource } from './http.js';
import type { Attempt, Source } from './source.js';

type ReadRange = (
  start: number,
  end: number,
  signal: AbortSignal,
) => FileBytes | PromiseLike<FileBytes>;

/** A URL whose server takes ranges, a `Blob`, or a function that gives the bytes before `end`. */
export type FileSource = string | URL | Blob | ReadRange;

function functionSource(readRange: ReadRange): Source {
  async function copyOf(start: number, end: number, { where, signal }: Attempt) {
    const bytes = viewBytes(`${where}: the source's result`, await readRange(start, end, signal));
    if (bytes.length <= end - start) return bytes.slice();
    throw new StrewError(
      'argument',
      `${where}: the source gave ${bytes.length} bytes for ${start} to ${end}, ` +
        `but must give ${end - start}; end is exclusive`,
    );
  }
  let lastStart: Promise<unknown> = Promise.resolve();
  return {
    length: undefined,
    async read(start, end, attempt) {
      // The function may fill the same buffer again. Calls start a microtask apart, so that a result
      // which is ready at once is copied before the next.
      const started = lastStart.then(() => ({ copy: copyOf(start, end, attempt) }));
      lastStart = started;
      return (await started).copy;
    },
  };
}

function blobSource(blob: Blob): Source {
  return {
    length: blob.size,
    async read(start, end, { where }) {
      try {
        return new Uint8Array(await blob.slice(start, end).arrayBuffer());
      } catch (error) {
        throw unreadable(where, 'the Blob, whose file may have changed', error);
      }
    },
  };
}

/** Resolved now, since a page's address can change. */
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

export function toSource(op: string, source: FileSource, fetch: Fetch | undefined): Source {
  if (typeof source === 'function') return functionSource(source);
  if (typeof source === 'string' || source instanceof URL) {
    return new HttpSource(absoluteUrl(op, source), fetch);
  }
  if (typeof source?.arrayBuffer === 'function' && typeof source.slice === 'function')
    return blobSource(source);
  const wanted = 'a URL, a Blob or a function; for bytes in memory, use readSafetensors';
  throw badArgument(op, 'source', source, wanted);
}
