// A two-layer graph attention network (Veličković et al., 2018) that labels papers by topic. The
// settings are the paper's for Cora, and as there, the validation papers choose the epoch.
//   npm run example -- gat [folder of .npy files] [number of seeds] [--webgpu]

import {
  type Device,
  dropout,
  gatherReduce,
  grad,
  scope,
  segmentSoftmax,
  type Tensor,
  zeros,
} from 'strew';
import { Adam } from 'strew/optim';
import { type Citations, syntheticCitations } from './support/citations.js';
import { accuracyOn, countOf, crossEntropy, indexLists, report } from './support/classify.js';
import { runIfMain } from './support/main.js';
import { seedsFrom } from './support/random.js';
import { glorot, l2Penalty } from './support/weights.js';

export { syntheticCitations };

const [HEADS, WIDTH, DROPOUT, RATE, PENALTY] = [8, 8, 0.6, 0.005, 5e-4];
const EPOCHS_PER_CHECK = 5;

/** `source` and `target` score the two ends of an edge, for each head. */
type Layer = Record<'projection' | 'source' | 'target' | 'bias', Tensor>;

function newLayer(inputs: number, heads: number, width: number, nextSeed: () => number): Layer {
  return {
    projection: glorot([inputs, heads * width], nextSeed()),
    source: glorot([heads, width], nextSeed()),
    target: glorot([heads, width], nextSeed()),
    bias: zeros([heads * width]),
  };
}

const tensorsOf = (layers: Layer[]) => layers.flatMap((layer) => Object.values(layer));

function elu(x: Tensor): Tensor {
  return x.minimum(0).exp().sub(1).add(x.relu());
}

/** Moves the tensors of `parts` to `device`, and frees the originals. */
async function move(parts: Record<string, Tensor>, device: Device): Promise<void> {
  for (const name in parts) {
    using original = parts[name];
    parts[name] = await original.to(device);
  }
}

export async function trainGat(
  citations: Citations,
  { device = 'wasm' as Device, seed = 0, epochs = 400 } = {},
) {
  const nextSeed = seedsFrom(seed);
  const papers = citations.labels.size;
  const lists = scope(() => indexLists(citations));
  const { from, to, paper, word, answers } = lists;
  using wordWeights = await lists.wordWeights.to(device);

  function logits([first, second]: Layer[], rate: number): Tensor {
    const drop = (x: Tensor) => dropout(x, rate, { seed: nextSeed() });
    function attend(projected: Tensor, { source, target, bias }: Layer): Tensor {
      const x = projected.reshape([papers, ...source.shape]);
      const scoresAt = (ends: Tensor, scorer: Tensor) =>
        x.mul(scorer).sum({ axis: -1 }).gather(ends);
      const scores = scoresAt(from, source).add(scoresAt(to, target)).leakyRelu({ slope: 0.2 });
      const weights = drop(segmentSoftmax(scores, to, papers));
      return gatherReduce(drop(x), from, to, papers, { weights }).reshape([papers, -1]).add(bias);
    }
    const embedded = gatherReduce(first.projection, word, paper, papers, {
      weights: drop(wordWeights),
    });
    const hidden = drop(elu(attend(embedded, first)));
    return attend(hidden.matmul(second.projection), second);
  }
  const loss = (layers: Layer[]) =>
    crossEntropy(logits(layers, DROPOUT), answers).add(l2Penalty(tensorsOf(layers), PENALTY));

  const model = [
    newLayer(countOf(word), HEADS, WIDTH, nextSeed),
    newLayer(HEADS * WIDTH, 1, countOf(citations.labels), nextSeed),
  ];
  for (const layer of model) await move(layer, device);
  using optimizer = new Adam(model, { rate: RATE });

  const { labels, val, test } = citations;
  let best = { onVal: -1, onTest: 0 };
  let lastLoss = Number.NaN;
  const start = performance.now();
  for (let epoch = 1; epoch <= epochs; epoch++) {
    scope(() => optimizer.step(grad(loss)(model)));
    if (epoch % EPOCHS_PER_CHECK !== 0) continue;
    using placedScores = scope(() => logits(model, 0));
    using scores = await placedScores.to('wasm');
    lastLoss = scope(() => crossEntropy(scores, answers).number());
    const onVal = accuracyOn(val, scores, labels);
    if (onVal >= best.onVal) best = { onVal, onTest: accuracyOn(test, scores, labels) };
  }
  const msPerEpoch = (performance.now() - start) / epochs;

  for (const part of [...Object.values(lists), ...tensorsOf(model)]) part.dispose();
  return { accuracy: best.onTest, lastLoss, msPerEpoch };
}

await runIfMain(import.meta.url, (args, device) =>
  report(args, (citations, seed) => trainGat(citations, { device, seed })),
);
