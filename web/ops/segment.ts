// Reductions of rows by segment id.
import { Op } from '../runtime/op.js';
import type { Scalar, Tensor } from '../tensor.js';
import { mul, sub } from './arithmetic.js';
import { gather } from './gather.js';
import { scatter } from './scatter.js';
import { scatterGradients } from './scatter-gradient.js';
import type { CombineOptions, Reduce, TensorLike } from './types.js';

/** Options of {@link segmentReduce}. */
export interface SegmentReduceOptions extends CombineOptions {
  /** The default is `'sum'`. */
  reduce?: Reduce | undefined;
  /** The value of a row that nothing reaches; the default is 0. */
  fill?: Scalar | undefined;
}

const segmentReduceOp = new Op('segmentReduce', ['data', 'indices'], ({ dy, y, inputs, attrs }) => {
  const [updates, ids] = inputs;
  const { bounds, deterministic, reduce = 'sum' } = attrs as SegmentReduceOptions;
  const [, dValues] = scatterGradients({
    x: undefined,
    updates,
    y,
    dy,
    reduce,
    includeSelf: false,
    pick: (table) => gather(table, ids, { bounds }),
    put: (table, values, how) =>
      scatter(table, ids, values, { bounds, deterministic, reduce: how as Reduce }),
  });
  return [dValues];
});

const segmentSoftmaxOp = new Op(
  'segmentSoftmax',
  ['data', 'indices'],
  ({ dy, y, inputs: [, ids], attrs }) => [
    () => {
      const totals = segmentReduceOp.apply([mul(dy, y), ids], attrs);
      return mul(y, sub(dy, gather(totals, ids, { bounds: (attrs as CombineOptions).bounds })));
    },
  ],
);

/** The rows of `values` reduced by `ids`, which need not be sorted, into `count` rows. */
export function segmentReduce(
  values: TensorLike,
  ids: TensorLike,
  count: number,
  options?: SegmentReduceOptions,
): Tensor {
  return segmentReduceOp.call([values, ids], options, { count });
}

/** The stable softmax over the rows of each segment, for each column. Skipped rows give 0. */
export function segmentSoftmax(
  values: TensorLike,
  ids: TensorLike,
  count: number,
  options?: CombineOptions,
): Tensor {
  return segmentSoftmaxOp.call([values, ids], options, { count });
}
