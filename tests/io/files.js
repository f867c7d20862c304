// Builds files by hand, so that the readers are tested on bytes that the writers did not make.

import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';

export const text = (string) => Buffer.from(string, 'utf8');
export const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);

export function npyWithHeader(dict, data = [], version = 1) {
  const length = Buffer.alloc(version === 1 ? 2 : 4);
  length.writeUIntLE(dict.length + 1, 0, length.length);
  const start = Buffer.from([0x93, ...text('NUMPY'), version, 0]);
  return Buffer.concat([start, length, text(`${dict}\n`), Buffer.from(data)]);
}

export function npy(descr, shape, data, { fortran = false, version } = {}) {
  const order = fortran ? 'True' : 'False';
  const tuple = shape.map((dim) => `${dim},`).join(' ');
  const dict = `{'descr': '${descr}', 'fortran_order': ${order}, 'shape': (${tuple}), }`;
  return npyWithHeader(dict, data, version);
}

/** `level` 0 stores the entries. */
export const zip = (entries, level = 6) =>
  Buffer.from(zipSync(entries, { level, mtime: '2020-01-02' }));

/** Where the first entry of a zip archive's directory starts. */
const directoryOf = (archive) => archive.indexOf('PK\x01\x02', 0, 'latin1');

/** Where each field lies in a directory entry. */
export const FIELDS = { flags: 8, method: 10, checksum: 16, packedSize: 20, size: 24 };

/** `archive` with a 16- or 32-bit field of its first directory entry overwritten. */
export function withField(archive, offset, value, width = 4) {
  const copy = Buffer.from(archive);
  copy.writeUIntLE(value, directoryOf(copy) + offset, width);
  return copy;
}

/** An archive of `file` as x.npy, whose deflate stream is zlib's after `edit` has had it. */
export function zipByZlib(file, edit = (stream) => stream) {
  // Between gzip's header and its trailer lies plain deflate.
  const gzip = gzipSync(file, { level: 1 });
  let archive = zip({ 'x.npy': edit(gzip.subarray(10, -8)) }, 0);
  archive = withField(archive, FIELDS.method, 8, 2);
  archive = withField(archive, FIELDS.checksum, gzip.readUInt32LE(gzip.length - 8));
  return withField(archive, FIELDS.size, file.length);
}

/** A one-entry archive rewritten as Zip64, as NumPy writes archives past 2 GiB. */
export function asZip64(archive) {
  const start = directoryOf(archive);
  const entry = Buffer.from(archive.subarray(start, -22));
  const extra = Buffer.alloc(28);
  extra.writeUInt32LE(0x00180001);
  for (const [i, field] of [24, 20, 42].entries()) {
    extra.writeUInt32LE(entry.readUInt32LE(field), 4 + 8 * i);
    entry.writeUInt32LE(0xffffffff, field);
  }
  entry.writeUInt16LE(extra.length, 30);

  const [end64, locator] = [Buffer.alloc(56), Buffer.alloc(20)];
  end64.writeUInt32LE(0x06064b50);
  end64.writeUInt32LE(1, 32);
  end64.writeUInt32LE(entry.length + extra.length, 40);
  end64.writeUInt32LE(start, 48);
  locator.writeUInt32LE(0x07064b50);
  locator.writeUInt32LE(start + entry.length + extra.length, 8);
  const end = Buffer.from(archive.subarray(-22)).fill(0xff, 8, 20);
  return Buffer.concat([archive.subarray(0, start), entry, extra, end64, locator, end]);
}

/** `header` is an object, or JSON text. */
export function safetensors(header, data = []) {
  const json = text(typeof header === 'string' ? header : JSON.stringify(header));
  return Buffer.concat([bytesOf(BigUint64Array.of(BigInt(json.length))), json, Buffer.from(data)]);
}

export const entry = (dtype, shape, begin, end) => ({ dtype, shape, data_offsets: [begin, end] });
