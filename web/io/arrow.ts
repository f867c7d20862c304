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
  if (!ArrayBuffer.isView(buffer) || !(end <= buffer.byteLength))
    throw new StrewError('format', `${op}: a buffer of the column is too short for its rows`);
  return new Uint8Array(buffer.buffer, buffer.byteOffset + start, end - start);
}

function joinValues(chunks: readonly Chunk[], dtype: DType): Tensor {
  const size = bytesPerElement(dtype);
  const parts = chunks.map(({ values, length }) => bytesOf(values, 0, length * size));
  const rows = chunks.reduce((total, { length }) => total + length, 0);
  return tensorFromBytes(op, dtype, [rows], (storage) => {
    let position = 0;
    for (const part of parts) {
      storage.set(part, position);
      position += part.length;
    }
  });
}

/** One bool for each row. `bytesIn` gives a range of the bytes of a chunk's bitmap. */
function joinBits(
  chunks: readonly Chunk[],
  bytesIn: (chunk: Chunk, start: number, end: number) => Uint8Array,
): Tensor {
  const bitsOfByte = tensorFromBytes(op, 'bool', [256, 8], (table) => {
    for (let at = 0; at < table.length; at++) table[at] = ((at >> 3) >> (at & 7)) & 1;
  });
  const unpack = (chunk: Chunk): Tensor => {
    const { offset = 0, length } = chunk;
    const bytes = bytesIn(chunk, Math.floor(offset / 8), Math.ceil((offset + length) / 8));
    const bits = withShape(gather(bitsOfByte, bytes), [8 * bytes.length]);
    return slice(bits, [offset % 8], [(offset % 8) + length]);
  };
  return concat(chunks.map((chunk) => scope(() => unpack(chunk))));
}

function validityIn(chunk: Chunk, start: number, end: number): Uint8Array {
  if (chunk.nullCount === 0) return new Uint8Array(end - start).fill(255);
  return bytesOf(chunk.nullBitmap ?? chunk.validity, start, end);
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
        ? joinBits(chunks, (chunk, start, end) => bytesOf(chunk.values, start, end))
        : joinValues(chunks, dtype);
    const hasNulls = chunks.some(({ nullCount }) => nullCount > 0);
    let valid = hasNulls ? joinBits(chunks, validityIn) : undefined;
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
