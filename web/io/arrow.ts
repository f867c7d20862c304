// Reads a column of apache-arrow or flechette. Both keep a list of chunks in `data`, each with the
// buffers of the Arrow format, so neither library is imported.
import { tensor } from '../create.js';
import { bytesPerElement, type DType, integerRange } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { mul } from '../ops/arithmetic.js';
import { concat } from '../ops/concat.js';
import { gather } from '../ops/gather.js';
import { withShape } from '../ops/reshape.js';
import { slice } from '../ops/slice.js';
import { where } from '../ops/where.js';
import { scope } from '../runtime/lifetime.js';
import { badArgument, isArrowColumn } from '../runtime/options.js';
import { tensorFromBytes } from '../runtime/raw.js';
import { requireInit } from '../runtime/wasm.js';
import type { Tensor } from '../tensor.js';
import { type ArrowType, dtypeOfArrow, isDictionary } from './arrow-types.js';

/** A `Vector` of apache-arrow, or a `Column` of flechette, whose rows are `Item`s or null. */
export interface ArrowColumn<Item = unknown> extends Iterable<Item | null> {
  readonly type: { readonly typeId: number };
  readonly data: readonly { readonly length: number }[];
  readonly nullCount: number;
}

/** What {@link fromArrow} gives. */
export interface ColumnTensors<Label = unknown> {
  /** One value for each row, or for a dictionary one code. A null row has 0. */
  values: Tensor;
  /** `bool`: false for each null row. Undefined if the column has no nulls. */
  valid: Tensor | undefined;
  /** For a dictionary, the value that each code stands for. */
  labels: Label[] | undefined;
}

interface Chunk {
  readonly length: number;
  readonly nullCount: number;
  /** Starts at the chunk's first row, unless it holds bits. */
  readonly values?: ArrayBufferView;
  /** The bit of the first row, in a slice of apache-arrow's. */
  readonly offset?: number;
  /** apache-arrow's name for flechette's `validity`. */
  readonly nullBitmap?: Uint8Array;
  readonly validity?: Uint8Array;
  readonly dictionary?: Iterable<unknown>;
}

const op = 'fromArrow';

/** The bytes from `start` to `end` of a buffer, which a damaged file may have left too short. */
function bytesOf(buffer: ArrayBufferView | undefined, start: number, end: number): Uint8Array {
  if (start === end) return new Uint8Array(0);
  if (!ArrayBuffer.isView(buffer) || !(end <= buffer.byteLength))
    throw new StrewError('format', `${op}: a buffer of the column is too short for its rows`);
  return new Uint8Array(buffer.buffer, buffer.byteOffset + start, end - start);
}

/** The bytes of `bitmap` that hold the bits of a chunk's first `rows` rows. */
function bitsOf(bitmap: ArrayBufferView | undefined, { offset = 0 }: Chunk, rows: number) {
  const start = Math.floor(offset / 8);
  return bytesOf(bitmap, start, rows > 0 ? Math.ceil((offset + rows) / 8) : start);
}

function validityOf(chunk: Chunk): Uint8Array {
  if (chunk.nullCount === 0) return new Uint8Array(Math.ceil(chunk.length / 8) + 1).fill(255);
  return bitsOf(chunk.nullBitmap ?? chunk.validity, chunk, chunk.length);
}

/**
 * The number of rows up to the last that is not null. Only these need values: apache-arrow pads a
 * table's shorter columns with nulls, and stores nothing for them.
 */
function storedRows(chunk: Chunk): number {
  const { offset = 0, length, nullCount } = chunk;
  if (nullCount === 0) return length;
  const validity = validityOf(chunk);
  const isNull = (bit: number) => (((validity[bit >>> 3] as number) >> (bit & 7)) & 1) === 0;
  let rows = nullCount === length ? 0 : length;
  while (rows > 0 && isNull((offset % 8) + rows - 1)) rows--;
  return rows;
}

function joinValues(chunks: readonly Chunk[], dtype: DType): Tensor {
  const size = bytesPerElement(dtype);
  const rows = chunks.reduce((total, { length }) => total + length, 0);
  return tensorFromBytes(op, dtype, [rows], (storage) => {
    let position = 0;
    for (const chunk of chunks) {
      const stored = bytesOf(chunk.values, 0, storedRows(chunk) * size);
      const end = position + chunk.length * size;
      storage.set(stored, position);
      storage.fill(0, position + stored.length, end);
      position = end;
    }
  });
}

