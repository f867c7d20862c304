// What the graph networks share: their index lists, their loss and their report.
import { arange, bincount, concat, div, gatherNd, scope, stack, type Tensor } from 'strew';
import { type Citations, readCitations, syntheticCitations } from './citations.js';

/** For each of `ids`, how often it occurs. */
export function occurrences(ids: Tensor, count: number): Tensor {
  return bincount(ids, count).gather(ids).cast('float32');
}

/** The edges with a self-loop for each paper, and the words as a sparse matrix of shares. */
export function indexLists({ edges, words, labels, train }: Citations) {
  const withSelfLoops = (end: number) => concat([edges.gather(end), arange(labels.size)]);
  const [paper, word] = [words.gather(0, { axis: 1 }), words.gather(1, { axis: 1 })];
  return {
    ...{ from: withSelfLoops(0), to: withSelfLoops(1), paper, word },
    wordWeights: div(1, occurrences(paper, labels.size)),
    answers: stack([train, labels.gather(train)], { axis: 1 }),
  };
}

/** How many different ids there can be. */
export const countOf = (ids: Tensor) => scope(() => ids.max().number() + 1);

/** `answers` lists the `[paper, topic]` pairs that training sees. */
export function crossEntropy(logits: Tensor, answers: Tensor): Tensor {
  return gatherNd(logits.logSoftmax(), answers).mean().neg();
}

/** The share of `papers` whose topic the logits put first. */
export function accuracyOn(papers: Tensor, logits: Tensor, labels: Tensor): number {
  return scope(() => logits.argmax().equal(labels).gather(papers).sum().number() / papers.size);
}

/** Trains once for each seed, on the graph in `folder` or on a made-up one. */
export async function report(
  [folder, seeds = '1']: string[],
  train: (citations: Citations, seed: number) => Promise<{ accuracy: number; msPerEpoch: number }>,
): Promise<void> {
  const citations = folder ? readCitations(folder) : syntheticCitations();
  const runs = Math.max(Number.parseInt(seeds, 10) || 1, 1);
  const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
  console.log(`${folder ?? 'A synthetic graph'}: ${citations.labels.size} papers`);
  let total = 0;
  for (let seed = 0; seed < runs; seed++) {
    const { accuracy, msPerEpoch } = await train(citations, seed);
    console.log(`seed ${seed}: ${percent(accuracy)} right, ${msPerEpoch.toFixed(2)} ms per epoch`);
    total += accuracy;
  }
  console.log(`Mean test accuracy: ${percent(total / runs)}`);
}
