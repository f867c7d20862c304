// Ops that rearrange elements.
import { Op } from '../runtime/op.js';
import { badArgument } from '../runtime/options.js';
import type { Tensor } from '../tensor.js';
import { adjointPair } from './adjoint.js';
import type { AxisOptions, ShapeLike, TensorLike } from './types.js';

const transposeOp: Op = new Op('transpose', ['data'], ({ dy, attrs: { perm } }) => [
  () => {
    const axes = perm?.map((axis) => (axis < 0 ? axis + perm.length : axis));
    return transpose(
      dy,
      axes?.map((_, axis) => axes.indexOf(axis)),
    );
  },
]);

const [sliceOp] = adjointPair('slice', ['data']);

const concatOp = new Op('concat', ['data'], ({ dy, inputs, attrs: { axis = 0 } }) => {
  let end = 0;
  return (inputs as readonly Tensor[]).map(({ dims }) => {
    const begin = end;
    end += dims.at(axis) as number;
    const range = { axes: [axis], begin: [begin], end: [end] };
    return () => sliceOp.apply([dy], range);
  });
});

/** `x` with axis `perm[i]` as its axis `i`. By default the axes are reversed. */
export function transpose(x: TensorLike, perm?: ShapeLike): Tensor {
  return transposeOp.call([x], undefined, perm === undefined ? undefined : { perm });
}

/**
 * The elements from `begin` up to, but without, `end`. As in NumPy, a negative position counts from
 * the end, positions past an end stop there, and axes beyond the lists stay whole.
 */
export function slice(x: TensorLike, begin: ShapeLike, end: ShapeLike = []): Tensor {
  return sliceOp.call([x], undefined, { begin, end });
}

/** The tensors joined along `axis`, by default the first. Mixed dtypes promote. */
export function concat(list: readonly TensorLike[], options?: AxisOptions): Tensor {
  if (!Array.isArray(list) || list.length === 0) {
    throw badArgument('concat', 'list', list, 'an array of at least one tensor');
  }
  return concatOp.call([...list], options);
}
