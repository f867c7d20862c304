// A two-layer graph convolutional network (Kipf and Welling, 2017) that labels papers by topic.
//   npm run example -- gcn [folder of .npy files] [number of seeds] [--webgpu]

import * as strew from 'strew';
import { type Device, gather, gatherNd, gatherReduce, mul, scope, type Tensor } from 'strew';
import { AdamParameter } from './support/adam.js';
import { type Citations, readCitations, syntheticCitations } from './support/citations.js';
import { runIfMain } from './support/main.js';
import { seeded, uniform } from './support/random.js';
import { upload } from './support/upload.js';

export { readCitations, syntheticCitations };

const [HIDDEN, DROPOUT, RATE, WEIGHT_DECAY] = [16, 0.5, 0.01, 5e-4];

/** Turns the graph into the index lists and weights of two sparse matrix products. */
function prepare({ edges, words, labels, train }: Citations) {
  const papers = labels.size;
  const countAt = (ids: Tensor) =>
    gather(strew.segmentReduce(strew.full(ids.shape, 1), ids, papers), ids);
  const withSelfLoops = (end: number) => strew.concat([gather(edges, end), strew.arange(papers)]);
  const [from, to] = [withSelfLoops(0), withSelfLoops(1)];
  const [paper, word] = [gather(words, 0, { axis: 1 }), gather(words, 1, { axis: 1 })];
  const asColumn = (ids: Tensor) => strew.reshape(ids, [-1, 1]);
  return {
    ...{ from, to, paper, word },
    edgeWeights: strew.div(1, strew.sqrt(mul(countAt(from), countAt(to)))),
    wordWeights: strew.div(1, countAt(paper)),
    answers: strew.concat([train, gather(labels, train)].map(asColumn), { axis: 1 }),
  };
}

export async function trainGcn(
  citations: Citations,
  { device = 'wasm' as Device, seed = 0, epochs = 200 } = {},
) {
  const random = seeded(seed);
  const papers = citations.labels.size;
  const graph = scope(() => prepare(citations));
  using edgeWeights = await graph.edgeWeights.to(device);
  using wordWeights = await graph.wordWeights.to(device);

  const countOf = (ids: Tensor) => scope(() => Number(strew.max(ids).item()) + 1);
  const glorot = (rows: number, columns: number) =>
    upload(device, uniform(random, rows * columns, Math.sqrt(6 / (rows + columns))), [
      rows,
      columns,
    ]);
  using first = new AdamParameter(await glorot(countOf(graph.word), HIDDEN), RATE, WEIGHT_DECAY);
  using second = new AdamParameter(await glorot(HIDDEN, countOf(citations.labels)), RATE);

  const propagate = (x: Tensor) =>
    gatherReduce(x, graph.from, graph.to, papers, { weights: edgeWeights });
  function logits(w1: Tensor, w2: Tensor, wordMask: Tensor | 1 = 1, hiddenMask: Tensor | 1 = 1) {
    const weights = mul(wordWeights, wordMask);
    const embedded = gatherReduce(w1, graph.word, graph.paper, papers, { weights });
    return propagate(strew.matmul(mul(strew.relu(propagate(embedded)), hiddenMask), w2));
  }
  const dropoutMask = (size: number) =>
    new Float32Array(size).map(() => Number(random() >= DROPOUT) / (1 - DROPOUT));

  const start = performance.now();
  for (let epoch = 0; epoch < epochs; epoch++) {
    using wordMask = await upload(device, dropoutMask(wordWeights.size));
    using hiddenMask = await upload(device, dropoutMask(papers * HIDDEN), [papers, HIDDEN]);
    const loss = (w1: Tensor, w2: Tensor) => {
      const logOdds = strew.logSoftmax(logits(w1, w2, wordMask, hiddenMask));
      return strew.neg(strew.mean(gatherNd(logOdds, graph.answers)));
    };
    for (const [layer, gradient] of strew.grad(loss)(first.value, second.value).entries()) {
      (layer === 0 ? first : second).step(gradient);
      gradient.dispose();
    }
  }
  using placedScores = scope(() => logits(first.value, second.value));
  using scores = await placedScores.to('wasm');
  const msPerEpoch = (performance.now() - start) / epochs;

  for (const part of Object.values(graph)) part.dispose();
  const correct = scope(() => {
    const isRight = strew.equal(strew.argmax(scores), citations.labels);
    return Number(strew.sum(gather(isRight, citations.test)).item());
  });
  return { accuracy: correct / citations.test.size, msPerEpoch };
}

await runIfMain(import.meta.url, async ([folder, seeds = '1'], device) => {
  const citations = folder ? readCitations(folder) : syntheticCitations();
  const runs = Math.max(Number.parseInt(seeds, 10) || 1, 1);
  const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
  console.log(`${folder ?? 'A synthetic graph'}: ${citations.labels.size} papers`);
  let total = 0;
  for (let seed = 0; seed < runs; seed++) {
    const { accuracy, msPerEpoch } = await trainGcn(citations, { device, seed });
    console.log(`seed ${seed}: ${percent(accuracy)} right, ${msPerEpoch.toFixed(2)} ms per epoch`);
    total += accuracy;
  }
  console.log(`Mean test accuracy: ${percent(total / runs)}`);
});
