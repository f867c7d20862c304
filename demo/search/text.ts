// Words, and long lists of strings kept as two arrays: a JavaScript string costs tens of bytes more.

/** The words of `text`, as GloVe spells them. */
export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

export class StringList {
  /** String `i` is the UTF-8 in `bytes` from `starts[i]` up to `starts[i + 1]`. */
  constructor(
    readonly bytes: Uint8Array,
    readonly starts: Int32Array,
  ) {}

  static of(strings: readonly string[]): StringList {
    const starts = new Int32Array(strings.length + 1);
    for (const [i, text] of strings.entries())
      starts[i + 1] = starts[i] + encoder.encode(text).length;
    return new StringList(encoder.encode(strings.join('')), starts);
  }

  at(i: number): string {
    return decoder.decode(this.bytes.subarray(this.starts[i], this.starts[i + 1]));
  }

  /** The position of `text` in a sorted list, or -1. */
  find(text: string): number {
    for (let low = 0, high = this.starts.length - 1; low < high; ) {
      const middle = (low + high) >> 1;
      const found = this.at(middle);
      if (found === text) return middle;
      if (found < text) low = middle + 1;
      else high = middle;
    }
    return -1;
  }
}
