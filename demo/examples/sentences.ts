// Sentence vectors by mean pooling from a float16 safetensors table, with int64 ids and padding.
//   npm run example -- sentences ["a sentence to look up"]

import * as strew from 'strew';
import { cast, embeddingBag, scope, type Tensor, tensor } from 'strew';
import { readSafetensors, writeSafetensors } from 'strew/io';
import { runIfMain } from './support/main.js';
import { seeded, uniform } from './support/random.js';

const PADDING = -1n;

/** One unit vector for each list of token ids. */
export function sentenceVectors(table: Tensor, sentences: bigint[][]): Tensor {
  const length = Math.max(...sentences.map((ids) => ids.length));
  const padded = sentences.map((ids) => Array.from({ length }, (_, i) => ids[i] ?? PADDING));
  return scope(() => {
    // Skipped ids do not count towards the mean, and the float16 rows are read as they lie.
    const ids = tensor(padded, { dtype: 'int64' });
    const pooled = cast(embeddingBag(table, ids, { reduce: 'mean', bounds: 'skip' }), 'float32');
    const norms = strew.sqrt(strew.sum(strew.mul(pooled, pooled), { axes: 1, keepDims: true }));
    return strew.div(pooled, strew.maximum(norms, 1e-12));
  });
}

const TOPICS = [
  'cat dog kitten puppy barks purrs sleeps chases',
  'rain snow storm wind cloudy cold sunny forecast',
  'bread soup cheese bakes cooks dinner oven tasty',
  'train bus ticket station late arrives platform travel',
].map((words) => words.split(' '));
const VOCABULARY = TOPICS.flat();

const LIBRARY = [
  'the dog barks and chases a cat',
  'a cold wind brings snow',
  'she bakes bread for dinner',
  'our train arrives late at the station',
];

/** Stands in for a downloaded model: each word lies near the others of its topic. */
function syntheticModelFile(width = 64): Uint8Array {
  const random = seeded(5);
  const rows = TOPICS.flatMap((words) => {
    const centre = uniform(random, width, 1);
    return words.map(() => [...uniform(random, width, 0.8)].map((noise, i) => centre[i] + noise));
  });
  return scope(() => writeSafetensors({ embeddings: tensor(rows, { dtype: 'float16' }) }));
}

function tokenise(sentence: string): bigint[] {
  const words = sentence.toLowerCase().split(/\W+/);
  return words.map((word) => BigInt(VOCABULARY.indexOf(word))).filter((id) => id >= 0n);
}

await runIfMain(import.meta.url, ([query = 'the forecast is rain']) => {
  if (tokenise(query).length === 0) {
    console.log(`This small model knows only: ${VOCABULARY.join(' ')}`);
    return;
  }
  const { embeddings } = readSafetensors(syntheticModelFile());
  const library = sentenceVectors(embeddings, LIBRARY.map(tokenise));
  const wanted = sentenceVectors(embeddings, [tokenise(query)]);
  const cosines = strew.matmul(library, strew.transpose(wanted)).data();

  console.log(`Nearest to "${query}", by a synthetic table of ${VOCABULARY.length} words:`);
  const ranked = LIBRARY.map((sentence, i) => ({ sentence, cosine: Number(cosines[i]) }));
  for (const { sentence, cosine } of ranked.sort((a, b) => b.cosine - a.cosine)) {
    console.log(`${cosine.toFixed(2).padStart(6)}  ${sentence}`);
  }
});
