// One step of training: pull together airports that share a route, and push apart random pairs.
import {
  add,
  concat,
  gather,
  logSigmoid,
  mean,
  mul,
  neg,
  scope,
  sqrt,
  sub,
  sum,
  type Tensor,
  valueAndGrad,
} from 'strew';
import type { Adam } from 'strew/optim';
import type { Batch } from './batches.js';

/** Pairs nearer than this count as likely routes. */
const REACH = 2;

/** The small term keeps the gradient finite where an airport is paired with itself. */
function distance(a: Tensor, b: Tensor): Tensor {
  const gap = sub(a, b);
  return sqrt(add(sum(mul(gap, gap), { axes: 1 }), 0.01));
}

/** Has `adam` change `table`, and returns the batch's loss. */
export function trainStep(table: Tensor, adam: Adam, { from, to, sign }: Batch): number {
  return scope(() => {
    // #region training
    // sign is 1 for a real route, and -1 for a random pair.
    const lossOf = (a: Tensor, b: Tensor) =>
      neg(mean(logSigmoid(mul(sign, sub(REACH, distance(a, b))))));

    const [loss, slopes] = valueAndGrad(lossOf)(gather(table, from), gather(table, to));
    // adam is new Adam(table), from 'strew/optim'. It moves only these rows.
    adam.stepRows(concat([from, to]), concat(slopes));
    // #endregion
    return Number(loss.item());
  });
}
