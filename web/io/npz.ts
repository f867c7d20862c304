// Reads .npz files, which are zip archives with one .npy file, or member, for each array.
import { StrewError } from '../errors.js';
import { type Resource, scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { type FileBytes, latin1, viewBytes } from './bytes.js';
import { formatError, quote, UnsupportedError, wrongFormat } from './format-errors.js';
import { decodeNpy } from './npy.js';
import { NPY_HEAD_BYTES, type NpyHeader, readNpyHeader } from './npy-header.js';
import { type ReadOptions, select, type TensorsNamed } from './selection.js';
import { listZip, type ZipEntry } from './zip-directory.js';
import { isCompressed, peekEntry, unpackEntry } from './zip-entry.js';

const ENDING = /\.npy$/;
const MAX_UNPACKED_BYTES = 2 ** 31;

/** `await`, `JSON.stringify` and `scope` read these keys of any object, so they must not throw. */
const PROBED_KEYS: readonly string[] = ['then', 'toJSON', 'life' satisfies keyof Resource];

/**
 * The archive's members, by name without the `.npy` ending. As in NumPy, the last of two entries
 * with one name wins, and `x.npy` keeps its ending if the archive also has an entry `x`.
 */
export function listMembers(op: string, file: Uint8Array): Map<string, ZipEntry> {
  if (latin1(file.subarray(0, 2)) !== 'PK') throw wrongFormat(op, 'an .npz file', file);
  const entries = listZip(op, file).filter(({ name }) => !name.endsWith('/'));
  const bareNames = new Set(entries.map(({ name }) => name).filter((name) => !ENDING.test(name)));
  return new Map(
    entries.map((entry) => {
      const stem = entry.name.replace(ENDING, '');
      return [bareNames.has(stem) ? entry.name : stem, entry];
    }),
  );
}

function checkUnpackedSize(op: string, entries: readonly ZipEntry[]): void {
  const unpacked = entries.filter(isCompressed).reduce((sum, { size }) => sum + size, 0);
  if (unpacked <= MAX_UNPACKED_BYTES) return;
  throw formatError(
    op,
    `the archive claims to unpack to ${unpacked} bytes; the limit is ${MAX_UNPACKED_BYTES}`,
  );
}

/** Gives a member's header or, if it is not a numeric array, a message. Throws if it is damaged. */
function inspect(where: string, entry: ZipEntry): NpyHeader | string {
  try {
    return readNpyHeader(where, peekEntry(where, entry, NPY_HEAD_BYTES), entry.size);
  } catch (error) {
    if (!(error instanceof UnsupportedError)) throw error;
    // Damage can make a numeric array look like another kind, and only the checksum shows that.
    if (ENDING.test(entry.name)) unpackEntry(where, entry);
    return error.message;
  }
}

function throwWhenAskedFor(arrays: object, name: string, message: string): void {
  if (PROBED_KEYS.includes(name)) return;
  Object.defineProperty(arrays, name, {
    configurable: true,
    get() {
      throw new StrewError('format', message);
    },
  });
}

/**
 * Reads the `chosen` members. A member that is not a numeric array is an error at once if
 * `required` is set. Otherwise it becomes a property that throws when it is read.
 */
export function readMembers(
  op: string,
  chosen: readonly [string, ZipEntry][],
  required: boolean,
): Record<string, Tensor> {
  checkUnpackedSize(
    op,
    chosen.map(([, entry]) => entry),
  );

  // Every header is checked before any array takes memory.
  const readers: (() => [string, Tensor])[] = [];
  const others = new Map<string, string>();
  for (const [name, entry] of chosen) {
    const where = `${op}: ${quote(name)}`;
    const found = inspect(where, entry);
    if (typeof found !== 'string') {
      readers.push(() => [name, decodeNpy(where, found, unpackEntry(where, entry))]);
    } else if (required) {
      throw new StrewError('format', found);
    } else {
      others.set(name, found);
    }
  }
  const arrays = Object.fromEntries(scope(() => readers.map((read) => read())));
  for (const [name, message] of others) throwWhenAskedFor(arrays, name, message);
  return arrays;
}

/**
 * Reads a NumPy `.npz` archive, stored or compressed, and gives its arrays by name. A member that
 * is not a numeric array is not enumerable, and is a `format` error only when it is asked for.
 *
 * @throws A `format` error if the file is damaged or would unpack to more than 2 GiB. No tensor is
 * left behind.
 */
export function readNpz<Name extends string = string>(
  bytes: FileBytes,
  options?: ReadOptions<Name>,
): TensorsNamed<Name> {
  const op = 'readNpz';
  const chosen = select(op, listMembers(op, viewBytes(op, bytes)), options);
  return readMembers(op, chosen, options?.names !== undefined) as TensorsNamed<Name>;
}
