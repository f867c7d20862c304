import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { arange, scope, slice, type Tensor, tensor, transpose } from 'strew';
import { readNpy } from 'strew/io';
import { seeded } from './random.js';

/** Papers that cite each other, each with a bag of words and a topic. All are integer tensors. */
export type Citations = {
  /** `[2, edges]`: both directions, no self-loops. */
  edges: Tensor;
  /** `[ones, 2]`: the `[paper, word]` positions of the ones in the feature matrix. */
  words: Tensor;
  /** Each paper's topic. */
  labels: Tensor;
  /** The papers whose labels training sees, and those that say when to stop, and those it is tested on. */
  train: Tensor;
  val: Tensor;
  test: Tensor;
};

/** Reads edges.npy, words.npy, labels.npy, train.npy, val.npy and test.npy from `folder`. */
export function readCitations(folder: string): Citations {
  const read = (name: string) => readNpy(readFileSync(join(folder, `${name}.npy`)));
  return scope(() => ({
    edges: read('edges'),
    words: read('words'),
    labels: read('labels'),
    train: read('train'),
    val: read('val'),
    test: read('test'),
  }));
}

/** A made-up graph in which papers lean towards their own topic's papers and words. */
export function syntheticCitations(papers = 600, topics = 4, vocabulary = 200): Citations {
  const random = seeded(7);
  // Paper i and word i belong to topic i % topics.
  const pick = (count: number, topic: number, loyalty: number) =>
    Math.floor(random() * (count / topics)) * topics +
    (random() < loyalty ? topic : Math.floor(random() * topics));

  const labels = Array.from({ length: papers }, (_, paper) => paper % topics);
  const draw = (times: number, count: number, loyalty: number) =>
    labels.flatMap((topic, paper) => {
      const picks = new Set(Array.from({ length: times }, () => pick(count, topic, loyalty)));
      return [...picks].map((picked) => [paper, picked]);
    });
  const cites = draw(3, papers, 0.75).filter(([from, to]) => from !== to);
  const edges = [...cites, ...cites.map((pair) => pair.toReversed())];
  return scope(() => ({
    edges: transpose(tensor(edges, { dtype: 'int32' })),
    words: tensor(draw(12, vocabulary, 0.3), { dtype: 'int32' }),
    labels: tensor(labels, { dtype: 'int32' }),
    train: arange(10 * topics),
    val: slice(arange(papers), [10 * topics], [30 * topics]),
    test: slice(arange(papers), [30 * topics]),
  }));
}
