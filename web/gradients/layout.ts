// Gradients of ops that rearrange or repeat elements.

import { withShape } from '../ops/reshape.js';
import { transpose } from '../ops/transpose.js';
import { apply } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { GradientRule, GradientRules } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import { adjointRules, asDType, isMuchLarger, sumTo, widened } from './tools.js';

const viewRule: GradientRule = ({ dy, inputs: [x] }) => [() => withShape(dy, x.dims)];

export const layoutRules: GradientRules = {
  ...adjointRules(ops.slice, ops.sliceGrad),
  slice: ({ dy, inputs: [x], attrs }) => [
    () => {
      // The gradient is as large as `x`, so for a small slice of a float16 tensor it stays float16.
      const staysNarrow = isMuchLarger(x, dy) && dy.device === 'wasm';
      const part = staysNarrow ? asDType(dy, x.dtype) : widened(dy);
      return apply(ops.sliceGrad, [part], { ...attrs, xShape: x.dims });
    },
  ],
  reshape: viewRule,
  expandDims: viewRule,
  broadcastTo: ({ dy, inputs: [x] }) => [() => sumTo(dy, x.dims)],
  transpose: ({ dy, attrs: { perm } }) => [
    () => {
      const axes = perm?.map((axis) => (axis < 0 ? axis + perm.length : axis));
      return transpose(
        dy,
        axes?.map((_, axis) => axes.indexOf(axis)),
      );
    },
  ],
  stack: ({ dy, inputs, attrs: { axis = 0 } }) =>
    (inputs as readonly Tensor[]).map(({ dims }, at) => {
      const range = { axes: [axis], begin: [at], end: [at + 1] };
      return () => withShape(apply(ops.slice, [dy], range), dims);
    }),
  concat: ({ dy, inputs, attrs: { axis = 0 } }) => {
    let end = 0;
    return (inputs as readonly Tensor[]).map(({ dims }) => {
      const begin = end;
      end += dims.at(axis) as number;
      const range = { axes: [axis], begin: [begin], end: [end] };
      return () => apply(ops.slice, [dy], range);
    });
  },
};
