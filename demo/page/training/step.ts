// One step of training: pull together airports that share a route, and push apart random pairs.
import {
  add,
  gather,
  log,
  mean,
  mul,
  neg,
  scatterInPlace,
  scope,
  sigmoid,
  sqrt,
  sub,
  sum,
  type Tensor,
  valueAndGrad,
} from 'strew';
import type { Batch } from './batches.js';

/** Pairs nearer than this count as likely routes. */
const REACH = 2;

/** The small term keeps the gradient finite where an airport is paired with itself. */
function distance(a: Tensor, b: Tensor): Tensor {
  const gap = sub(a, b);
  return sqrt(add(sum(mul(gap, gap), { axes: 1 }), 0.01));
}

/** Changes `table`, and returns the batch's loss. */
export function trainStep(table: Tensor, { from, to, sign }: Batch, rate: number): number {
  return scope(() => {
    // #region training
    // sign is 1 for a real route, and -1 for a random pair.
    const lossOf = (a: Tensor, b: Tensor) =>
      neg(mean(log(sigmoid(mul(sign, sub(REACH, distance(a, b)))))));

    const [loss, [dFrom, dTo]] = valueAndGrad(lossOf)(gather(table, from), gather(table, to));
    scatterInPlace(table, from, mul(dFrom, -rate), { reduce: 'sum' });
    scatterInPlace(table, to, mul(dTo, -rate), { reduce: 'sum' });
    // #endregion
    return Number(loss.item());
  });
}
