import { fieldsOf } from './bytes.js';

const POLYNOMIAL = 0xedb88320;

let tables: Int32Array | undefined;

/** Four tables of 256: what a byte contributes when 0, 1, 2 or 3 more bytes follow it. */
function makeTables(): Int32Array {
  return Int32Array.from({ length: 4 * 256 }, (_, entry) => {
    let crc = entry % 256;
    for (let bit = 8 * (1 + (entry >> 8)); bit > 0; bit--) {
      crc = (crc >>> 1) ^ (crc & 1 ? POLYNOMIAL : 0);
    }
    return crc;
  });
}

/** Zip's checksum of `bytes`, continuing from that of what came before. fflate exports none. */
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
