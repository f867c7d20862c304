import { bytesPerElement } from '../dtypes.js';
import { StrewError } from '../errors.js';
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

/** Options of `writeSafetensors`. */
export interface WriteSafetensorsOptions {
  /** Strings by name, which `openSafetensors` gives back. */
  metadata?: Readonly<Record<string, string>> | undefined;
}

/**
 * Reads a safetensors file, and gives its tensors by name. bfloat16 is read as float32.
 *
 * @throws A `format` error if the file is damaged or a chosen tensor's dtype is not one of
 * strew's. No tensor is left behind.
 */
export function readSafetensors<Name extends string = string>(
  bytes: FileBytes,
  options?: ReadOptions<Name>,
): TensorsNamed<Name> {
  const op = 'readSafetensors';
  const file = viewBytes(op, bytes);
  checkOptions(op, options, ['names']);
  const { entries, dataOffset } = readSafetensorsHeader(
    op,
    file,
    file.length,
    () => options?.names === undefined,
  );
  // Every entry is checked before any tensor takes memory.
  const readers = select(op, entries, options).map(([name, entry]) => {
    const where = `${op}: ${quote(name)}`;
    const layout = layoutOf(where, entry);
    const stored = file.subarray(dataOffset).subarray(...entry.data_offsets);
    const fill = (storage: Uint8Array) => decodeElements(layout, stored, storage, 0);
    return () => [name, tensorFromBytes(where, layout.dtype, layout.shape, fill)] as const;
  });
  return Object.fromEntries(scope(() => readers.map((read) => read()))) as TensorsNamed<Name>;
}

function metadataOf(op: string, options: WriteSafetensorsOptions | undefined): [string, string][] {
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
  return entries;
}

/** Gives the bytes of a safetensors file that holds `tensors`, which must be on wasm, by name. */
export function writeSafetensors<Given extends NamedTensors<Given> & object>(
  tensors: Given,
  options?: WriteSafetensorsOptions,
): Uint8Array<ArrayBuffer>;
/** The same, for a record whose names are not known to the compiler. */
export function writeSafetensors(
  tensors: Readonly<Record<string, TensorLike>>,
  options?: WriteSafetensorsOptions,
): Uint8Array<ArrayBuffer>;
export function writeSafetensors(
  tensors: Readonly<Record<string, TensorLike>>,
  options?: WriteSafetensorsOptions,
): Uint8Array<ArrayBuffer> {
  const op = 'writeSafetensors';
  const kind = tensors instanceof Tensor ? 'Tensor' : kindOf(tensors);
  if (kind !== 'Object') {
    throw new StrewError(
      'argument',
      `${op}: expected an object of tensors by name, such as { table }, not ${kind}`,
    );
  }
  const metadata = metadataOf(op, options);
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
    const header = encodeSafetensorsHeader(op, entries, metadata);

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
