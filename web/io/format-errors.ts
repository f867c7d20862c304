// The wording of `format` errors. Throughout the readers, `where` is the prefix of a message: the
// name of the public function, then the name of the tensor in the file if one is concerned.

import { StrewError } from '../errors.js';
import { latin1 } from './bytes.js';

export function formatError(where: string, problem: string): StrewError {
  return new StrewError('format', `${where}: ${problem}`);
}

/**
 * The data is not damaged, but is of a kind that strew cannot read, such as an array of strings.
 * `readNpz` skips a member with this error, and goes on with the others.
 */
export class UnsupportedError extends StrewError {
  constructor(where: string, problem: string) {
    super('format', `${where}: ${problem}`);
  }
}

export function truncated(where: string, part: string, needed: number, left: number): StrewError {
  return formatError(
    where,
    `the file is truncated, or its header is wrong: ${part} needs ${needed} bytes, ` +
      `but only ${Math.max(left, 0)} are left`,
  );
}

/** The error for a failed download or Blob read. `cause` is the error that the host threw. */
export function unreadable(where: string, what: string, cause: unknown): StrewError {
  // Node's `fetch` says only "fetch failed", and puts the real reason in its own `cause`.
  const { message = cause, cause: inner } = Object(cause);
  const reason = [message, inner?.message].filter(Boolean).join(': ');
  return new StrewError('format', `${where}: could not read ${what} (${reason})`, { cause });
}

/** Quotes a string from a file for use in a message. It is escaped, and cut if it is long. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}

export const ONNX_MODEL = 'an ONNX model; use loadOnnx';
export const TFLITE_MODEL = 'a TFLite model; use loadTflite';

/** Files that users often pass by mistake: a pattern for the file's start, and a description. */
const LOOKALIKES: readonly (readonly [RegExp, string])[] = [
  [/^$/, 'empty'],
  [/^(\xef\xbb\xbf)?\s*<[!?a-z][a-z-]{2}/i, 'an HTML or XML page, probably a server’s error page'],
  [/^version https:\/\/git-lfs/, 'a Git LFS pointer; fetch the file that it points to'],
  [/^\x93NUMPY/, 'an .npy file; use readNpy'],
  [/^PK[^ -~]{2}/, 'a zip archive; if it is an .npz file, use readNpz'],
  [/^.{4}\0{4}\s*\{/s, 'a safetensors file; use readSafetensors'],
  [/^\s*\{\s*"/, 'JSON text, probably a server’s error message'],
  [/^.{4}TFL3/s, TFLITE_MODEL],
  [/^.{4}ORTM/s, 'an .ort model; use loadOnnx on the .onnx file that it was made from'],
  [/^GGUF/, 'a GGUF file; convert its tensors to safetensors'],
  [/^PAR1/, 'a Parquet file; read it with a Parquet library, and use fromArrow'],
  [/^ARROW1/, 'an Arrow file; read it with an Arrow library, and use fromArrow'],
  // biome-ignore lint/suspicious/noControlCharactersInRegex: it is gzip's signature
  [/^\x1f\x8b/, 'compressed with gzip; decompress it first'],
  [/^\x89HDF\r\n/, 'an HDF5 file; convert its arrays to safetensors or .npy'],
  // The text and binary forms both start with a line of two counts, of words and of dimensions.
  [/^\d+ \d+ ?\r?\n[^ ]+ /, 'a word2vec file; convert its vectors to safetensors or .npy'],
  [/^[^ ]+( -?\d*\.\d+(e-?\d+)?){3}/, 'word vectors as text, such as GloVe’s; parse its lines'],
  // ONNX has no signature, but starts with a small `ir_version` and the tag of a later field.
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are protobuf's tags
  [/^\x08[\x01-\x1f][\x12\x1a"(2:B]/, ONNX_MODEL],
];

/** The patterns above look no further into a file than this. */
export const LOOKALIKE_BYTES = 256;

/** Describes `bytes` if they are one of the {@link LOOKALIKES}. */
export function lookalikeOf(bytes: Uint8Array): string | undefined {
  const start = latin1(bytes.subarray(0, LOOKALIKE_BYTES));
  return LOOKALIKES.find(([pattern]) => pattern.test(start))?.[1];
}

/** The error for a file that lacks the signature of `format`. It says what the file seems to be. */
export function wrongFormat(where: string, format: string, bytes: Uint8Array): StrewError {
  const lookalike = lookalikeOf(bytes);
  const start = quote(latin1(bytes.subarray(0, 24)));
  const found = lookalike ? `it is ${lookalike}` : `it starts with ${start}`;
  return new UnsupportedError(where, `this is not ${format}: ${found}`);
}
