// Searches the file that `writeIndex` makes, where it lies. Only the strings are held in memory. A
// query fetches the vectors of its own words, and then the few lists of texts that are nearest.
import { sum } from 'strew';
import { type FileSource, openSafetensors, type SafetensorsFile } from 'strew/io';
import { type OpenedIndex, VectorIndex } from 'strew/search';
import { StringList, wordsOf } from './text.js';

export interface Match {
  /** The cosine of the angle between the query and the text. */
  score: number;
  text: string;
}

// A free Worker may make 50 requests for each of its own, and the first also opens the file in 12.
const TOKEN_READS = { maxRequests: 14, cacheBytes: 2 ** 20 };
const LIST_READS = { maxRequests: 24, cacheBytes: 16 * 2 ** 20 };

async function readStrings(file: SafetensorsFile, name: string): Promise<StringList> {
  using bytes = await file.read(`${name}.bytes`);
  using starts = await file.read(`${name}.starts`);
  return new StringList(bytes.data({ dtype: 'uint8' }), starts.data({ dtype: 'int32' }));
}

export class TextSearch {
  private constructor(
    private readonly file: SafetensorsFile,
    private readonly words: StringList,
    private readonly texts: StringList,
    private readonly index: OpenedIndex,
  ) {}

  static async open(source: FileSource): Promise<TextSearch> {
    const file = await openSafetensors(source, TOKEN_READS);
    const words = await readStrings(file, 'words');
    const texts = await readStrings(file, 'texts');
    return new TextSearch(file, words, texts, await VectorIndex.open(source, LIST_READS));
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
    using rows = await this.file.gather('tokens', Int32Array.from(known));
    using vector = sum(rows, { axes: 0, dtype: 'float32' });
    const { ids, values } = await this.index.search(vector.data(), count);
    return ids.map((id, place) => ({ score: values[place], text: this.texts.at(id) }));
  }

  dispose(): void {
    this.index.dispose();
  }
}
