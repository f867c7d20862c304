// The dtypes of safetensors, and how an entry's stored bytes become a tensor's elements.
import { bytesPerElement, type DType, dtypeNames } from '../dtypes.js';
import { showShape } from '../shapes.js';
import { fieldsOf } from './bytes.js';
import { formatError, quote, UnsupportedError } from './format-errors.js';
import { countElements } from './stored-shape.js';

export const TYPE_CODES: Readonly<Record<DType, string>> = {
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

/** A tensor as the header describes it; offsets count from the header's end. */
export interface HeaderEntry {
  dtype: string;
  shape: readonly number[];
  data_offsets: readonly [number, number];
}

export interface Layout {
  /** The dtype of the tensor that is made, which is float32 for a stored bfloat16. */
  dtype: DType;
  shape: readonly number[];
  isBfloat16: boolean;
}

/** The dtype that an entry is read as, or `undefined` if strew has no such dtype. */
export function dtypeOf({ dtype: code }: HeaderEntry): DType | undefined {
  return code === BFLOAT16 ? 'float32' : dtypeNames.find((name) => TYPE_CODES[name] === code);
}

/** Checks that an entry can be read, and that its shape and dtype match its byte range. */
export function layoutOf(where: string, entry: HeaderEntry): Layout {
  const { dtype: code, shape, data_offsets: offsets } = entry;
  const dtype = dtypeOf(entry);
  if (!dtype) {
    const known = [...Object.values(TYPE_CODES), BFLOAT16].join(', ');
    throw new UnsupportedError(where, `unsupported dtype ${quote(code)}; these are read: ${known}`);
  }
  const isBfloat16 = code === BFLOAT16;
  const needed = countElements(where, shape) * (isBfloat16 ? 2 : bytesPerElement(dtype));
  const span = offsets[1] - offsets[0];
  if (needed !== span) {
    throw formatError(
      where,
      `the header gives ${code} ${showShape(shape)}, or ${needed} bytes, ` +
        `but its data_offsets span ${span}`,
    );
  }
  return { dtype, shape, isBfloat16 };
}

/**
 * Converts `stored` bytes into a tensor's `storage`. `offset` is where they start in the tensor,
 * counted in stored bytes; for bfloat16 that is half the offset in `storage`.
 */
export function decodeElements(
  { dtype, isBfloat16 }: Layout,
  stored: Uint8Array,
  storage: Uint8Array,
  offset: number,
): void {
  if (isBfloat16) {
    // A bfloat16 is the upper half of a float32.
    const [source, target] = [fieldsOf(stored), fieldsOf(storage)];
    for (let i = 0; i < stored.length; i += 2) {
      target.setUint32(2 * (offset + i), source.getUint16(i, true) << 16, true);
    }
  } else if (dtype === 'bool') {
    for (let i = 0; i < stored.length; i++) storage[offset + i] = stored[i] ? 1 : 0;
  } else {
    storage.set(stored, offset);
  }
}
