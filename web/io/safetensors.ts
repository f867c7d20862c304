import { bytesPerElement, type DType } from '../dtypes.js';
import { StrewError } from '../errors.js';
import type { TensorLike } from '../ops/types.js';
import { scope } from '../runtime/lifetime.js';
import { tensorBytes, tensorFromBytes } from '../runtime/raw.js';
import { Tensor } from '../tensor.js';
import { allocateFile, type FileBytes, fieldsOf, kindOf, viewBytes } from './bytes.js';
import { formatError, quote } from './format-errors.js';
import {
  encodeSafetensorsHeader,
  type HeaderEntry,
  splitSafetensors,
} from './safetensors-header.js';
import { type ReadOptions, select } from './selection.js';
import { countElements } from './stored-shape.js';
import { toTensor } from './to-tensor.js';

const TYPE_CODES: Readonly<Record<DType, string>> = {
  bool: 'BOOL',
  int8: 'I8',
  uint8: 'U8',
  int16: 'I16',
  uint16: 'U16',
  int32: 'I32',
  uint32: 'U32',
  int64: 'I64',
  uint64: 'U64',
  float16: 'F16',
  float32: 'F32',
  float64: 'F64',
};
const BFLOAT16 = 'BF16';

/** A bfloat16 is the upper half of a float32. */
function widenBfloat16(stored: Uint8Array, storage: Uint8Array): void {
  const [source, target] = [fieldsOf(stored), fieldsOf(storage)];
  for (let i = 0; i < stored.length; i += 2) {
    target.setUint32(2 * i, source.getUint16(i, true) << 16, true);
  }
}

/** Checks an entry, and gives the function that reads it. */
function readerOf(where: string, entry: HeaderEntry, data: Uint8Array): () => Tensor {
  const { dtype: code, shape, data_offsets: offsets } = entry;
  const widens = code === BFLOAT16;
  const dtypes = Object.keys(TYPE_CODES) as DType[];
  const dtype = widens ? 'float32' : dtypes.find((name) => TYPE_CODES[name] === code);
  if (!dtype) {
    const known = [...Object.values(TYPE_CODES), BFLOAT16].join(', ');
    throw formatError(where, `unsupported dtype ${quote(code)}; these are read: ${known}`);
  }
  const stored = data.subarray(...offsets);
  const needed = countElements(where, shape) * (widens ? 2 : bytesPerElement(dtype));
  if (needed !== stored.length) {
    throw formatError(
      where,
      `the header gives ${code} [${shape.join(', ')}], or ${needed} bytes, ` +
        `but its data_offsets span ${stored.length}`,
    );
  }
  return () =>
    tensorFromBytes(where, dtype, shape, (storage) =>
      widens ? widenBfloat16(stored, storage) : storage.set(stored),
    );
}

/**
 * Reads a safetensors file, and gives its tensors by name. bfloat16 is read as float32.
 *
 * @throws A `format` error if the file is damaged or a chosen tensor's dtype is not one of
 * strew's. No tensor is left behind.
 */
export function readSafetensors(bytes: FileBytes, options?: ReadOptions): Record<string, Tensor> {
  const op = 'readSafetensors';
  const { entries, data } = splitSafetensors(op, viewBytes(op, bytes));
  // Every entry is checked before any tensor takes memory.
  const readers = select(op, entries, options).map(
    ([name, entry]) => [name, readerOf(`${op}: ${quote(name)}`, entry, data)] as const,
  );
  return scope(() => Object.fromEntries(readers.map(([name, read]) => [name, read()])));
}

/** Gives the bytes of a safetensors file that holds `tensors`, which must be on wasm, by name. */
export function writeSafetensors(
  tensors: Readonly<Record<string, TensorLike>>,
): Uint8Array<ArrayBuffer> {
  const op = 'writeSafetensors';
  const kind = tensors instanceof Tensor ? 'Tensor' : kindOf(tensors);
  if (kind !== 'Object') {
    throw new StrewError(
      'argument',
      `${op}: expected an object of tensors by name, such as { table }, not ${kind}`,
    );
  }
  return scope(() => {
    // Widest first, which aligns every tensor for readers that map the file.
    const sources = Object.entries(tensors)
      .map(([name, value]) => [name, toTensor(op, quote(name), value)] as const)
      .sort(([, a], [, b]) => bytesPerElement(b.dtype) - bytesPerElement(a.dtype));

    let end = 0;
    const entries = sources.map(([name, source]): [string, HeaderEntry] => {
      const begin = end;
      end += tensorBytes(op, source).length;
      const { dtype, shape } = source;
      return [name, { dtype: TYPE_CODES[dtype], shape, data_offsets: [begin, end] }];
    });
    const header = encodeSafetensorsHeader(op, entries);

    const file = allocateFile(op, header.length + end);
    file.set(header);
    let position = header.length;
    for (const [, source] of sources) {
      const data = tensorBytes(op, source);
      file.set(data, position);
      position += data.length;
    }
    return file;
  });
}
