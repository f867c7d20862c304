// A JSON reader for safetensors headers, which may be 100 MB long and come from anyone.
//
// `JSON.parse` would build the whole document before anything could be checked, and spends tens of
// bytes on each bracket and key. This reader walks the bytes, and builds only what is asked for.

import { lenientUtf8, utf8 } from './bytes.js';
import { formatError } from './format-errors.js';
import { checkNameLength } from './stored-name.js';

/** The reference implementation of safetensors has the same limit. */
const MAX_DEPTH = 128;
/** Up to this length, joining characters one by one is quicker than a TextDecoder. */
const SHORT_TEXT_BYTES = 12;

const codes = (chars: string) => [...chars].map((char) => char.charCodeAt(0));
const [QUOTE, BACKSLASH, COLON, COMMA, SPACE, TAB, NEWLINE, RETURN] = codes('"\\:, \t\n\r');
const [OPEN_LIST, OPEN_OBJECT, CLOSE_LIST, CLOSE_OBJECT, ZERO, NINE] = codes('[{]}09');
const [PLUS, MINUS, POINT, SMALL_E, CAPITAL_E, SMALL_U] = codes('+-.eEu');
const ESCAPES = codes('"\\/bfnrt');
const HEX_DIGITS = codes('0123456789abcdefABCDEF');
const WORDS = ['true', 'false', 'null'];

/**
 * A position in a JSON header. Each reading method expects one kind of value. If it meets another
 * kind, it skips that value and returns `undefined` or `false`. Invalid JSON is a `format` error.
 */
export class JsonCursor {
  private depth = 0;

  constructor(
    private readonly op: string,
    private readonly bytes: Uint8Array,
    public at = 0,
  ) {}

  /** A new cursor on the same header, at byte `at`. */
  from(at: number): JsonCursor {
    return new JsonCursor(this.op, this.bytes, at);
  }

  /** Reads the whole header, which must be an object, as {@link members} does. */
  document(visit: (keyAt: number) => void): void {
    if (!this.members(visit) || this.peek() !== undefined) this.fail();
  }

  /**
   * Reads an object. For each member, `visit` gets the position of the key, and must read or skip
   * the value, which is where this cursor then stands.
   */
  members(visit: (keyAt: number) => void): boolean {
    if (!this.open(OPEN_OBJECT)) return false;
    for (let first = true; this.hasMore(first, CLOSE_OBJECT); first = false) {
      if (this.peek() !== QUOTE) this.fail();
      const keyAt = this.at;
      this.skipString();
      checkNameLength(this.op, this.at - keyAt - '""'.length);
      if (this.peek() !== COLON) this.fail();
      this.at++;
      visit(keyAt);
    }
    return true;
  }

  /** Reads a list of whole numbers from 0 up. Gives undefined if it has more than `most` items. */
  counts(most: number): number[] | undefined {
    if (!this.open(OPEN_LIST)) return undefined;
    let list: number[] | undefined = [];
    for (let first = true; this.hasMore(first, CLOSE_LIST); first = false) {
      const count = list && this.isAtNumber() ? this.number() : (this.skip() ?? -1);
      if (!Number.isSafeInteger(count) || count < 0 || list?.length === most) list = undefined;
      list?.push(count);
    }
    return list;
  }

  string(): string | undefined {
    if (this.peek() !== QUOTE) return this.skip();
    const start = this.at;
    const isPlain = this.skipString();
    return isPlain ? this.ascii(start + 1, this.at - 1) : JSON.parse(this.textFrom(start));
  }

  /** Reads any value as text: a string's contents, or else the value's JSON source. */
  text(): string {
    this.peek();
    const start = this.at;
    return this.string() ?? this.textFrom(start);
  }

  skip(): undefined {
    const next = this.peek();
    if (next === QUOTE) this.skipString();
    else if (next === OPEN_OBJECT) this.members(() => this.skip());
    else if (next === OPEN_LIST) this.skipList();
    else if (this.isAtNumber()) this.skipNumber();
    else this.at += (WORDS.find((word) => this.spells(this.at, word)) ?? this.fail()).length;
  }

