import { StrewError } from '../errors.js';
import { fieldsOf, kindOf, latin1, utf8 } from './bytes.js';
import { formatError, quote, truncated, wrongFormat } from './format-errors.js';
import { checkJsonBounds } from './json-bounds.js';

const LENGTH_BYTES = 8;
/** The limit of the format's own implementation. */
const MAX_HEADER_BYTES = 100_000_000;
const METADATA_KEY = '__metadata__';

/** A tensor as the header describes it; offsets count from the header's end. */
export interface HeaderEntry {
  dtype: string;
  shape: readonly number[];
  data_offsets: readonly [number, number];
}

const isCounts = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((item) => Number.isSafeInteger(item) && item >= 0);

function isEntry(value: unknown): value is HeaderEntry {
  const { dtype, shape, data_offsets: offsets } = (value ?? {}) as Record<string, unknown>;
  return typeof dtype === 'string' && isCounts(shape) && isCounts(offsets) && offsets.length === 2;
}

function parseJson(op: string, bytes: Uint8Array): object {
  checkJsonBounds(op, bytes);
  try {
    const header: unknown = JSON.parse(utf8(bytes) ?? '');
    if (kindOf(header) === 'Object') return header as object;
  } catch {
    // Reported below, without the engine's wording.
  }
  throw formatError(op, `the header, of ${bytes.length} bytes, is not a JSON object in UTF-8`);
}

/** The tensors must tile the data, so that a small file cannot claim the same bytes many times. */
function checkTiling(op: string, entries: Map<string, HeaderEntry>, dataLength: number): void {
  const spans = [...entries].map(([name, { data_offsets }]) => [...data_offsets, name] as const);
  let covered = 0;
  for (const [begin, end, name] of spans.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    if (begin !== covered || end < begin) {
      throw formatError(
        op,
        `the header puts ${quote(name)} at bytes ${begin} to ${end}, but tensors must follow ` +
          `one another, and the one before ends at ${covered}`,
      );
    }
    if (end > dataLength) throw truncated(op, quote(name), end - begin, dataLength - begin);
    covered = end;
  }
  if (covered < dataLength) {
    throw formatError(op, `the header describes ${covered} bytes, but ${dataLength} follow it`);
  }
}

/** Splits a file into its checked header entries and the data that they point into. */
export function splitSafetensors(
  op: string,
  file: Uint8Array,
): { entries: Map<string, HeaderEntry>; data: Uint8Array } {
  // A real length has its upper bytes zero, which text never has.
  const startsWithLength = file.length > 0 && file.subarray(6, LENGTH_BYTES).every((byte) => !byte);
  const first = latin1(file.subarray(LENGTH_BYTES, LENGTH_BYTES + 1));
  const startsWithObject = first === '{' || (startsWithLength && /[ \t\n\r]/.test(first));
  const isCutShort = file.length <= LENGTH_BYTES && startsWithLength;
  if (isCutShort) throw truncated(op, 'the header', LENGTH_BYTES + '{}'.length, file.length);
  if (!startsWithObject) throw wrongFormat(op, 'a safetensors file', file);

  const claimed = fieldsOf(file).getBigUint64(0, true);
  if (claimed > MAX_HEADER_BYTES) {
    throw formatError(op, `the header claims ${claimed} bytes; the limit is ${MAX_HEADER_BYTES}`);
  }
  const length = Number(claimed);
  const rest = file.subarray(LENGTH_BYTES);
  if (length > rest.length) throw truncated(op, 'the header', length, rest.length);

  const entries = new Map<string, HeaderEntry>();
  for (const [name, entry] of Object.entries(parseJson(op, rest.subarray(0, length)))) {
    if (name === METADATA_KEY) continue;
    if (!isEntry(entry)) {
      throw formatError(
        op,
        `the header lacks a valid dtype, shape or data_offsets for ${quote(name)}`,
      );
    }
    entries.set(name, entry);
  }
  checkTiling(op, entries, rest.length - length);
  return { entries, data: rest.subarray(length) };
}

/** All that precedes the data, padded so that the data starts at a multiple of 8. */
export function encodeSafetensorsHeader(
  op: string,
  entries: readonly (readonly [string, HeaderEntry])[],
): Uint8Array {
  for (const [name] of entries) {
    if (name === METADATA_KEY || /\p{Surrogate}/u.test(name)) {
      throw new StrewError('argument', `${op}: the format does not allow the name ${quote(name)}`);
    }
  }
  const json = new TextEncoder().encode(JSON.stringify(Object.fromEntries(entries)));
  const length = Math.ceil(json.length / 8) * 8;
  const header = new Uint8Array(LENGTH_BYTES + length).fill(' '.charCodeAt(0));
  fieldsOf(header).setBigUint64(0, BigInt(length), true);
  header.set(json, LENGTH_BYTES);
  return header;
}
