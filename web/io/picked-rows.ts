// Works out which rows a `file.gather` must fetch.
import { zeros } from '../create.js';
import type { DType, Scalar } from '../dtypes.js';
import { gather } from '../ops/gather.js';
import type { Bounds, TensorLike } from '../ops/types.js';
import { unique } from '../ops/unique.js';
import { apply } from '../runtime/call.js';
import { toArgument } from '../runtime/convert.js';
import { scope } from '../runtime/lifetime.js';
import { ops } from '../runtime/schema.js';
import { Tensor } from '../tensor.js';

export interface PickedRows {
  /** The shape of the ids. */
  shape: readonly number[];
  /** The distinct rows, ascending. */
  rows: Int32Array;
  /** For each id, the position of its row in `rows`, or -1 if it is skipped. */
  positions: Int32Array;
}

/** The rows that `gather` would pick from a table of `count` rows, which need not be in memory. */
export function pickRows(count: number, ids: TensorLike, bounds: Bounds | undefined): PickedRows {
  return scope(() => {
    const indices = ids instanceof Tensor ? ids : toArgument('gather', 'indices', ids, 'indices');
    indices.checkReadable('gather', 'ids');
    // Gathering from a table of empty rows costs no memory, yet throws all of `gather`'s errors.
    gather(zeros([count, 0]), indices, { bounds });
    const { values, inverse } = unique(apply(ops.pickRows, [indices], { xShape: [count], bounds }));
    const rows = values.data() as Int32Array;
    // If any id is skipped, its -1 sorts first, and is not a row.
    const skipped = rows[0] < 0 ? 1 : 0;
    const positions = (inverse.data() as Int32Array).map((position) => position - skipped);
    return { shape: indices.shape, rows: rows.subarray(skipped), positions };
  });
}

/** The bytes of the element that `gather` gives for a skipped id. It checks `fill` as that does. */
export function skippedElement(dtype: DType, fill: Scalar | undefined): Uint8Array {
  return scope(() => gather(zeros([0], { dtype }), [0], { bounds: 'skip', fill }).bytes());
}
