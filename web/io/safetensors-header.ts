// The header of a safetensors file: an 8-byte length, then a JSON object that gives each tensor's
// dtype, shape and byte range. The tensors' data follows it.
import { StrewError } from '../errors.js';
import { fieldsOf, latin1 } from './bytes.js';
import { formatError, quote, truncated, wrongFormat } from './format-errors.js';
import { JsonCursor } from './json-cursor.js';
import { type HeaderEntry, layoutOf } from './safetensors-layout.js';
import { MAX_NAME_BYTES } from './stored-name.js';

export const LENGTH_BYTES = 8;
/** The format's reference implementation has the same limit. */
const MAX_HEADER_BYTES = 100_000_000;
/** NumPy's and PyTorch's limit. strew's is lower, but applies only to the entries that are read. */
const MAX_AXES = 64;
const MAX_METADATA_ENTRIES = 100_000;
const METADATA_KEY = '__metadata__';

export interface SafetensorsHeader {
  entries: Map<string, HeaderEntry>;
  /** Where in the file the header ends. */
  dataOffset: number;
  readMetadata(): Record<string, string>;
}

/** Where the header ends, according to the length field; `undefined` if that is cut or too big. */
export function claimedDataOffset(start: Uint8Array): number | undefined {
  if (start.length < LENGTH_BYTES) return undefined;
  const claimed = fieldsOf(start).getBigUint64(0, true);
  return claimed > MAX_HEADER_BYTES ? undefined : LENGTH_BYTES + Number(claimed);
}

/** Checks that `head` starts as a safetensors file does, and gives the bytes of its JSON. */
function findJson(op: string, head: Uint8Array): Uint8Array {
  // The top bytes of a real length are zero, whereas text has no zero bytes.
  const startsWithLength = head.length > 0 && head.subarray(6, LENGTH_BYTES).every((byte) => !byte);
  const first = latin1(head.subarray(LENGTH_BYTES, LENGTH_BYTES + 1));
  const startsWithObject = first === '{' || (startsWithLength && /[ \t\n\r]/.test(first));
  const isCutShort = head.length <= LENGTH_BYTES && startsWithLength;
  if (isCutShort) throw truncated(op, 'the header', LENGTH_BYTES + '{}'.length, head.length);
  if (!startsWithObject) throw wrongFormat(op, 'a safetensors file', head);

  const end = claimedDataOffset(head);
  if (end === undefined) {
    const claimed = fieldsOf(head).getBigUint64(0, true);
    throw formatError(op, `the header claims ${claimed} bytes; the limit is ${MAX_HEADER_BYTES}`);
  }
  if (end > head.length) {
    throw truncated(op, 'the header', end - LENGTH_BYTES, head.length - LENGTH_BYTES);
  }
  return head.subarray(LENGTH_BYTES, end);
}

function readEntry(op: string, json: JsonCursor, name: string): HeaderEntry {
  let dtype: string | undefined;
  let shape: number[] | undefined;
  let offsets: number[] | undefined;
  json.members((keyAt) => {
    const key = json.from(keyAt).string();
    if (key === 'dtype') dtype = json.string();
    else if (key === 'shape') shape = json.counts(MAX_AXES);
    else if (key === 'data_offsets') offsets = json.counts(2);
    else json.skip();
  });
  if (dtype === undefined || !shape || offsets?.length !== 2) {
    throw formatError(
      op,
      `the header lacks a valid dtype, shape or data_offsets for ${quote(name)}`,
    );
  }
  return { dtype, shape, data_offsets: [offsets[0], offsets[1]] };
}

/** Calls `visit` for each tensor, and gives the position of the metadata, if there is any. */
function forEachEntry(
  op: string,
  json: JsonCursor,
  visit: (name: string, entry: HeaderEntry, nameAt: number) => void,
): number | undefined {
  let metadataAt: number | undefined;
  json.document((nameAt) => {
    const name = json.from(nameAt).text();
    if (name !== METADATA_KEY) return visit(name, readEntry(op, json, name), nameAt);
    metadataAt = json.at;
    json.skip();
  });
  return metadataAt;
}

/**
 * Validates the header. It keeps only three numbers for each tensor, so that even a huge bad header
 * is refused with little memory. The tensors must cover the data with no gap or overlap; otherwise
 * a small file could list the same bytes many times, and fill the heap.
 */
