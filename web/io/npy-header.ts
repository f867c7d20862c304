import { bytesPerElement, type DType } from '../dtypes.js';
import { fieldsOf, latin1 } from './bytes.js';
import { formatError, quote, truncated, wrongFormat } from './format-errors.js';
import { countElements } from './stored-shape.js';

const MAGIC = '\x93NUMPY';
const MAX_HEADER_BYTES = 65_535;
/** The magic string, the version and the header's length: in version 1, and in later ones. */
const SHORT_PREFIX_BYTES = 10;
const LONG_PREFIX_BYTES = 12;
const DATA_ALIGNMENT = 64;

/** This much of a file's start is always enough for `readNpyHeader`. */
export const NPY_HEAD_BYTES = LONG_PREFIX_BYTES + MAX_HEADER_BYTES;

const TYPE_CODES: Readonly<Record<DType, string>> = {
  bool: 'b1',
  int8: 'i1',
  uint8: 'u1',
  int16: 'i2',
  uint16: 'u2',
  int32: 'i4',
  uint32: 'u4',
  int64: 'i8',
  uint64: 'u8',
  float16: 'f2',
  float32: 'f4',
  float64: 'f8',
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

export interface NpyHeader {
  dtype: DType;
  shape: number[];
  bigEndian: boolean;
  fortranOrder: boolean;
  dataOffset: number;
}

function unsupportedDtype(where: string, name: string): Error {
  return formatError(
    where,
    `unsupported dtype ${name}; save the array as bool, an integer, or float16, 32 or 64`,
  );
}

function parseDtype(where: string, descr: string): DType {
  const code = descr.replace(/^[<>|=]/, '').replace('?', TYPE_CODES.bool);
  const dtype = (Object.keys(TYPE_CODES) as DType[]).find((name) => TYPE_CODES[name] === code);
  if (dtype) return dtype;
  const kind = UNSUPPORTED_KINDS.get(code.charAt(0));
  throw unsupportedDtype(where, kind ? `${quote(descr)} (${kind})` : quote(descr));
}

/** The header is a Python dict of three literals. It is matched, never evaluated. */
function parseDict(where: string, text: string): Omit<NpyHeader, 'dataOffset'> {
  const dict = text.trim().replaceAll('"', "'").replace(/\s+/g, ' ');
  if (/'descr' ?: ?\[/.test(dict)) throw unsupportedDtype(where, 'with named fields (structured)');

  const entry = / ?'(\w+)' ?: ?('[^']*'|True|False|\([^()]*\)) ?(?:,|$)/gy;
  const body = /^\{(.*)\}$/.exec(dict)?.[1] ?? '';
  const entries = [...body.matchAll(entry)];
  const values = new Map(entries.map(([, key, value]) => [key, value]));
  const descr = /^'(.*)'$/.exec(values.get('descr') ?? '')?.[1];
  const order = /^(True|False)$/.exec(values.get('fortran_order') ?? '')?.[1];
  const tuple = /^\((.*)\)$/.exec(values.get('shape') ?? '')?.[1]?.replace(/, ?$/, '');
  const dims = tuple?.trim() === '' ? [] : tuple?.split(',');
  const isComplete = entries.length === 3 && body.replace(entry, '').trim() === '';
  // Python 2 wrote long integers with an L.
  if (!isComplete || !descr || !order || !dims?.every((dim) => /^ ?-?\d+L? ?$/.test(dim))) {
    throw formatError(
      where,
      `the header is not a dict of descr, fortran_order and shape: ${quote(text.trim())}`,
    );
  }
  return {
    dtype: parseDtype(where, descr),
    shape: dims.map((dim) => Number.parseInt(dim, 10)),
    bigEndian: descr.startsWith('>'),
    fortranOrder: order === 'True',
  };
}

/** Reads the header from `head`, the start of a file, and checks it against the file's length. */
export function readNpyHeader(where: string, head: Uint8Array, fileLength: number): NpyHeader {
  if (head.length === 0 || !MAGIC.startsWith(latin1(head.subarray(0, MAGIC.length)))) {
    throw wrongFormat(where, 'an .npy file', head);
  }
  if (head.length < LONG_PREFIX_BYTES) {
    throw truncated(where, 'the header', LONG_PREFIX_BYTES, head.length);
  }
  const fields = fieldsOf(head);
  const [major, minor] = [fields.getUint8(6), fields.getUint8(7)];
  if (major < 1 || major > 3 || minor !== 0) {
    throw formatError(
      where,
      `.npy version ${major}.${minor} is unknown; 1.0, 2.0 and 3.0 are read`,
    );
  }

  const start = major === 1 ? SHORT_PREFIX_BYTES : LONG_PREFIX_BYTES;
  const length = major === 1 ? fields.getUint16(8, true) : fields.getUint32(8, true);
  if (length > MAX_HEADER_BYTES) {
    throw formatError(where, `the header claims ${length} bytes; the limit is ${MAX_HEADER_BYTES}`);
  }
  const dataOffset = start + length;
  if (dataOffset > head.length) throw truncated(where, 'the header', length, head.length - start);

  // Version 3 is UTF-8, but only the field names of structured dtypes go beyond ASCII.
  const header = parseDict(where, latin1(head.subarray(start, dataOffset)));
  const needed = countElements(where, header.shape) * bytesPerElement(header.dtype);
  const left = fileLength - dataOffset;
  const array = `${header.dtype} [${header.shape.join(', ')}]`;
  if (needed > left) throw truncated(where, array, needed, left);
  if (needed < left) {
    throw formatError(
      where,
      `the header gives ${array}, or ${needed} bytes, but ${left} follow it`,
    );
  }
  return { ...header, dataOffset };
}

/** All that precedes the data in a version 1.0, little-endian, row-major file. */
export function encodeNpyHeader(dtype: DType, shape: readonly number[]): Uint8Array {
  const descr = (bytesPerElement(dtype) === 1 ? '|' : '<') + TYPE_CODES[dtype];
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const dict = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${tuple}), }`;
  const total = Math.ceil((SHORT_PREFIX_BYTES + dict.length + 1) / DATA_ALIGNMENT) * DATA_ALIGNMENT;
  const length = total - SHORT_PREFIX_BYTES;
  const prefix = MAGIC + String.fromCharCode(1, 0, length & 0xff, length >> 8);
  return Uint8Array.from(`${prefix}${dict.padEnd(length - 1)}\n`, (char) => char.charCodeAt(0));
}
