// The CRC-32 checksum of zip archives, which fflate does not export. It takes four bytes at a time.
import { fieldsOf } from './bytes.js';

const POLYNOMIAL = 0xedb88320;

let tables: Int32Array | undefined;

/** Table k gives what each byte value adds to the checksum when k more bytes follow that byte. */
function makeTables(): Int32Array {
  return Int32Array.from({ length: 4 * 256 }, (_, entry) => {
    let crc = entry % 256;
    for (let bit = 8 * (1 + (entry >> 8)); bit > 0; bit--) {
      crc = (crc >>> 1) ^ (crc & 1 ? POLYNOMIAL : 0);
    }
    return crc;
  });
}

/** Extends the checksum `before`, which is 0 at the start of the data, over `bytes`. */
export function crc32(bytes: Uint8Array, before: number): number {
  tables ??= makeTables();
  const table = tables;
  const lookUp = (following: number, byte: number) => table[following * 256 + (byte & 255)] ?? 0;
  const words = fieldsOf(bytes);
  let crc = ~before;
  let i = 0;
  for (; i + 4 <= bytes.length; i += 4) {
    crc ^= words.getInt32(i, true);
    crc = lookUp(3, crc) ^ lookUp(2, crc >> 8) ^ lookUp(1, crc >> 16) ^ lookUp(0, crc >> 24);
  }
  for (; i < bytes.length; i++) crc = (crc >>> 8) ^ lookUp(0, crc ^ words.getUint8(i));
  return ~crc >>> 0;
}
