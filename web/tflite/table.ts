// Reads FlatBuffers tables, with the checks for damaged input that the flatbuffers package leaves
// out.
import { ByteBuffer, SIZEOF_INT, SIZEOF_SHORT } from 'flatbuffers';
import { utf8 } from '../io/bytes.js';
import { checkNameLength } from '../io/stored-name.js';
import { damaged, op } from './failure.js';

/**
 * Many offsets may point at one object, so a small file can decode to a vast one. Real files share
 * little, so the reader gives up after this many times the file's length.
 */
const MOST_READINGS = 4;
/**
 * A few bytes of a file can decode to an object of hundreds of bytes, so objects are limited too.
 */
const limits = { tables: 2 ** 20, numbers: 2 ** 23 } as const;

/** A file's bytes, with the budget for decoding them. */
export class Source {
  readonly buffer: ByteBuffer;
  readonly #counts = { tables: 0, numbers: 0 };
  #bytesLeft: number;

  constructor(readonly bytes: Uint8Array) {
    this.buffer = new ByteBuffer(bytes);
    this.#bytesLeft = MOST_READINGS * bytes.length;
  }

  /** Returns `at`, after checking that the file has `length` bytes there. */
  within(at: number, length: number): number {
    if (at >= 0 && length >= 0 && at + length <= this.bytes.length) return at;
    throw damaged(`it ends at byte ${this.bytes.length}, but refers to ${length} bytes at ${at}`);
  }

  view(at: number, length: number): Uint8Array {
    return this.bytes.subarray(this.within(at, length), at + length);
  }

  /** Accounts for `length` bytes that are about to be decoded or copied. */
  spend(length: number): void {
    this.#bytesLeft -= length;
    if (this.#bytesLeft < 0) throw damaged('it refers to the same bytes over and over');
  }

  count(kind: keyof typeof limits, count: number): void {
    this.#counts[kind] += count;
    if (this.#counts[kind] > limits[kind]) throw damaged(`it has over ${limits[kind]} ${kind}`);
  }

  /** The position that the relative offset at `at` points to. */
  follow(at: number): number {
    return at + this.buffer.readUint32(this.within(at, SIZEOF_INT));
  }
}

const scalars = {
  byte: [1, (buffer, at) => buffer.readInt8(at)],
  int: [4, (buffer, at) => buffer.readInt32(at)],
  float: [4, (buffer, at) => buffer.readFloat32(at)],
  long: [8, (buffer, at) => Number(buffer.readInt64(at))],
} as const satisfies Record<string, [size: number, (buffer: ByteBuffer, at: number) => number]>;

export type ScalarType = keyof typeof scalars;

/**
 * One table of a file. Fields are numbered by their position in the schema, where a union takes
 * two.
 */
export class Table {
  readonly #source: Source;
  readonly #at: number;

  /** Opens the table that the offset at `from` points to. The root table's offset is at 0. */
  constructor(source: Source, from: number) {
    const { buffer } = source;
    this.#source = source;
    this.#at = source.within(source.follow(from), SIZEOF_INT);
    const vtable = source.within(this.#at - buffer.readInt32(this.#at), SIZEOF_SHORT);
    const vtableSize = buffer.readInt16(vtable);
    if (vtableSize < 2 * SIZEOF_SHORT || vtableSize % SIZEOF_SHORT !== 0)
      throw damaged(`the table at byte ${this.#at} has no list of fields`);
    source.within(vtable, vtableSize);
    source.count('tables', 1);
    source.spend(SIZEOF_INT);
  }

  has(field: number): boolean {
    return this.#offset(field) !== 0;
  }

  /** An absent field reads as 0. */
  scalar(field: number, type: ScalarType): number {
    if (!this.has(field)) return 0;
    const [size, read] = scalars[type];
    return read(this.#source.buffer, this.#source.within(this.#at + this.#offset(field), size));
  }

  table(field: number): Table | undefined {
    return this.has(field) ? new Table(this.#source, this.#at + this.#offset(field)) : undefined;
  }

  /** A view of a vector of bytes. Here and below, an absent vector reads as empty. */
  bytes(field: number): Uint8Array {
    return this.#source.view(...this.#vector(field, 1));
  }

  string(field: number): string {
    const bytes = this.bytes(field);
    checkNameLength(op, bytes.length);
    this.#source.spend(bytes.length);
    const text = utf8(bytes);
    if (text === undefined) throw damaged('a name is not UTF-8');
    return text;
  }

  numbers(field: number, type: ScalarType): number[] {
    const [size, read] = scalars[type];
    const [first, length] = this.#vector(field, size);
    this.#source.count('numbers', length);
    this.#source.spend(length * size);
    return Array.from({ length }, (_, at) => read(this.#source.buffer, first + at * size));
  }

  tables(field: number): Table[] {
    const [first, length] = this.#vector(field, SIZEOF_INT);
    const tables = [];
    for (let at = 0; at < length; at++)
      tables.push(new Table(this.#source, first + at * SIZEOF_INT));
    return tables;
  }

  #offset(field: number): number {
    // The flatbuffers package reads this offset as signed, but it is unsigned.
    return this.#source.buffer.__offset(this.#at, (field + 2) * SIZEOF_SHORT) & 0xffff;
  }

  #vector(field: number, size: number): [first: number, length: number] {
    if (!this.has(field)) return [0, 0];
    const source = this.#source;
    const at = source.within(source.follow(this.#at + this.#offset(field)), SIZEOF_INT);
    const length = source.buffer.readUint32(at);
    return [source.within(at + SIZEOF_INT, length * size), length];
  }
}
