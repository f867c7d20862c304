// Searches the file that `writeIndex` makes. The vocabulary and the index are held in memory. The rest
// stays where it is: a query fetches only the vectors of its own words, and the texts that it finds.
import { type DType, sum } from 'strew';
import { type FileSource, openSafetensors, type SafetensorsFile } from 'strew/io';
import { VectorIndex } from 'strew/search';
import { StringList, wordsOf } from './text.js';

export interface Match {
  /** The cosine of the angle between the query and the text. */
  score: number;
  text: string;
}

// A free Worker may make 50 requests for each of its own, and the first also opens the file in 9.
const TOKEN_READS = { maxRequests: 27 };
const TEXT_READS = { maxRequests: 13 };
const CACHE_BYTES = 2 ** 20;

export class TextSearch {
  private constructor(
    private readonly file: SafetensorsFile,
    private readonly words: StringList,
    private readonly textStarts: Int32Array,
    private readonly index: VectorIndex,
  ) {}

  static async open(source: FileSource, signal?: AbortSignal): Promise<TextSearch> {
    const file = await openSafetensors(source, { cacheBytes: CACHE_BYTES, signal });
    async function read<Named extends DType>(name: string, dtype: Named) {
      using values = await file.read(name, { signal });
      return values.data({ dtype });
    }
    const letters = await read('words.bytes', 'uint8');
    const words = new StringList(letters, await read('words.starts', 'int32'));
    const textStarts = await read('texts.starts', 'int32');
    const index = VectorIndex.load(await read('index', 'uint8'));
    return new TextSearch(file, words, textStarts, index);
  }

  get size(): number {
    return this.index.size;
  }

  get credits(): string {
    return this.file.metadata.credits;
  }

  /** The `count` texts nearest to `query`, best first; none if it has no known word. */
  async search(query: string, count: number): Promise<Match[]> {
    const known = wordsOf(query)
      .map((word) => this.words.find(word))
      .filter((id) => id >= 0);
    using rows = await this.file.gather('tokens', Int32Array.from(known), TOKEN_READS);
    using vector = sum(rows, { axes: 0, dtype: 'float32' });
    const { ids, values } = this.index.search(vector.data(), count);
    const texts = await this.fetchTexts(ids);
    return values.map((score, place) => ({ score, text: texts.at(place) }));
  }

  private async fetchTexts(ids: readonly number[]): Promise<StringList> {
    const positions: number[] = [];
    const starts = [0];
    for (const id of ids) {
      for (let at = this.textStarts[id]; at < this.textStarts[id + 1]; at++) positions.push(at);
      starts.push(positions.length);
    }
    using bytes = await this.file.gather('texts.bytes', Int32Array.from(positions), TEXT_READS);
    return new StringList(bytes.data({ dtype: 'uint8' }), Int32Array.from(starts));
  }

  dispose(): void {
    this.index.dispose();
  }
}