/** One bool for each row. Rows past the end of the bytes that `bitmapOf` gives are false. */
function joinBits(chunks: readonly Chunk[], bitmapOf: (chunk: Chunk) => Uint8Array): Tensor {
  const bitsOfByte = tensorFromBytes(op, 'bool', [256, 8], (table) => {
    for (let at = 0; at < table.length; at++) table[at] = ((at >> 3) >> (at & 7)) & 1;
  });
  const unpack = (chunk: Chunk): Tensor => {
    const { offset = 0, length } = chunk;
    const bytes = new Uint8Array(Math.ceil(length / 8) + 1);
    bytes.set(bitmapOf(chunk));
    const bits = withShape(gather(bitsOfByte, bytes), [8 * bytes.length]);
    return slice(bits, [offset % 8], [(offset % 8) + length]);
  };
  return concat(chunks.map((chunk) => scope(() => unpack(chunk))));
}

/**
 * Gives `codes` one list of labels. A stream may extend or replace its dictionary from one chunk to
 * the next. The codes of such chunks are then renumbered, and equal labels share a code.
 */
function unifyDictionaries(
  chunks: readonly Chunk[],
  codes: Tensor,
): { codes: Tensor; labels: unknown[] } {
  const dictionaries = new Set(chunks.map(({ dictionary }) => dictionary));
  if (dictionaries.size <= 1) return { codes, labels: Array.from(chunks[0]?.dictionary ?? []) };

  const labels: unknown[] = [];
  const known = new Map<unknown, number>();
  const codeOf = (label: unknown): number => {
    const key = label instanceof Date ? label.getTime() : label;
    if (!known.has(key)) known.set(key, labels.push(label) - 1);
    return known.get(key) as number;
  };
  const lists = [...dictionaries].map((each) => [each, Array.from(each ?? [], codeOf)] as const);
  const dtype = labels.length <= integerRange(codes.dtype)[1] ? codes.dtype : 'int32';
  const newCodes = new Map(lists.map(([each, list]) => [each, tensor(list, { dtype })]));
  let end = 0;
  const parts = chunks.map(({ dictionary, length }) => {
    end += length;
    const own = slice(codes, [end - length], [end]);
    return gather(newCodes.get(dictionary) as Tensor, own, { bounds: 'skip' });
  });
  return { codes: concat(parts), labels };
}

/**
 * Copies a column of apache-arrow or flechette into tensors, joining its chunks. It takes numbers,
 * booleans and dictionaries, and gives dates and times as the integers that they are stored as.
 * Pass `valid` as the `mask` of an op to leave the nulls out.
 *
 * @throws A `dtype` error for a column of another type, such as text that is not a dictionary.
 */
export function fromArrow<Item>(column: ArrowColumn<Item>): ColumnTensors<Item> {
  requireInit(op);
  const type = isArrowColumn(column) ? (column.type as ArrowType | undefined) : undefined;
  if (typeof type?.typeId !== 'number' || !Array.isArray(column.data))
    throw badArgument(op, 'column', column, 'a column of apache-arrow or flechette');
  const dtype = dtypeOfArrow(op, type);
  const allChunks = column.data as readonly Chunk[];
  const chunks = allChunks.filter(({ length }) => length > 0);

  let labels: unknown[] | undefined;
  const { values, valid } = scope(() => {
    let values =
      dtype === 'bool' && chunks.length > 0
        ? joinBits(chunks, (chunk) => bitsOf(chunk.values, chunk, storedRows(chunk)))
        : joinValues(chunks, dtype);
    const hasNulls = chunks.some(({ nullCount }) => nullCount > 0);
    let valid = hasNulls ? joinBits(chunks, validityOf) : undefined;
    if (isDictionary(type)) {
      const coded = chunks.length > 0 ? chunks : allChunks.slice(0, 1);
      ({ codes: values, labels } = unifyDictionaries(coded, values));
    }
    // A row is null too if its code stands for a null.
    if (labels?.includes(null)) {
      const isLabel = labels.map((label) => label !== null);
      const hasLabel = gather(isLabel, values, { bounds: 'skip' });
      valid = valid ? mul(valid, hasLabel) : hasLabel;
    }
    // Arrow lets a null row hold anything, such as a code that has no label.
    return { values: valid ? where(valid, values, 0) : values, valid };
  });
  return { values, valid, labels: labels as Item[] | undefined };
}
