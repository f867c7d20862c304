import { bytesPerElement } from '../dtypes.js';
import { StrewError } from '../errors.js';
import type { QuantisedTable } from '../ops/tables.js';
import type { NamedTensors, TensorLike } from '../ops/types.js';
import { toTensor } from '../runtime/convert.js';
import { scope } from '../runtime/lifetime.js';
import { badArgument, checkOptions } from '../runtime/options.js';
import { kindOf } from '../runtime/plain.js';
import { tensorFromBytes } from '../runtime/raw.js';
import { Tensor } from '../tensor.js';
import { allocateFile, type FileBytes, viewBytes } from './bytes.js';
import { quote } from './format-errors.js';
import { encodeSafetensorsHeader, readSafetensorsHeader } from './safetensors-header.js';
import { decodeElements, type HeaderEntry, layoutOf, TYPE_CODES } from './safetensors-layout.js';
import { type ReadOptions, select, type TensorsNamed } from './selection.js';
import { storedBits, withBitsInMetadata } from './stored-table.js';

/** Options of `writeSafetensors`. */
export interface WriteSafetensorsOptions {
  /** Strings by name, which `openSafetensors` gives back. */
  metadata?: Readonly<Record<string, string>> | undefined;
}

/** `readSafetensors<QuantisedTable>(bytes)` tells the compiler that the file holds a table. */
export function readSafetensors<Table extends QuantisedTable = never>(
  bytes: [Table] extends [never] ? never : FileBytes,
): QuantisedTable;
/**
 * Reads a safetensors file, and gives its tensors by name. bfloat16 is read as float32. The `codes`
 * of a quantised table come with its `bits`, as a number.
 *
 * @throws A `format` error if the file is damaged or a chosen tensor's dtype is not one of
 * strew's. No tensor is left behind.
 */
export function readSafetensors<Name extends string = string>(
  bytes: FileBytes,
  options?: ReadOptions<Name>,
): TensorsNamed<Name>;
export function readSafetensors(bytes: FileBytes, options?: ReadOptions): object {
  const op = 'readSafetensors';
  const file = viewBytes(op, bytes);
  checkOptions(op, options, ['names']);
  const header = readSafetensorsHeader(op, file, file.length, () => options?.names === undefined);
  const readerOf = (name: string, entry: HeaderEntry): (() => Tensor) => {
    const where = `${op}: ${quote(name)}`;
    const layout = layoutOf(where, entry);
    const stored = file.subarray(header.dataOffset).subarray(...entry.data_offsets);
    const fill = (storage: Uint8Array) => decodeElements(layout, stored, storage, 0);
    return () => tensorFromBytes(where, layout.dtype, layout.shape, fill);
  };
  const bits = storedBits(header, (entry) => scope(() => readerOf('bits', entry)().number()));
  const members = new Map<string, HeaderEntry | number>(header.entries);
  if (bits !== undefined) members.set('bits', bits);
  const chosen = new Map(select(op, members, options));
  // Without their bits, 4-bit codes would be taken for 8-bit ones.
  if (bits !== undefined && chosen.has('codes')) chosen.set('bits', bits);
  // Every entry is checked before any tensor takes memory.
  const readers = [...chosen].map(
    ([name, member]) =>
      [name, typeof member === 'number' ? () => member : readerOf(name, member)] as const,
  );
  return Object.fromEntries(scope(() => readers.map(([name, read]) => [name, read()])));
}

function metadataOf(
  op: string,
  options: WriteSafetensorsOptions | undefined,
): Record<string, string> {
  checkOptions(op, options, ['metadata']);
  const { metadata = {} } = options ?? {};
  if (kindOf(metadata) !== 'Object') {
    throw badArgument(op, 'metadata', metadata, 'a plain object of strings by name');
  }
  const entries = Object.entries(metadata);
  for (const [name, value] of entries) {
    if (typeof value !== 'string')
      throw badArgument(op, `metadata[${quote(name)}]`, value, 'a string');
  }
  return Object.fromEntries(entries);
}

/** Gives the bytes of a safetensors file that holds `tensors`, which must be on wasm, by name. */
export function writeSafetensors<Given extends NamedTensors<Given> & object>(
  tensors: Given,
  options?: WriteSafetensorsOptions,
): Uint8Array<ArrayBuffer>;
/** The same, for a quantised table, or a record whose names are not known to the compiler. */
export function writeSafetensors(
  tensors: Readonly<Record<string, TensorLike>> | QuantisedTable<TensorLike>,
  options?: WriteSafetensorsOptions,
): Uint8Array<ArrayBuffer>;
export function writeSafetensors(
  given: object,
  options?: WriteSafetensorsOptions,
): Uint8Array<ArrayBuffer> {
  const op = 'writeSafetensors';
  const kind = given instanceof Tensor ? 'Tensor' : kindOf(given);
  if (kind !== 'Object') {
    throw new StrewError(
      'argument',
      `${op}: expected an object of tensors by name, such as { table }, not ${kind}`,
    );
  }
  const [tensors, metadata] = withBitsInMetadata(
    op,
    given as Record<string, unknown>,
    metadataOf(op, options),
  );
  return scope(() => {
    // With the widest dtypes first, every tensor is aligned, as readers that mmap the file need.
    const sources = Object.entries(tensors)
      .map(([name, value]) => [name, toTensor(op, quote(name), value)] as const)
      .sort(([, a], [, b]) => bytesPerElement(b.dtype) - bytesPerElement(a.dtype));

    let end = 0;
    const entries = sources.map(([name, source]): [string, HeaderEntry] => {
      const begin = end;
      end += source.storage(op).length;
      const { dtype, shape } = source;
      return [name, { dtype: TYPE_CODES[dtype], shape, data_offsets: [begin, end] }];
    });
    const header = encodeSafetensorsHeader(op, entries, Object.entries(metadata));

    const file = allocateFile(op, header.length + end);
    file.set(header);
    let position = header.length;
    for (const [, source] of sources) {
      const data = source.storage(op);
      file.set(data, position);
      position += data.length;
    }
    return file;
  });
}
