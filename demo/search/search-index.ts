// Searches the file that `writeIndex` makes. The documents are held in memory; the token table, which
// is most of the file, stays where it is, and a query fetches only the rows of its own words.
import { nearest, normalize, scope, sum, type Tensor } from 'strew';
import { type FileSource, openSafetensors, type SafetensorsFile } from 'strew/io';
import { StringList, wordsOf } from './text.js';

export interface Match {
  /** The cosine of the angle between the query and the text. */
  score: number;
  text: string;
}

const TOKEN_CACHE_BYTES = 2 ** 20;

async function readStrings(file: SafetensorsFile, name: string): Promise<StringList> {
  using bytes = await file.read(`${name}.bytes`);
  using starts = await file.read(`${name}.starts`);
  return new StringList(bytes.data({ dtype: 'uint8' }), starts.data({ dtype: 'int32' }));
}

export class SearchIndex {
  private constructor(
    readonly file: SafetensorsFile,
    private readonly words: StringList,
    private readonly texts: StringList,
    private readonly documents: { codes: Tensor; scales: Tensor },
  ) {}

  static async open(source: FileSource): Promise<SearchIndex> {
    const file = await openSafetensors(source, { cacheBytes: TOKEN_CACHE_BYTES });
    const words = await readStrings(file, 'words');
    const texts = await readStrings(file, 'texts');
    const codes = await file.read('codes');
    try {
      return new SearchIndex(file, words, texts, { codes, scales: await file.read('scales') });
    } catch (error) {
      codes.dispose();
      throw error;
    }
  }

  /** The `count` texts nearest to `query`, best first; none if it has no known word. */
  async search(query: string, count: number, signal?: AbortSignal): Promise<Match[]> {
    const ids = wordsOf(query)
      .map((word) => this.words.find(word))
      .filter((id) => id >= 0);
    if (ids.length === 0) return [];
    using rows = await this.file.gather('tokens', ids, { signal });
    return scope(() => {
      const vector = normalize(sum(rows, { axes: 0, dtype: 'float32' }));
      const { values, indices } = nearest(
        this.documents,
        vector,
        Math.min(count, this.documents.scales.size),
      );
      const scores = values.data({ dtype: 'float32' });
      return Array.from(indices.data({ dtype: 'int32' }), (row, place) => ({
        score: scores[place],
        text: this.texts.at(row),
      }));
    });
  }

  dispose(): void {
    this.documents.codes.dispose();
    this.documents.scales.dispose();
  }
}
