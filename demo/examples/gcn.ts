// A two-layer graph convolutional network (Kipf and Welling, 2017) that labels papers by topic.
//   npm run example -- gcn [folder of .npy files] [number of seeds] [--webgpu]

import { type Device, dropout, gatherReduce, grad, scope, type Tensor } from 'strew';
import { Adam } from 'strew/optim';
import { type Citations, readCitations, syntheticCitations } from './support/citations.js';
import {
  accuracyOn,
  countOf,
  crossEntropy,
  indexLists,
  occurrences,
  report,
} from './support/classify.js';
import { runIfMain } from './support/main.js';
import { seedsFrom } from './support/random.js';
import { l2Penalty, randomWeights } from './support/weights.js';

export { readCitations, syntheticCitations };

const [HIDDEN, DROPOUT, RATE, PENALTY] = [16, 0.5, 0.01, 5e-4];

export async function trainGcn(
  citations: Citations,
  { device = 'wasm' as Device, seed = 0, epochs = 200 } = {},
) {
  const nextSeed = seedsFrom(seed);
  const papers = citations.labels.size;
  const graph = scope(() => {
    const lists = indexLists(citations);
    const degrees = occurrences(lists.from, papers).mul(occurrences(lists.to, papers));
    return { ...lists, edgeWeights: degrees.pow(-0.5) };
  });
  using edgeWeights = await graph.edgeWeights.to(device);
  using wordWeights = await graph.wordWeights.to(device);

  using first = await randomWeights(device, [countOf(graph.word), HIDDEN], nextSeed());
  using second = await randomWeights(device, [HIDDEN, countOf(citations.labels)], nextSeed());
  using optimizer = new Adam([first, second], { rate: RATE });

  const propagate = (x: Tensor) =>
    gatherReduce(x, graph.from, graph.to, papers, { weights: edgeWeights });
  function logits(w1: Tensor, w2: Tensor, rate: number) {
    const drop = (x: Tensor) => dropout(x, rate, { seed: nextSeed() });
    const embedded = gatherReduce(w1, graph.word, graph.paper, papers, {
      weights: drop(wordWeights),
    });
    return propagate(drop(propagate(embedded).relu()).matmul(w2));
  }
  const loss = (w1: Tensor, w2: Tensor) =>
    crossEntropy(logits(w1, w2, DROPOUT), graph.answers).add(l2Penalty([w1], PENALTY));

  const start = performance.now();
  for (let epoch = 0; epoch < epochs; epoch++) {
    scope(() => optimizer.step(grad(loss)(first, second)));
  }
  using placedScores = scope(() => logits(first, second, 0));
  using scores = await placedScores.to('wasm');
  const msPerEpoch = (performance.now() - start) / epochs;

  for (const part of Object.values(graph)) part.dispose();
  return { accuracy: accuracyOn(citations.test, scores, citations.labels), msPerEpoch };
}

await runIfMain(import.meta.url, (args, device) =>
  report(args, (citations, seed) => trainGcn(citations, { device, seed })),
);