  private fail(): never {
    const { op, bytes } = this;
    throw formatError(op, `the header, of ${bytes.length} bytes, is not a JSON object in UTF-8`);
  }

  /** Skips whitespace, and returns the next byte without consuming it. */
  private peek(): number | undefined {
    for (; ; this.at++) {
      const byte = this.bytes[this.at];
      if (byte !== SPACE && byte !== NEWLINE && byte !== TAB && byte !== RETURN) return byte;
    }
  }

  private spells(at: number, word: string): boolean {
    for (let i = 0; i < word.length; i++) {
      if (this.bytes[at + i] !== word.charCodeAt(i)) return false;
    }
    return true;
  }

  private textFrom(start: number): string {
    return utf8(this.bytes.subarray(start, this.at)) ?? this.fail();
  }

  private ascii(start: number, end: number): string {
    if (end - start > SHORT_TEXT_BYTES) return lenientUtf8(this.bytes.subarray(start, end));
    let text = '';
    for (let at = start; at < end; at++) text += String.fromCharCode(this.bytes[at]);
    return text;
  }

  private open(bracket: number): boolean {
    if (this.peek() !== bracket) return this.skip() ?? false;
    if (++this.depth > MAX_DEPTH) {
      throw formatError(this.op, `the header nests deeper than ${MAX_DEPTH}`);
    }
    this.at++;
    return true;
  }

  /** Moves to the next item of a list or object. At the end, consumes `bracket` and gives false. */
  private hasMore(isFirst: boolean, bracket: number): boolean {
    const next = this.peek();
    if (next === bracket) this.depth--;
    else if (isFirst) return true;
    else if (next !== COMMA) this.fail();
    this.at++;
    return next === COMMA;
  }

  private skipList(): void {
    this.open(OPEN_LIST);
    for (let first = true; this.hasMore(first, CLOSE_LIST); first = false) this.skip();
  }

  /** Skips a string, and returns whether it is plain ASCII with no escapes. */
  private skipString(): boolean {
    const { bytes } = this;
    let isPlain = true;
    let at = this.at + 1;
    for (let byte = bytes[at++]; byte !== QUOTE; byte = bytes[at++]) {
      if (!(byte >= SPACE)) this.fail();
      if (byte === BACKSLASH || byte > 0x7f) isPlain = false;
      if (byte !== BACKSLASH || ESCAPES.includes(bytes[at++])) continue;
      if (bytes[at - 1] !== SMALL_U) this.fail();
      for (const end = at + 4; at < end; at++) if (!HEX_DIGITS.includes(bytes[at])) this.fail();
    }
    this.at = at;
    return isPlain;
  }

  private isAtDigit(): boolean {
    return this.bytes[this.at] >= ZERO && this.bytes[this.at] <= NINE;
  }

  private isAtNumber(): boolean {
    return this.peek() === MINUS || this.isAtDigit();
  }

  private take(byte: number): boolean {
    if (this.bytes[this.at] !== byte) return false;
    this.at++;
    return true;
  }

  private digits(): number {
    if (!this.isAtDigit()) this.fail();
    let value = 0;
    while (this.isAtDigit()) value = 10 * value + (this.bytes[this.at++] - ZERO);
    return value;
  }

  /** Skips a number. Returns its value if it has no sign, fraction or exponent, as is usual. */
  private skipNumber(): number | undefined {
    const isNegative = this.take(MINUS);
    const whole = this.take(ZERO) ? 0 : this.digits();
    const end = this.at;
    if (this.take(POINT)) this.digits();
    if (this.take(SMALL_E) || this.take(CAPITAL_E)) {
      if (!this.take(PLUS)) this.take(MINUS);
      this.digits();
    }
    return isNegative || this.at > end ? undefined : whole;
  }

  private number(): number {
    const start = this.at;
    return this.skipNumber() ?? Number(this.ascii(start, this.at));
  }
}
