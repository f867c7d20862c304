// Protobuf fields, read with the checks on damaged input that pbf leaves to its caller.
import { PbfReader } from 'pbf';
import { StrewError } from '../errors.js';
import { lenientUtf8, utf8 } from '../io/bytes.js';

export function damaged(cause: string, options?: { cause: unknown }): StrewError {
  return new StrewError('format', `loadOnnx: the file is damaged or not ONNX: ${cause}`, options);
}

const wireTypes = { varint: 0, fixed64: 1, bytes: 2, fixed32: 5 } as const;

/** The value of the field that a reader has reached. */
export class Field {
  private readonly pbf: PbfReader;

  constructor(bytes: Uint8Array) {
    this.pbf = new PbfReader(bytes);
  }

  /** Calls the reader that `readers` has for each field's number; other fields are passed over. */
  readAll(readers: Readonly<Record<number, (field: Field) => unknown>>): void {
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

  /** A name. */
  string(): string {
    const name = utf8(this.bytes());
    if (name === undefined) throw damaged('a name is not UTF-8');
    return name;
  }

  /** An attribute's string, which ONNX stores as bytes of any kind. */
  text(): string {
    return lenientUtf8(this.bytes());
  }

  message(readers: Readonly<Record<number, (field: Field) => unknown>>): void {
    new Field(this.bytes()).readAll(readers);
  }

  float(): number {
    this.expect(wireTypes.fixed32);
    return this.pbf.readFloat();
  }

  /** An int64. pbf gives doubles, so one that is too long for them is read again, exactly. */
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

  /** Appends a repeated integer, packed or not. */
  integers(list: (number | bigint)[]): void {
    if (this.pbf.type !== wireTypes.bytes) {
      list.push(this.integer());
      return;
    }
    const packed = new Field(this.bytes());
    while (packed.pbf.pos < packed.pbf.length) list.push(packed.integer());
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

  private expect(type: number): void {
    if (this.pbf.type !== type)
      throw damaged(`a field has wire type ${this.pbf.type}, not ${type}`);
  }
}
