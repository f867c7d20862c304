// Finds a word from its description, among WordNet's definitions, with GloVe's word vectors.
//   npm run example -- sentences ["a description"] [index file]
// The first run downloads both, 129 MB, and writes the index that demo/worker serves too.

import { existsSync, mkdirSync, openAsBlob, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { TextSearch } from '../search/text-search.js';
import { writeIndex } from '../search/write-index.js';
import { GLOVE_CREDIT, loadGlosses, loadGlove, WORDNET_CREDIT } from './support/english.js';
import { runIfMain } from './support/main.js';
import { bold, dim } from './support/terminal.js';

const DEFAULT_QUERY = 'molten rock from a volcano';
const DEFAULT_INDEX = 'build/sentences.safetensors';

async function writeEnglishIndex(path: string): Promise<void> {
  const [glove, glosses] = [await loadGlove(), await loadGlosses()];
  console.error(`Writing ${path} (first run only)`);
  const bytes = await writeIndex(glove, glosses, `${GLOVE_CREDIT}\n${WORDNET_CREDIT}`);
  mkdirSync(dirname(path), { recursive: true });
  // Renamed when whole, so that an interrupted run leaves no index.
  writeFileSync(`${path}.part`, bytes);
  renameSync(`${path}.part`, path);
  glove.vectors.dispose();
}

await runIfMain(import.meta.url, async ([query = DEFAULT_QUERY, path = DEFAULT_INDEX]) => {
  if (!existsSync(path)) await writeEnglishIndex(path);
  const index = await TextSearch.open(await openAsBlob(path));
  const matches = await index.search(query, 10);

  const texts = index.size.toLocaleString('en');
  const title = matches.length > 0 ? `Of ${texts} texts, the nearest to` : 'No word is known in';
  console.log(bold(`${title} "${query}"`));
  for (const { score, text } of matches) console.log(`${score.toFixed(2).padStart(6)}  ${text}`);
  console.log(dim(index.credits));
});
