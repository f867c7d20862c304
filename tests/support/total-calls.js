// Seeded calls of the ops with integer totals, whose terms are large enough to overflow on the way
// and often cancel, so that a total lands at the very end of its dtype's range or just past it.

import { bitsOf, isSigned, limitsOf, storeAs } from '../reference/dtypes.js';
import { range, sizeOf } from '../reference/plain.js';

const { floor } = Math;

/** `count` terms of one total. `room` is the share of the dtype's bits that a term may use. */
function termsOf(draw, dtype, count, room) {
  const random = draw.random();
  if (dtype === 'bool') return range(count).map(() => floor(random() * 2));
  const [least, greatest] = limitsOf(dtype);
  const bits = BigInt(Math.max(1, floor((bitsOf(dtype) - Number(isSigned(dtype))) * room)));
  const word = () => BigInt(floor(random() * 2 ** 32));
  const any = () =>
    (((word() << 32n) | word()) % 2n ** bits) * (least < 0n && random() < 0.5 ? -1n : 1n);
  const kind = draw.pick(['small', 'any', 'cancelling', 'cancelling']);
  if (kind === 'small') return range(count).map(() => any() % 4n);
  if (kind === 'any') return range(count).map(() => any() / BigInt(count));
  // Pairs cancel, and two terms are left to bring the total to an end of the range.
  const half = range(Math.max(0, (count - 2) >> 1)).map(() => (least < 0n ? any() : 0n));
  const rest = [
    draw.pick([least, greatest, any()]),
    draw.pick([0n, 0n, 1n, least < 0n ? -1n : 0n]),
  ];
  return [...half, ...rest, ...half.map((term) => -term), 0n].slice(0, count);
}

/** A `[count, width]` table, of which each column is the terms of one total. */
function columns(draw, dtype, count, width, room = 1) {
  const terms = termsOf(draw, dtype, count, room);
  const special = draw.int(0, width - 1);
  const data = range(count * width).map((i) =>
    i % width === special ? terms[floor(i / width)] : i % 2,
  );
  return { dtype, shape: [count, width], data: data.map(storeAs(dtype)) };
}

const vector = (draw, dtype, count, room) => ({
  ...columns(draw, dtype, count, 1, room),
  shape: [count],
});
const ids = (data) => ({ dtype: 'int32', shape: [data.length], data });
const transposed = ({ dtype, shape: [rows, width], data }) => ({
  dtype,
  shape: [width, rows],
  data: range(rows * width).map((i) => data[(i % rows) * width + floor(i / rows)]),
});

/** Factors for terms that cancel: the same for all, or any at all. */
function factors(draw, dtype, shape) {
  const size = sizeOf(shape);
  const values = termsOf(draw, dtype, size, draw.pick([0.1, 0.5, 1]));
  const same = draw.pick([undefined, 1, 1, values[0]]);
  return { dtype, shape, data: values.map((value) => storeAs(dtype)(same ?? value)) };
}

function reducing(draw, count) {
  const reduce = draw.pick(['sum', 'sum', 'sum', 'sum', 'prod', 'max', 'min']);
  // Nearly all terms go to one row, so that they meet; the last row gets none.
  const random = draw.random();
  const spread = draw.pick([0, 0, 0.5]);
  const to = ids(range(count).map(() => (random() < spread ? 0 : 1)));
  return { to, options: { reduce, ...(draw.onceIn(3) && { fill: 1 }) } };
}

/** Each takes a `Draw`, a dtype, the number of terms in a total and the width of a row. */
export const TOTAL_CALLS = {
  sum(draw, dtype, count, width) {
    const x = columns(draw, dtype, count, width);
    return draw.pick([
      [x, { axes: 0 }],
      [transposed(x), { axes: 1 }],
      [x, {}],
    ]);
  },
  cumsum(draw, dtype, count, width) {
    const x = columns(draw, dtype, count, width, draw.pick([0.5, 1]));
    const exclusive = draw.onceIn(2);
    return draw.pick([
      [x, { axis: 0, exclusive }],
      [transposed(x), { exclusive }],
    ]);
  },
  matmul(draw, dtype, count, width) {
    const a = factors(draw, dtype, [draw.int(1, 2), count]);
    return [a, columns(draw, dtype, count, width, draw.pick([0.5, 1])), {}];
  },
  segmentReduce(draw, dtype, count, width) {
    const { to, options } = reducing(draw, count);
    return [columns(draw, dtype, count, width), to, 3, options];
  },
  gatherReduce(draw, dtype, count, width) {
    const { to, options } = reducing(draw, count);
    // With 64 bits, a weighted term that overflows is an error even if it is not the extreme one.
    const mayWeigh = bitsOf(dtype) < 64 || ['sum', 'prod'].includes(options.reduce);
    if (mayWeigh && draw.onceIn(2)) options.weights = factors(draw, dtype, [count]);
    return [columns(draw, dtype, count, width), ids(range(count).reverse()), to, 3, options];
  },
  embeddingBag(draw, dtype, count, width) {
    const options = { offsets: ids([0, count]), reduce: draw.pick(['sum', 'sum', 'prod']) };
    if (draw.onceIn(2)) options.weights = factors(draw, dtype, [count]);
    return [columns(draw, dtype, count, width), ids(range(count)), options];
  },
  gatherDot(draw, dtype, count, width) {
    const a = transposed(columns(draw, dtype, count, width, draw.pick([0.5, 1])));
    const picks = range(draw.int(1, width + 1)).map((i) => i % width);
    return [a, ids(picks), factors(draw, dtype, [2, count]), ids([1]), {}];
  },
  histogram(draw, dtype, count) {
    const { to, options } = reducing(draw, count);
    return [to, { ...options, bins: 3, range: [0, 3], weights: vector(draw, dtype, count) }];
  },
};

/** A call of `op` on one of `dtypes`, whose totals have one of `counts` terms. Some name a `dtype`. */
export function drawTotal(op, draw, dtypes, counts) {
  const dtype = draw.pick(dtypes);
  const args = TOTAL_CALLS[op](draw, dtype, draw.pick(counts), draw.pick([1, 1, 2, 3, 4, 5, 9]));
  if (draw.onceIn(8)) args.at(-1).dtype = bitsOf(dtype) < 32 ? 'int32' : dtype;
  return { op, args };
}
