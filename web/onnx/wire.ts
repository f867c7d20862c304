// Reads protobuf fields through pbf, and adds the checks for damaged input that pbf leaves out.
import { PbfReader } from 'pbf';
import { lenientUtf8, utf8 } from '../io/bytes.js';
import { checkNameLength } from '../io/stored-name.js';
import { damaged, op } from './failure.js';

const wireTypes = { varint: 0, fixed64: 1, bytes: 2, fixed32: 5 } as const;

/**
 * Two bytes of a file can decode to an object of hundreds of bytes, and a JS engine that runs out
 * of memory ends the process. So a file may hold only this many messages and values. The elements
 * of tensors are not counted.
 */
const limits = { messages: 2 ** 20, values: 2 ** 23 } as const;
type Counts = Record<keyof typeof limits, number>;

export type Readers = Readonly<Record<number, (field: Field) => unknown>>;

/** A cursor over one message. Each method reads the current field's value as some type. */
export class Field {
  private readonly pbf: PbfReader;

  /** `counts` is shared by all the fields of a file. */
  constructor(
    bytes: Uint8Array,
    private readonly counts: Counts = { messages: 0, values: 0 },
  ) {
    this.pbf = new PbfReader(bytes);
  }

  /** Walks the message, and calls the reader for each field's number. Other fields are skipped. */
  readAll(readers: Readers): void {
    const { pbf } = this;
    while (pbf.pos < pbf.length) {
      const number = pbf.nextField();
      if (number === 0) throw damaged('a field has the number 0');
      const reader = readers[number];
      if (reader === undefined) pbf.skip(pbf.type);
      else reader(this);
      if (pbf.pos > pbf.length) throw damaged('a field runs past the end of its message');
    }
  }

  bytes(): Uint8Array {
    this.expect(wireTypes.bytes);
    return this.pbf.readBytes();
  }

  /** A name, which must be valid UTF-8 and not too long. */
  string(): string {
    this.count('values');
    const bytes = this.bytes();
    checkNameLength(op, bytes.length);
    const name = utf8(bytes);
    if (name === undefined) throw damaged('a name is not UTF-8');
    return name;
  }

  /** An attribute's string, which ONNX stores as bytes of any kind. */
  text(): string {
    this.count('values');
    return lenientUtf8(this.bytes());
  }

  /** Reads a nested message, and gives its bytes. */
  message(readers: Readers): Uint8Array {
    this.count('messages');
    const bytes = this.bytes();
    new Field(bytes, this.counts).readAll(readers);
    return bytes;
  }

  float(): number {
    this.expect(wireTypes.fixed32);
    return this.pbf.readFloat();
  }

  /**
   * An int64. pbf decodes to a double, so a value too large for that is decoded again as a bigint.
   */
  integer(): number | bigint {
    this.expect(wireTypes.varint);
    const { pbf } = this;
    const start = pbf.pos;
    const rough = pbf.readVarint(true);
    if (pbf.pos > pbf.length) throw damaged('it ends within a number');
    if (Number.isSafeInteger(rough)) return rough;
    const digits = pbf.buf.subarray(start, pbf.pos);
    return BigInt.asIntN(
      64,
      digits.reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 127), 0n),
    );
  }

  /** Visits a repeated integer, packed or not. */
  eachInteger(visit: (value: number | bigint) => void): void {
    if (this.pbf.type !== wireTypes.bytes) {
      visit(this.integer());
      return;
    }
    const packed = new Field(this.bytes());
    while (packed.pbf.pos < packed.pbf.length) visit(packed.integer());
  }

  /** Appends a repeated integer, packed or not. */
  integers(list: (number | bigint)[]): void {
    this.eachInteger((value) => {
      this.count('values');
      list.push(value);
    });
  }

  /** Appends a repeated float, packed or not. */
  floats(list: (number | bigint)[]): void {
    const bytes = this.fixed(4);
    this.count('values', bytes.length / 4);
    for (const value of new Float32Array(bytes.slice().buffer)) list.push(value);
  }

  /** The bytes of a repeated float or double, packed or not. */
  fixed(width: 4 | 8): Uint8Array {
    const { pbf } = this;
    const start = pbf.pos;
    if (pbf.type === wireTypes.bytes) return this.bytes();
    this.expect(width === 4 ? wireTypes.fixed32 : wireTypes.fixed64);
    pbf.skip(pbf.type);
    return pbf.buf.subarray(start, pbf.pos);
  }

  private count(kind: keyof Counts, more = 1): void {
    this.counts[kind] += more;
    if (this.counts[kind] <= limits[kind]) return;
    throw damaged(`it has more than ${limits[kind]} ${kind}, besides its tensors' elements`);
  }

  private expect(type: number): void {
    if (this.pbf.type !== type)
      throw damaged(`a field has wire type ${this.pbf.type}, not ${type}`);
  }
}
