// Random arguments for the variances and quantiles of segments, and the masks of their kin.

import { limitsOf, storeAs } from '../reference/dtypes.js';
import { range, sizeOf } from '../reference/plain.js';

/** Half of the time, the option `mask`, which keeps few of the entries, about half, or most. */
export function maskOption(draw, shape) {
  if (!draw.onceIn(2)) return {};
  const [random, share] = [draw.random(), draw.pick([0.9, 0.5, 0.1])];
  const data = range(sizeOf(shape)).map(() => (random() < share ? 1 : 0));
  return { mask: { dtype: 'bool', shape, data } };
}

/** The ids, the count and the options of an op on segments. Some ids that are left out are bad. */
export function maskedSegments(draw, shape, count) {
  const bounds = draw.bounds(count);
  const ids = draw.indices(shape, [count], bounds);
  const options = { bounds, ...maskOption(draw, shape) };
  const bad = storeAs(ids.dtype)(limitsOf(ids.dtype)[1]);
  ids.data = ids.data.map((id, at) => (options.mask?.data[at] === 0 && at % 3 === 0 ? bad : id));
  return [ids, count, options];
}

function summarised(draw) {
  const row = draw.onceIn(2) ? [] : draw.row();
  const shape = [...draw.dims(0, 1), draw.length(Math.max(sizeOf(row), 1))];
  const style = draw.pick(['exact', 'extreme', 'rough']);
  const values = draw.tensor(draw.dtype(), [...shape, ...row], style);
  return [values, ...maskedSegments(draw, shape, draw.onceIn(2) ? draw.dim() : draw.length(40))];
}

const QUANTILES = [0.5, 0, 1, 0.25, 0.75, 0.125];

export const STATISTIC_CALLS = {
  segmentVariance(draw) {
    const [values, ids, count, options] = summarised(draw);
    // The slope of a segment with too few values is NaN, which no difference can be compared with.
    if (draw.style === 'smooth') return [values, ids, count, { ...options, correction: 0 }];
    return [values, ids, count, { ...options, correction: draw.pick([undefined, 0, 1.5]) }];
  },

  segmentQuantile(draw) {
    const [values, ids, count, options] = summarised(draw);
    const one = () => (!draw.valid && draw.onceIn(30) ? 1.5 : draw.pick(QUANTILES));
    const q = draw.onceIn(2) ? range(draw.int(0, 4)).map(one) : one();
    return [values, ids, count, q, options];
  },
};
