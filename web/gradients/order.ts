// Gradients of ops that order, repeat, accumulate and bin.

import { div } from '../ops/arithmetic.js';
import { cast } from '../ops/cast.js';
import { gather } from '../ops/gather.js';
import { repeat } from '../ops/repeat.js';
import { withShape } from '../ops/reshape.js';
import { scatterElements } from '../ops/scatter.js';
import { segmentReduce } from '../ops/segment-reduce.js';
import { apply } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Backward, GradientRule, GradientRules } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import { indexingRules } from './indexing.js';
import { fullLike, positions, withoutFill } from './tools.js';

/** Scatters each element of `dy` to the position in `x` that the sorted value came from. */
function putBack(x: Tensor, indices: Tensor, dy: Tensor, axis = -1): Tensor {
  return scatterElements(fullLike(x, 0), indices, dy, { axis });
}

function flip(x: Tensor, axis = -1): Tensor {
  return apply(ops.slice, [x], { axes: [axis], begin: [-1], end: [-(2 ** 53)], steps: [-1] });
}

export const orderRules: GradientRules = {
  sort: ({ dy, inputs: [x], attrs }) => [
    () => putBack(x, apply(ops.argsort, [x], attrs), dy, attrs.axis),
  ],
  topk: ({ dy, inputs: [x], outputs: [, indices], attrs }) => [
    () => putBack(x, indices as Tensor, dy, attrs.axis),
  ],
  // Equal elements split their value's gradient evenly, as ties for a maximum do.
  unique: ({ dy, outputs: [, inverse, counts], attrs: { axis = 0 } }) => [
    () => {
      const along = dy.dims.slice(axis).map((size, at) => (at === 0 ? size : 1));
      const sharers = withShape(
        cast(counts as Tensor, dy.dtype === 'float64' ? dy.dtype : 'float32'),
        along,
      );
      return gather(div(dy, sharers), inverse as Tensor, { axis });
    },
  ],
  cumsum: ({ dy, attrs }) => [
    () =>
      flip(apply(ops.cumsum, [flip(dy, attrs.axis)], { ...attrs, dtype: undefined }), attrs.axis),
  ],
  repeat: ({ dy, inputs: [x, counts] }) => [
    () => {
      const rows = x.dims[0] as number;
      return segmentReduce(dy, repeat(positions(fullLike(x, 0, [rows], 'bool')), counts), rows);
    },
  ],
  // With respect to its weights, a histogram is a segmentReduce whose ids are the points' cells.
  histogram: (backward) => [
    undefined,
    () => {
      const {
        dy,
        y,
        inputs: [points, weights, mask, edges],
      } = backward;
      const { reduce, dtype, ...grid } = withoutFill(backward.attrs);
      const cells = apply(ops.histogramCells, [points, mask, edges], grid);
      const [dWeights] = (indexingRules.segmentReduce as GradientRule)({
        ...backward,
        dy: withShape(dy, [dy.size]),
        y: withShape(y, [y.size]),
        inputs: [weights, cells] as unknown as Backward['inputs'],
        attrs: { count: y.size, bounds: 'skip', reduce, dtype },
      });
      return (dWeights as () => Tensor)();
    },
  ],
};
