import { withShape } from '../ops/reshape.js';
import { apply } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { GradientRules } from '../runtime/tape.js';
import type { Tensor } from '../tensor.js';
import { sumTo } from './tools.js';

export const matmulRules: GradientRules = {
  matmul: ({ dy, inputs: [left, right], attrs }) => {
    const { transposeA: flipA = false, transposeB: flipB = false } = attrs;
    // A vector operand is treated as a matrix of one row or column, and `dy` gets back the axis
    // that the result dropped for it.
    const a = left.dims.length === 1 ? withShape(left, [1, left.size]) : left;
    const b = right.dims.length === 1 ? withShape(right, [right.size, 1]) : right;
    const shape = [...dy.dims];
    if (b !== right) shape.push(1);
    if (a !== left) shape.splice(-1, 0, 1);
    const dc = withShape(dy, shape);
    // Reading a side transposed saves a copy.
    const product = (p: Tensor, transposeA: boolean, q: Tensor, transposeB: boolean): Tensor =>
      apply(ops.matmul, [p, q], {
        transposeA,
        transposeB,
        cotangent: p === dc ? 'first' : 'second',
      });
    const da = (): Tensor => (flipA ? product(b, flipB, dc, true) : product(dc, false, b, !flipB));
    const db = (): Tensor => (flipB ? product(dc, true, a, flipA) : product(a, !flipA, dc, false));
    return [
      () => withShape(sumTo(da(), a.dims), left.dims),
      () => withShape(sumTo(db(), b.dims), right.dims),
    ];
  },
};
