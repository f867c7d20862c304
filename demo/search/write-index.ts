// Turns word vectors and texts into the one safetensors file that `SearchIndex` opens.
import {
  cast,
  div,
  embeddingBag,
  gather,
  mul,
  normalize,
  quantize,
  reshape,
  scope,
  sub,
  sum,
  type Tensor,
  tensor,
} from 'strew';
import { writeSafetensors } from 'strew/io';
import { StringList, wordsOf } from './text.js';

export interface WordVectors {
  /** The most frequent first. */
  words: string[];
  /** A row for each word. */
  vectors: Tensor;
}

/** A word that makes up this share of all text gets half the weight of a rare one. */
const COMMON_SHARE = 1e-3;

/** Common words say little. Each word's share of all text is estimated from its rank, by Zipf's law. */
function weightsByRank(count: number): Float32Array {
  const shareOf = (rank: number) => 1 / ((rank + 1) * Math.log(2 * count));
  return new Float32Array(count).map((_, rank) => COMMON_SHARE / (COMMON_SHARE + shareOf(rank)));
}

/** The known words of each text, as `embeddingBag` takes them. */
function bagsOf(texts: readonly string[], words: readonly string[]) {
  const idOf = new Map(words.map((word, id) => [word, id]));
  const ids: number[] = [];
  const offsets = Int32Array.from(texts, (text) => {
    const start = ids.length;
    for (const word of wordsOf(text)) {
      const id = idOf.get(word);
      if (id !== undefined) ids.push(id);
    }
    return start;
  });
  return { ids: tensor(Int32Array.from(ids)), offsets };
}

/** A text's vector is the sum of its words' rows at unit length, stored in one byte an element. */
export function writeIndex(
  { words, vectors }: WordVectors,
  texts: readonly string[],
  credits: string,
): Uint8Array {
  return scope(() => {
    const { ids, offsets } = bagsOf(texts, words);
    const rowWeights = tensor(weightsByRank(words.length));
    // What all texts share would only blur them, so their mean word is taken from every row.
    const weights = gather(rowWeights, ids);
    const centre = div(embeddingBag(vectors, ids, { offsets: [0], weights }), sum(weights));
    const rows = mul(sub(vectors, centre), reshape(rowWeights, [-1, 1]));
    const { codes, scales } = quantize(normalize(embeddingBag(rows, ids, { offsets })));

    const alphabetical = Int32Array.from(words.keys()).sort((a, b) =>
      words[a] < words[b] ? -1 : 1,
    );
    const vocabulary = StringList.of(Array.from(alphabetical, (id) => words[id]));
    const documents = StringList.of(texts);
    const tensors = {
      tokens: gather(cast(rows, 'float16'), alphabetical),
      'words.bytes': vocabulary.bytes,
      'words.starts': vocabulary.starts,
      codes,
      scales,
      'texts.bytes': documents.bytes,
      'texts.starts': documents.starts,
    };
    return writeSafetensors(tensors, { metadata: { credits } });
  });
}
