// GloVe's vectors, split into rows to index and held-out queries.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { nearest, scope, tensor } from '../../../dist/node/index.mjs';
import { bundleScript } from '../../../tools/bundle-script.js';
import { cacheDir } from '../../../tools/paths.js';

export const WIDTH = 100;
export const K = 10;
const QUERIES = 1000;

/** Where the parsed vectors and the rivals' indexes are kept between runs. */
export const keptDir = join(cacheDir, 'search-bench');

async function readVectors() {
  const path = join(keptDir, 'glove.f32');
  if (!existsSync(path)) {
    const english = await bundleScript('demo/examples/support/english.ts');
    const { vectors } = await (await import(pathToFileURL(english))).loadGlove();
    mkdirSync(keptDir, { recursive: true });
    writeFileSync(path, vectors.bytes());
    vectors.dispose();
  }
  return new Float32Array(readFileSync(path).buffer);
}

export const rowOf = (values, row) => values.subarray(row * WIDTH, (row + 1) * WIDTH);

/** `rows` is flat, and `queries` is a list of vectors, evenly spread among the words. */
export async function splitGlove() {
  const all = await readVectors();
  const total = all.length / WIDTH;
  const step = Math.floor(total / QUERIES);
  const count = total - QUERIES;
  const rows = new Float32Array(count * WIDTH);
  const queries = [];
  for (let word = 0; word < total; word++) {
    const isHeldOut = word % step === step >> 1 && queries.length < QUERIES;
    if (isHeldOut) queries.push(rowOf(all, word).slice());
    else rows.set(rowOf(all, word), (word - queries.length) * WIDTH);
  }
  return { rows, count, queries };
}

/** For each query, the K rows of greatest cosine, by an exact search in float32. */
export function trueNeighbours({ rows, count, queries }) {
  return scope(() => {
    const table = tensor(rows, { shape: [count, WIDTH] });
    return nearest(table, queries, K, { metric: 'cosine' }).indices.toArray();
  });
}