function checkHeader(
  op: string,
  json: JsonCursor,
  dataLength: number | undefined,
  isWanted: (entry: HeaderEntry) => boolean,
): void {
  const [begins, ends, namesAt]: number[][] = [[], [], []];
  let layoutError: unknown;
  forEachEntry(op, json, (name, entry, nameAt) => {
    begins.push(entry.data_offsets[0]);
    ends.push(entry.data_offsets[1]);
    namesAt.push(nameAt);
    try {
      if (!layoutError && isWanted(entry)) layoutOf(`${op}: ${quote(name)}`, entry);
    } catch (error) {
      // Thrown at the end, since truncation is the more useful error if the file has both.
      layoutError = error;
    }
  });

  const nameOf = (i: number) => quote(json.from(namesAt[i]).text());
  const order = begins.map((_, i) => i).sort((a, b) => begins[a] - begins[b] || ends[a] - ends[b]);
  let covered = 0;
  for (const i of order) {
    const [begin, end] = [begins[i], ends[i]];
    if (begin !== covered || end < begin) {
      throw formatError(
        op,
        `the header puts ${nameOf(i)} at bytes ${begin} to ${end}, but tensors must follow ` +
          `one another, and the one before ends at ${covered}`,
      );
    }
    if (dataLength !== undefined && end > dataLength) {
      throw truncated(op, nameOf(i), end - begin, dataLength - begin);
    }
    covered = end;
  }
  if (dataLength !== undefined && covered < dataLength) {
    throw formatError(op, `the header describes ${covered} bytes, but ${dataLength} follow it`);
  }
  if (layoutError) throw layoutError;
}

function readMetadata(op: string, json: JsonCursor): Record<string, string> {
  const entries: [string, string][] = [];
  json.members((keyAt) => {
    if (entries.push([json.from(keyAt).text(), json.text()]) <= MAX_METADATA_ENTRIES) return;
    throw formatError(op, `the metadata has more than ${MAX_METADATA_ENTRIES} entries`);
  });
  return Object.fromEntries(entries);
}

/**
 * Reads the header from `head`, the start of a file. The offsets are checked against
 * `fileLength`, if that is known. The dtype and shape are checked for each entry that `isWanted`.
 */
export function readSafetensorsHeader(
  op: string,
  head: Uint8Array,
  fileLength: number | undefined,
  isWanted: (entry: HeaderEntry) => boolean,
): SafetensorsHeader {
  const bytes = findJson(op, head);
  const dataOffset = LENGTH_BYTES + bytes.length;
  const json = new JsonCursor(op, bytes);
  checkHeader(op, json.from(0), fileLength && fileLength - dataOffset, isWanted);

  const entries = new Map<string, HeaderEntry>();
  const metadataAt = forEachEntry(op, json, (name, entry) => {
    if (entries.has(name)) throw formatError(op, `the header names ${quote(name)} twice`);
    entries.set(name, entry);
  });
  return {
    entries,
    dataOffset,
    readMetadata: () => (metadataAt === undefined ? {} : readMetadata(op, json.from(metadataAt))),
  };
}

/** Makes the length field and the JSON, padded so that the data starts at a multiple of 8. */
export function encodeSafetensorsHeader(
  op: string,
  entries: readonly (readonly [string, HeaderEntry])[],
  metadata: readonly (readonly [string, string])[],
): Uint8Array {
  const isMalformed = (text: string) => /\p{Surrogate}/u.test(text);
  const refusal = (what: string) =>
    new StrewError('argument', `${op}: the format does not allow ${what}`);
  for (const [name] of entries) {
    if (name === METADATA_KEY || isMalformed(name)) throw refusal(`the name ${quote(name)}`);
  }
  for (const pair of metadata) {
    if (pair.some(isMalformed)) throw refusal(`the lone surrogate in metadata[${quote(pair[0])}]`);
  }
  for (const [name] of [...entries, ...metadata]) {
    const bytes = new TextEncoder().encode(JSON.stringify(name)).length - '""'.length;
    if (bytes <= MAX_NAME_BYTES) continue;
    const limit = `${MAX_NAME_BYTES} can be read back`;
    throw new StrewError('argument', `${op}: a name has ${bytes} bytes, but at most ${limit}`);
  }
  const members = metadata.length > 0 ? [[METADATA_KEY, Object.fromEntries(metadata)]] : [];
  const text = JSON.stringify(Object.fromEntries([...members, ...entries]));
  const json = new TextEncoder().encode(text);
  const length = Math.ceil(json.length / 8) * 8;
  if (length > MAX_HEADER_BYTES) throw refusal(`a header of more than ${MAX_HEADER_BYTES} bytes`);
  const header = new Uint8Array(LENGTH_BYTES + length).fill(' '.charCodeAt(0));
  fieldsOf(header).setBigUint64(0, BigInt(length), true);
  header.set(json, LENGTH_BYTES);
  return header;
}
