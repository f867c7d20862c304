// Lists the entries of a zip archive, from the central directory at its end. The numeric offsets
// below are the positions of fields in the records of the zip format.
//
// fflate has a zip reader too, but it trusts the sizes in the directory, ignores checksums and
// copies uncompressed entries. So only fflate's inflater is used.

import { fieldsOf, latin1, utf8 } from './bytes.js';
import { formatError, quote } from './format-errors.js';
import { checkNameLength } from './stored-name.js';

export interface ZipEntry {
  name: string;
  /** The entry's data, still compressed, as a view of the archive. */
  packed: Uint8Array;
  method: number;
  isEncrypted: boolean;
  /** The size and checksum of the unpacked data, as the directory claims them. */
  size: number;
  checksum: number;
}

/** The signature and the fixed length of each kind of record. */
const LOCAL_HEADER = { signature: 0x04034b50, length: 30 };
const DIRECTORY_ENTRY = { signature: 0x02014b50, length: 46 };
const END = { signature: 0x06054b50, length: 22 };
const END_64 = { signature: 0x06064b50, length: 56 };
const END_64_LOCATOR = { signature: 0x07064b50, length: 20 };
type RecordKind = typeof END;

const MAX_COMMENT_BYTES = 0xffff;
/** A 32-bit field holds this when its value is in the Zip64 extra field. */
const SEE_ZIP64 = 0xffffffff;
const ZIP64_FIELD_ID = 1;

/** Reads little-endian fields. A read past the end of the archive is a `format` error. */
class Archive {
  private readonly fields: DataView;

  constructor(
    readonly op: string,
    readonly bytes: Uint8Array,
  ) {
    this.fields = fieldsOf(bytes);
  }

  damaged(problem: string): Error {
    return formatError(this.op, `the zip archive is truncated or damaged: ${problem}`);
  }

  slice(start: number, length: number): Uint8Array {
    if (start + length > this.bytes.length) {
      throw this.damaged(`it refers to ${length} bytes at ${start}, but has ${this.bytes.length}`);
    }
    return this.bytes.subarray(start, start + length);
  }

  uint(start: number, width: 2 | 4 | 8): number {
    return this.slice(start, width).reduceRight((value, byte) => value * 256 + byte, 0);
  }

  has({ signature, length }: RecordKind, start: number): boolean {
    const fits = start >= 0 && start + length <= this.bytes.length;
    return fits && this.fields.getUint32(start, true) === signature;
  }

  expect(kind: RecordKind, start: number): void {
    if (!this.has(kind, start)) throw this.damaged(`no record starts at byte ${start}`);
  }
}

interface Directory {
  start: number;
  end: number;
  count: number;
  /** How many bytes of other data precede the archive. Stored offsets do not count them. */
  shift: number;
}

/** Searches backwards for the end record, which a comment may follow, and reads it. */
function findDirectory(zip: Archive): Directory {
  const last = zip.bytes.length - END.length;
  let end = last;
  while (!zip.has(END, end)) {
    if (--end < Math.max(last - MAX_COMMENT_BYTES, 0))
      throw zip.damaged('its directory is missing');
  }
  let [count, size, offset] = [zip.uint(end + 10, 2), zip.uint(end + 12, 4), zip.uint(end + 16, 4)];
  const locator = end - END_64_LOCATOR.length;
  if (zip.has(END_64_LOCATOR, locator)) {
    end = locator - END_64.length;
    if (!zip.has(END_64, end)) end = zip.uint(locator + 8, 8);
    zip.expect(END_64, end);
    [count, size, offset] = [zip.uint(end + 32, 8), zip.uint(end + 40, 8), zip.uint(end + 48, 8)];
  }
  const start = zip.has(DIRECTORY_ENTRY, end - size) ? end - size : offset;
  return { start, end, count, shift: start - offset };
}

/**
 * Finds the Zip64 field among an entry's extra fields, which lie from `start` to `end`. Gives a
 * function from a 32-bit field to its true value. The Zip64 field holds only the values that did
 * not fit, so the function must be called in their order: size, packed size, offset.
 */
function zip64Widener(zip: Archive, start: number, end: number): (narrow: number) => number {
  let field = start;
  while (field + 4 <= end && zip.uint(field, 2) !== ZIP64_FIELD_ID) {
    field += 4 + zip.uint(field + 2, 2);
  }
  let next = field + 4;
  return (narrow) => {
    if (narrow !== SEE_ZIP64) return narrow;
    next += 8;
    if (next > end) throw zip.damaged('an entry lacks its Zip64 sizes');
    return zip.uint(next - 8, 8);
  };
}

/** The bytes that an entry occupies, from the start of its local header to the end of its data. */
type Span = [start: number, end: number];

function readEntry(
  zip: Archive,
  start: number,
  shift: number,
): { entry: ZipEntry; span: Span; next: number } {
  zip.expect(DIRECTORY_ENTRY, start);
  const nameBytes = zip.slice(start + DIRECTORY_ENTRY.length, zip.uint(start + 28, 2));
  checkNameLength(zip.op, nameBytes.length);
  const name = utf8(nameBytes) ?? latin1(nameBytes);
  const extraStart = start + DIRECTORY_ENTRY.length + nameBytes.length;
  const extraEnd = extraStart + zip.uint(start + 30, 2);
  const widen = zip64Widener(zip, extraStart, extraEnd);
  const size = widen(zip.uint(start + 24, 4));
  const packedSize = widen(zip.uint(start + 20, 4));
  const local = shift + widen(zip.uint(start + 42, 4));

  zip.expect(LOCAL_HEADER, local);
  const localName = zip.slice(local + LOCAL_HEADER.length, zip.uint(local + 26, 2));
  if (latin1(localName) !== latin1(nameBytes)) {
    throw zip.damaged(`${quote(name)} has another name in its own header`);
  }
  const dataStart = local + LOCAL_HEADER.length + localName.length + zip.uint(local + 28, 2);
  const entry = {
    name,
    packed: zip.slice(dataStart, packedSize),
    method: zip.uint(start + 10, 2),
    isEncrypted: (zip.uint(start + 8, 2) & 1) !== 0,
    size,
    checksum: zip.uint(start + 16, 4),
  };
  return { entry, span: [local, dataStart + packedSize], next: extraEnd + zip.uint(start + 32, 2) };
}

/** Entries must not overlap, or a small file could list the same bytes many times. */
function checkNoOverlap(zip: Archive, spans: Span[]): void {
  let covered = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start < covered) throw zip.damaged('its entries overlap');
    covered = end;
  }
}

/** The entries of a zip archive, as views of `bytes`. Nothing is unpacked. */
export function listZip(op: string, bytes: Uint8Array): ZipEntry[] {
  const zip = new Archive(op, bytes);
  const { start, end, count, shift } = findDirectory(zip);
  const entries: ZipEntry[] = [];
  const spans: Span[] = [[start, end]];
  let position = start;
  // The loop does not rely on `count`, since writers without Zip64 let that wrap at 65,536.
  while (position < end) {
    const { entry, span, next } = readEntry(zip, position, shift);
    entries.push(entry);
    spans.push(span);
    position = next;
  }
  if (position !== end || entries.length < count) {
    throw zip.damaged(`its directory does not end after ${count} entries`);
  }
  checkNoOverlap(zip, spans);
  return entries;
}
