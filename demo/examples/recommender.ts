// Bayesian personalised ranking (Rendle et al., 2009) on made-up likes: a user should score an item
// that they liked above a random one. A step gathers its batch's rows, differentiates with respect
// to those alone and moves only them, so its cost does not grow with the tables.
//   npm run example -- recommender [--webgpu]

import {
  argsort,
  bincount,
  concat,
  type Device,
  full,
  gatherElements,
  grad,
  nearest,
  randomInt,
  randomNormal,
  scope,
  type Tensor,
  topk,
} from 'strew';
import { Adam } from 'strew/optim';
import { runIfMain } from './support/main.js';
import { seedsFrom } from './support/random.js';
import { randomWeights } from './support/weights.js';

const [USERS, ITEMS, SEEN, HELD_OUT] = [2000, 1000, 35, 5];
const [FACTORS, BATCH, RATE, SHRINKAGE, SHOWN] = [16, 1000, 0.02, 0.005, 10];

/** For each user, the items that eight hidden tastes put first, but for noise. */
function syntheticLikes(nextSeed: () => number) {
  const normal = (...shape: number[]) => randomNormal(shape, { seed: nextSeed() });
  const appeal = normal(USERS, 8).matmul(normal(ITEMS, 8).transpose()).add(normal(USERS, ITEMS));
  const { indices } = topk(appeal, SEEN + HELD_OUT);
  const shuffled = gatherElements(indices, argsort(normal(...indices.shape)), { axis: 1 });
  return { seen: shuffled.slice([0, 0], [USERS, SEEN]), heldOut: shuffled.slice([0, SEEN]) };
}

/** `count` triples of a user, one of their `likes`, and a negative sample. */
function drawTriples(likes: Tensor, count: number, nextSeed: () => number) {
  const picks = randomInt([count], likes.size, { seed: nextSeed() });
  return {
    user: picks.floorDiv(likes.shape[1]),
    liked: likes.reshape([-1]).gather(picks),
    other: randomInt([count], ITEMS, { seed: nextSeed() }),
  };
}

function rankingLoss(user: Tensor, liked: Tensor, other: Tensor): Tensor {
  return liked.sub(other).mul(user).sum({ axis: 1 }).logSigmoid().mean().neg();
}

/** The share of held-out likes that are among the best items which the user has not seen. */
function recallOf(users: Tensor, items: Tensor, { seen, heldOut }: Record<string, Tensor>): number {
  const { indices } = nearest(items, users, SHOWN, { exclude: seen });
  const hits = indices.expandDims(2).equal(heldOut.expandDims(1));
  return hits.sum().item() / heldOut.size;
}

/** Gives the loss on held-out likes as `error`, their recall, and that of showing popular items. */
export async function trainRecommender({ device = 'wasm' as Device, seed = 0, epochs = 20 } = {}) {
  const nextSeed = seedsFrom(seed);
  const likes = scope(() => syntheticLikes(nextSeed));
  using users = await randomWeights(device, [USERS, FACTORS], nextSeed());
  using items = await randomWeights(device, [ITEMS, FACTORS], nextSeed());
  using optimizer = new Adam({ users, items }, { rate: RATE });
  const rowsOf = ({ user, liked, other }: Record<string, Tensor>) =>
    [users.gather(user), items.gather(liked), items.gather(other)] as const;

  const start = performance.now();
  const steps = (epochs * likes.seen.size) / BATCH;
  for (let step = 0; step < steps; step++) {
    scope(() => {
      const batch = drawTriples(likes.seen, BATCH, nextSeed);
      const rows = rowsOf(batch);
      const [du, dp, dn] = grad(rankingLoss)(...rows).map((slope, at) =>
        rows[at].mul(SHRINKAGE / BATCH).add(slope),
      );
      const ids = { users: batch.user, items: concat([batch.liked, batch.other]) };
      optimizer.stepRows(ids, { users: du, items: concat([dp, dn]) });
    });
  }
  using learntUsers = await users.to('wasm');
  using learntItems = await items.to('wasm');
  const msPerStep = (performance.now() - start) / steps;

  using loss = scope(() =>
    rankingLoss(...rowsOf(drawTriples(likes.heldOut, 10_000, seedsFrom(-1)))),
  );
  const recalls = scope(() => {
    const popularity = bincount(likes.seen, ITEMS).cast('float32');
    const sameTaste = full([USERS, 1], 1);
    return {
      recall: recallOf(learntUsers, learntItems, likes),
      recallOfPopular: recallOf(sameTaste, popularity.expandDims(1), likes),
    };
  });
  for (const part of Object.values(likes)) part.dispose();
  return { error: Number((await loss.read())[0]), ...recalls, msPerStep };
}

await runIfMain(import.meta.url, async (_, device) => {
  const { error, recall, recallOfPopular, msPerStep } = await trainRecommender({ device });
  console.log(`${USERS * SEEN} synthetic likes of ${ITEMS} items by ${USERS} users`);
  console.log(`${msPerStep.toFixed(3)} ms per step of ${BATCH} triples`);
  console.log(`Held-out loss: ${error.toFixed(3)}`);
  console.log(`Recall@${SHOWN}: ${recall.toFixed(3)}`);
  console.log(`Showing popular items: ${recallOfPopular.toFixed(3)}`);
});
