// Helpers for reading and allocating the raw bytes of files.
import { StrewError } from '../errors.js';

export { viewBytes } from '../runtime/bytes.js';

/** A file's contents: an `ArrayBuffer`, or any view of one at any alignment. */
export type FileBytes = ArrayBufferLike | ArrayBufferView;

/** A view for reading and writing the fixed-width fields of `bytes`. */
export function fieldsOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** Decodes each byte as one character. It is slow, so use it only for signatures and headers. */
export function latin1(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');
}

/** Decoders by their `fatal` option. They are reused, since making one costs more than a decode. */
const decoders = new Map<boolean, TextDecoder>();

function decode(bytes: Uint8Array, fatal: boolean): string {
  const decoder = decoders.get(fatal) ?? new TextDecoder('utf-8', { fatal, ignoreBOM: true });
  decoders.set(fatal, decoder);
  // Browsers refuse to decode a view of a shared or resizable buffer, hence the copy.
  return decoder.decode(bytes.slice());
}

/** The text that `bytes` hold, with U+FFFD for whatever is not UTF-8. */
export function lenientUtf8(bytes: Uint8Array): string {
  return decode(bytes, false);
}

/** The text that `bytes` hold, or `undefined` if they are not UTF-8. */
export function utf8(bytes: Uint8Array): string | undefined {
  try {
    return decode(bytes, true);
  } catch {
    return undefined;
  }
}

/** Allocates zeroed bytes, or throws a `memory` error in which `what` names their purpose. */
export function allocateFile(op: string, length: number, what = 'a file'): Uint8Array<ArrayBuffer> {
  try {
    return new Uint8Array(length);
  } catch {
    throw new StrewError('memory', `${op}: there is no room for ${what} of ${length} bytes`);
  }
}
