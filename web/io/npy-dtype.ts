// Converts between dtypes and `descr`, the field of an .npy header that names the element type.
import { bytesPerElement, type DType, dtypeNames } from '../dtypes.js';
import { quote, UnsupportedError } from './format-errors.js';
import type { Literal } from './python-literal.js';

/** NumPy writes the first code of each list. The rest are aliases that hold on every platform. */
const SPELLINGS: Readonly<Record<DType, readonly string[]>> = {
  bool: ['b1', '?', 'bool_'],
  int8: ['i1', 'b', 'byte'],
  uint8: ['u1', 'B', 'ubyte'],
  int16: ['i2', 'h', 'short'],
  uint16: ['u2', 'H', 'ushort'],
  int32: ['i4', 'i', 'intc'],
  uint32: ['u4', 'I', 'uintc'],
  int64: ['i8', 'q', 'longlong'],
  uint64: ['u8', 'Q', 'ulonglong'],
  float16: ['f2', 'e', 'half'],
  float32: ['f4', 'f', 'single'],
  float64: ['f8', 'd', 'double', 'float'],
};

const UNSUPPORTED_KINDS = new Map([
  ['U', 'strings'],
  ['S', 'byte strings'],
  ['O', 'pickled Python objects'],
  ['c', 'complex numbers'],
  ['M', 'dates'],
  ['m', 'durations'],
  ['V', 'raw records'],
]);

function unsupportedDtype(where: string, name: string): Error {
  return new UnsupportedError(
    where,
    `unsupported dtype ${name}; save the array as bool, an integer, or float16, 32 or 64`,
  );
}

export function parseDescr(
  where: string,
  descr: string | Literal[],
): { dtype: DType; bigEndian: boolean } {
  if (typeof descr !== 'string') throw unsupportedDtype(where, 'with named fields (structured)');
  const code = descr.replace(/^[<>|=]/, '');
  const dtype = dtypeNames.find((name) => name === code || SPELLINGS[name].includes(code));
  if (dtype) return { dtype, bigEndian: descr.startsWith('>') };
  const kind = UNSUPPORTED_KINDS.get(code.charAt(0));
  throw unsupportedDtype(where, kind ? `${quote(descr)} (${kind})` : quote(descr));
}

/** The little-endian `descr` of a dtype. */
export function descrOf(dtype: DType): string {
  return (bytesPerElement(dtype) === 1 ? '|' : '<') + SPELLINGS[dtype][0];
}
