// Matrix factorisation on made-up ratings. A step gathers its batch's rows, differentiates with
// respect to those alone and adds the change back, so its cost does not grow with the tables.
//   npm run example -- recommender [--webgpu]

import {
  add,
  type Device,
  gather,
  grad,
  mean,
  mul,
  scatterInPlace,
  scope,
  sub,
  sum,
  type Tensor,
} from 'strew';
import { runIfMain } from './support/main.js';
import { integers, type Random, seeded, uniform } from './support/random.js';
import { upload } from './support/upload.js';

const [USERS, ITEMS, RATINGS, HELD_OUT] = [2000, 1000, 120_000, 10_000];
const [FACTORS, BATCH, RATE, SHRINKAGE] = [8, 1000, 0.03, 0.02];

const dot = (a: Tensor, b: Tensor) => sum(mul(a, b), { axes: 1 });
const square = (x: Tensor) => mul(x, x);

/** Ratings around 3.5 that four hidden tastes explain, but for noise. */
function syntheticRatings(random: Random) {
  const tastes = 4;
  const [likes, traits] = [uniform(random, USERS * tastes, 1), uniform(random, ITEMS * tastes, 1)];
  const [users, items] = [integers(random, RATINGS, USERS), integers(random, RATINGS, ITEMS)];
  const stars = uniform(random, RATINGS, 0.4).map((noise, i) => {
    let rating = 3.5 + noise;
    for (let k = 0; k < tastes; k++) {
      rating += likes[users[i] * tastes + k] * traits[items[i] * tastes + k];
    }
    return rating;
  });
  return { users, items, stars };
}

/** Gives the root-mean-square error on held-out ratings, and that of predicting the mean. */
export async function trainRecommender({ device = 'wasm' as Device, seed = 0, epochs = 20 } = {}) {
  const random = seeded(seed);
  const { users, items, stars } = syntheticRatings(random);
  const seen = RATINGS - HELD_OUT;
  const average = stars.subarray(0, seen).reduce((total, rating) => total + rating) / seen;
  const surprises = stars.map((rating) => rating - average);

  using userTable = await upload(device, uniform(random, USERS * FACTORS, 0.2), [USERS, FACTORS]);
  using itemTable = await upload(device, uniform(random, ITEMS * FACTORS, 0.2), [ITEMS, FACTORS]);

  const start = performance.now();
  const steps = (epochs * seen) / BATCH;
  for (let step = 0; step < steps; step++) {
    const first = (step * BATCH) % seen;
    const [user, item] = [users, items].map((ids) => ids.subarray(first, first + BATCH));
    using target = await upload(device, surprises.subarray(first, first + BATCH));
    const loss = (u: Tensor, v: Tensor) =>
      add(sum(square(sub(dot(u, v), target))), mul(sum(add(square(u), square(v))), SHRINKAGE));
    scope(() => {
      const [du, dv] = grad(loss)(gather(userTable, user), gather(itemTable, item));
      scatterInPlace(userTable, user, mul(du, -RATE), { reduce: 'sum' });
      scatterInPlace(itemTable, item, mul(dv, -RATE), { reduce: 'sum' });
    });
  }

  using target = await upload(device, surprises.subarray(seen));
  async function rootMeanSquare(errors: () => Tensor) {
    using meanSquare = scope(() => mean(square(errors())));
    return Math.sqrt(Number((await meanSquare.read())[0]));
  }
  const error = await rootMeanSquare(() =>
    sub(
      dot(gather(userTable, users.subarray(seen)), gather(itemTable, items.subarray(seen))),
      target,
    ),
  );
  const msPerStep = (performance.now() - start) / steps;
  return { error, errorOfMean: await rootMeanSquare(() => target), msPerStep };
}

await runIfMain(import.meta.url, async (_, device) => {
  const { error, errorOfMean, msPerStep } = await trainRecommender({ device });
  console.log(`${RATINGS} synthetic ratings of ${ITEMS} items by ${USERS} users`);
  console.log(`${msPerStep.toFixed(3)} ms per step of ${BATCH} ratings`);
  console.log(`Held-out error (RMS): ${error.toFixed(3)}`);
  console.log(`Predicting the mean:  ${errorOfMean.toFixed(3)}`);
});
