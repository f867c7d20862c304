// What quantising costs a search: how many of a word's ten nearest, in GloVe's float32 vectors, are
// still found at 8 and at 4 bits.
//   npm run example -- recall [number of queries]
// The first run downloads the vectors, 118 MB.

import { gather, nearest, quantize, scope, type Tensor } from 'strew';
import { GLOVE_CREDIT, loadGlove } from './support/english.js';
import { runIfMain } from './support/main.js';
import { bold, dim } from './support/terminal.js';

const K = 10;
const METRICS = ['cosine', 'dot', 'l2'] as const;

type Metric = (typeof METRICS)[number];

/** Recall@10 at 8 and 4 bits. The queries are `count` rows of `vectors`, evenly spread. */
export function recalls(vectors: Tensor, count: number, metric: Metric): number[] {
  return scope(() => {
    const ids = Array.from({ length: count }, (_, i) => Math.floor((i * vectors.shape[0]) / count));
    const queries = gather(vectors, ids);
    // A row finds itself at any precision, so that does not count.
    const neighboursIn = (table: Parameters<typeof nearest>[0]) =>
      (nearest(table, queries, K + 1, { metric }).indices.toArray() as number[][]).map((rows, i) =>
        rows.filter((row) => row !== ids[i]).slice(0, K),
      );
    const exact = neighboursIn(vectors);
    return ([8, 4] as const).map((bits) => {
      const found = neighboursIn(quantize(vectors, { bits }));
      return (
        found.flatMap((rows, i) => rows.filter((row) => exact[i].includes(row))).length /
        (K * count)
      );
    });
  });
}

await runIfMain(import.meta.url, async ([queries = '1000']) => {
  if (!/^[1-9]\d*$/.test(queries)) {
    console.error('usage: npm run example -- recall [number of queries]');
    process.exitCode = 1;
    return;
  }
  const { vectors } = await loadGlove();
  console.log(
    bold(`Recall@${K} against float32: ${queries} queries of [${vectors.shape.join(', ')}]`),
  );
  console.log('metric  8 bits  4 bits');
  for (const metric of METRICS) {
    const figures = recalls(vectors, Number(queries), metric).map((share) => share.toFixed(3));
    console.log(metric.padEnd(6) + figures.map((figure) => figure.padStart(8)).join(''));
  }
  console.log(dim(GLOVE_CREDIT));
});
