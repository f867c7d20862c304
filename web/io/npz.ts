import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { type FileBytes, latin1, viewBytes } from './bytes.js';
import { formatError, quote, wrongFormat } from './format-errors.js';
import { decodeNpy } from './npy.js';
import { NPY_HEAD_BYTES, readNpyHeader } from './npy-header.js';
import { type ReadOptions, select } from './selection.js';
import { listZip, type ZipEntry } from './zip-directory.js';
import { isCompressed, peekEntry, unpackEntry } from './zip-entry.js';

const OP = 'readNpz';
const MAX_UNPACKED_BYTES = 2 ** 31;

function listArrays(file: Uint8Array): Map<string, ZipEntry> {
  if (latin1(file.subarray(0, 2)) !== 'PK') throw wrongFormat(OP, 'an .npz file', file);
  const arrays = new Map<string, ZipEntry>();
  for (const entry of listZip(OP, file)) {
    const isFolder = entry.name.endsWith('/');
    if (isFolder) continue;
    const name = entry.name.replace(/\.npy$/, '');
    if (arrays.has(name)) throw formatError(OP, `two arrays are named ${quote(name)}`);
    arrays.set(name, entry);
  }
  return arrays;
}

/**
 * Reads a NumPy `.npz` archive, stored or compressed, and gives its arrays by name.
 *
 * @throws A `format` error if the file is damaged, holds a dtype that is not one of strew's, or
 * would unpack to more than 2 GiB. No tensor is left behind.
 */
export function readNpz(bytes: FileBytes, options?: ReadOptions): Record<string, Tensor> {
  const chosen = select(OP, listArrays(viewBytes(OP, bytes)), options);
  const unpacked = chosen.reduce(
    (sum, [, entry]) => sum + (isCompressed(entry) ? entry.size : 0),
    0,
  );
  if (unpacked > MAX_UNPACKED_BYTES) {
    throw formatError(
      OP,
      `the archive claims to unpack to ${unpacked} bytes; the limit is ${MAX_UNPACKED_BYTES}`,
    );
  }

  // Every header is checked before any array takes memory.
  const readers = chosen.map(([name, entry]) => {
    const where = `${OP}: ${quote(name)}`;
    const header = readNpyHeader(where, peekEntry(where, entry, NPY_HEAD_BYTES), entry.size);
    return () => [name, decodeNpy(where, header, unpackEntry(where, entry))] as const;
  });
  return scope(() => Object.fromEntries(readers.map((read) => read())));
}
