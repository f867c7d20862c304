// The header of an .npy file: a magic string, a version, a length, and then a Python dict that
// gives the array's dtype, order and shape.
import { bytesPerElement, type DType } from '../dtypes.js';
import { showShape } from '../shapes.js';
import { fieldsOf, latin1 } from './bytes.js';
import { formatError, quote, truncated, UnsupportedError, wrongFormat } from './format-errors.js';
import { descrOf, parseDescr } from './npy-dtype.js';
import { parsePythonLiteral } from './python-literal.js';
import { countElements } from './stored-shape.js';

const MAGIC = '\x93NUMPY';
const MAX_HEADER_BYTES = 65_535;
/** The bytes before the dict. The length field has two bytes in version 1, and four afterwards. */
const SHORT_PREFIX_BYTES = 10;
const LONG_PREFIX_BYTES = 12;
const DATA_ALIGNMENT = 64;

/** This much of a file's start is always enough for `readNpyHeader`. */
export const NPY_HEAD_BYTES = LONG_PREFIX_BYTES + MAX_HEADER_BYTES;

export interface NpyHeader {
  dtype: DType;
  shape: number[];
  bigEndian: boolean;
  fortranOrder: boolean;
  dataOffset: number;
}

function parseDict(where: string, text: string): Omit<NpyHeader, 'dataOffset'> {
  const dict = parsePythonLiteral(text);
  if (dict instanceof Map && dict.size === 3) {
    const descr = dict.get('descr');
    const fortranOrder = dict.get('fortran_order');
    // Some writers leave the comma out of (n,).
    const shape = [dict.get('shape')].flat();
    if (
      (typeof descr === 'string' || Array.isArray(descr)) &&
      typeof fortranOrder === 'boolean' &&
      shape.every((dim) => typeof dim === 'number')
    ) {
      return { ...parseDescr(where, descr), shape, fortranOrder };
    }
  }
  throw formatError(
    where,
    `the header is not a dict of descr, fortran_order and shape: ${quote(text.trim())}`,
  );
}

/** The text of the header at the start of a file, and where the data begins. */
function splitNpy(where: string, head: Uint8Array): { dict: string; dataOffset: number } {
  if (head.length === 0 || !MAGIC.startsWith(latin1(head.subarray(0, MAGIC.length)))) {
    throw wrongFormat(where, 'an .npy file', head);
  }
  if (head.length < LONG_PREFIX_BYTES) {
    throw truncated(where, 'the header', LONG_PREFIX_BYTES, head.length);
  }
  const fields = fieldsOf(head);
  const [major, minor] = [fields.getUint8(6), fields.getUint8(7)];
  if (major < 1 || major > 3 || minor !== 0) {
    throw new UnsupportedError(
      where,
      `.npy version ${major}.${minor} is unknown; 1.0, 2.0 and 3.0 are read`,
    );
  }

  const start = major === 1 ? SHORT_PREFIX_BYTES : LONG_PREFIX_BYTES;
  const length = major === 1 ? fields.getUint16(8, true) : fields.getUint32(8, true);
  if (length > MAX_HEADER_BYTES) {
    throw new UnsupportedError(
      where,
      `the header claims ${length} bytes; the limit is ${MAX_HEADER_BYTES}`,
    );
  }
  const dataOffset = start + length;
  if (dataOffset > head.length) throw truncated(where, 'the header', length, head.length - start);

  // Version 3 is UTF-8, but Latin-1 is enough: only structured dtypes, which are refused anyway,
  // have characters beyond ASCII.
  return { dict: latin1(head.subarray(start, dataOffset)), dataOffset };
}

/**
 * Reads a file whose array is one short ASCII string, such as SciPy's "csr". Dropping the zero
 * bytes decodes both of NumPy's string types, bytes and UTF-32.
 */
export function readNpyWord(where: string, head: Uint8Array): string {
  const { dataOffset } = splitNpy(where, head);
  return latin1(head.subarray(dataOffset)).replaceAll('\0', '');
}

/**
 * Reads the header from `head`, the start of a file, and checks that the file is long enough. As in
 * NumPy, other data may follow the array, such as a second `np.save` into the same file.
 */
export function readNpyHeader(where: string, head: Uint8Array, fileLength: number): NpyHeader {
  const { dict, dataOffset } = splitNpy(where, head);
  const header = parseDict(where, dict);
  const needed = countElements(where, header.shape) * bytesPerElement(header.dtype);
  const left = fileLength - dataOffset;
  const array = `${header.dtype} ${showShape(header.shape)}`;
  if (needed > left) throw truncated(where, array, needed, left);
  return { ...header, dataOffset };
}

/** Makes the header of a version 1.0, little-endian, row-major file. */
export function encodeNpyHeader(dtype: DType, shape: readonly number[]): Uint8Array {
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const dict = `{'descr': '${descrOf(dtype)}', 'fortran_order': False, 'shape': (${tuple}), }`;
  const total = Math.ceil((SHORT_PREFIX_BYTES + dict.length + 1) / DATA_ALIGNMENT) * DATA_ALIGNMENT;
  const length = total - SHORT_PREFIX_BYTES;
  const prefix = MAGIC + String.fromCharCode(1, 0, length & 0xff, length >> 8);
  return Uint8Array.from(`${prefix}${dict.padEnd(length - 1)}\n`, (char) => char.charCodeAt(0));
}
