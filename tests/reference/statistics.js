// Variances and quantiles of segments, from each segment's values as float64.

import { resolveAll, SKIPPED, withoutMasked } from './addresses.js';
import { bitsOf, cast, isFloat } from './dtypes.js';
import { Refusal, range, sizeOf } from './plain.js';

/** Summed by halves, which keeps the error of a long sum small. */
function total(values) {
  if (values.length <= 8) return values.reduce((sum, value) => sum + value, 0);
  return total(values.slice(0, values.length >> 1)) + total(values.slice(values.length >> 1));
}

/** `summarise(values)` for each column of each segment. It gives a list of `extra` numbers. */
function bySegment(values, given, count, options, extra, summarise) {
  const { ids, bounds } = withoutMasked(given, count, options);
  const rowShape = values.shape.slice(ids.shape.length);
  const width = sizeOf(rowShape);
  const { data } = cast(values, 'float64');
  const cells = range(count * width).map(() => []);
  for (const [row, id] of resolveAll(ids, [count], bounds).data.entries()) {
    for (let column = 0; id !== SKIPPED && column < width; column++)
      cells[id * width + column].push(data[row * width + column]);
  }
  const ofIntegers = bitsOf(values.dtype) === 64 ? 'float64' : 'float32';
  return cast(
    { dtype: 'float64', shape: [count, ...rowShape, ...extra], data: cells.flatMap(summarise) },
    isFloat(values.dtype) ? values.dtype : ofIntegers,
  );
}

export function segmentVariance(values, ids, count, { correction = 1, ...options } = {}) {
  return bySegment(values, ids, count, options, [], (members) => {
    if (members.length === 0 || members.length <= correction) return NaN;
    // Differences from one member are exact, or nearly, however far they all are from the origin.
    const offsets = members.map((value) => value - members[0]);
    const mean = total(offsets) / members.length;
    return total(offsets.map((offset) => (offset - mean) ** 2)) / (members.length - correction);
  });
}

function quantileOf(sorted, q) {
  if (sorted.length === 0 || Number.isNaN(sorted.at(-1))) return NaN;
  const place = q * (sorted.length - 1);
  const [low, high] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return low === high ? low : low * (1 - (place % 1)) + high * (place % 1);
}

export function segmentQuantile(values, ids, count, q, options) {
  const list = [q].flat();
  if (!list.every((each) => each >= 0 && each <= 1)) throw new Refusal('argument', 'a bad q');
  return bySegment(values, ids, count, options, Array.isArray(q) ? [q.length] : [], (members) => {
    const sorted = Float64Array.from(members).sort();
    return list.map((each) => quantileOf(sorted, each));
  });
}
