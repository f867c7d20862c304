// Flattens the embeddings for the plot, by the linear map that best matches the real one. Nothing
// flows back into training, and embeddings that know no geography collapse towards the middle.
import {
  add,
  div,
  gather,
  matmul,
  mean,
  mul,
  scope,
  sub,
  sum,
  type Tensor,
  tensor,
  transpose,
  zeros,
} from 'strew';
import { type Airport, STATES } from '../shared/network.js';

const ROUNDS = 60;

const sumOfSquares = (x: Tensor): Tensor => sum(mul(x, x));

/** `places` has an x and a y for each airport. `match` is the share of variance explained. */
export function project(table: Tensor, airports: Airport[]) {
  // A few far-off islands would outweigh all the rest.
  const mainland = airports.flatMap(({ x, y }, at) =>
    Math.abs(x) < STATES[0] && Math.abs(y) < STATES[1] ? at : [],
  );
  return scope(() => {
    const real = gather(tensor(airports.map(({ x, y }) => [x, y])), mainland);
    const middle = mean(real, { axes: 0 });
    const centred = sub(table, mean(gather(table, mainland), { axes: 0 }));
    const [known, wanted] = [gather(centred, mainland), sub(real, middle)];

    // Gradient descent on least squares, with a step that is sure not to overshoot.
    const nudge = div(transpose(known), sumOfSquares(known));
    const [gram, target] = [matmul(nudge, known), matmul(nudge, wanted)];
    let view = zeros([table.shape[1], 2]);
    for (let round = 0; round < ROUNDS; round++) view = add(view, sub(target, matmul(gram, view)));

    const missed = div(sumOfSquares(sub(matmul(known, view), wanted)), sumOfSquares(wanted));
    return {
      places: add(matmul(centred, view), middle).data() as Float32Array,
      match: 1 - Number(missed.item()),
    };
  });
}
