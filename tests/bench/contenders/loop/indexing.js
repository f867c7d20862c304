// Plain gathers and scatters. Each allocates its output and checks every index.
import { HALF_VALUES } from '../../workloads/half.js';

export function checked(index, limit) {
  if (index >>> 0 >= limit) throw new RangeError(`index ${index} is outside ${limit}`);
  return index;
}

/** Reading int64 as pairs of words avoids a BigInt for each. */
export function narrowed(ids) {
  if (ids instanceof Int32Array) return ids;
  const words = new Int32Array(ids.buffer);
  const out = new Int32Array(ids.length);
  for (let i = 0; i < out.length; i++) out[i] = words[2 * i + 1] === 0 ? words[2 * i] : -1;
  return out;
}

export function gatherRows(x, ids, width) {
  const rows = x.length / width;
  const out = new x.constructor(ids.length * width);
  if (width === 1) {
    for (let i = 0; i < ids.length; i++) out[i] = x[checked(ids[i], rows)];
    return out;
  }
  for (let i = 0, at = 0; i < ids.length; i++) {
    const start = checked(ids[i], rows) * width;
    for (let j = 0; j < width; j++) out[at++] = x[start + j];
  }
  return out;
}

export function gatherRowsBySet(x, ids, width) {
  const rows = x.length / width;
  const out = new x.constructor(ids.length * width);
  for (let i = 0; i < ids.length; i++) {
    const start = checked(ids[i], rows) * width;
    out.set(x.subarray(start, start + width), i * width);
  }
  return out;
}

export function gatherColumns(x, ids, width) {
  for (let j = 0; j < ids.length; j++) checked(ids[j], width);
  const out = new Float32Array((x.length / width) * ids.length);
  for (let start = 0, at = 0; start < x.length; start += width) {
    for (let j = 0; j < ids.length; j++) out[at++] = x[start + ids[j]];
  }
  return out;
}

export function gatherPairs(x, ids, [rows, columns, width = 1]) {
  const out = new Float32Array((ids.length / 2) * width);
  for (let i = 0, at = 0; i < ids.length; i += 2) {
    const start = (checked(ids[i], rows) * columns + checked(ids[i + 1], columns)) * width;
    for (let j = 0; j < width; j++) out[at++] = x[start + j];
  }
  return out;
}

export function gatherElements(x, ids, [rows, columns], width, axis) {
  const out = new Float32Array(ids.length);
  for (let row = 0, at = 0; at < ids.length; row++) {
    if (axis === 0) {
      for (let j = 0; j < width; j++, at++) out[at] = x[checked(ids[at], rows) * columns + j];
    } else {
      for (let j = 0; j < width; j++, at++) out[at] = x[row * columns + checked(ids[at], columns)];
    }
  }
  return out;
}

export function scatterPoints(updates, ids, [rows, columns]) {
  const out = new Float32Array(rows * columns);
  for (let i = 0; i < updates.length; i++) {
    out[checked(ids[2 * i], rows) * columns + checked(ids[2 * i + 1], columns)] += updates[i];
  }
  return out;
}

/** Reduces row `from[i]` of `x`, or row `i` if there is no `from`, into row `to[i]`. */
export function reduceRows(x, from, to, [count, width], reduce) {
  const rows = x.length / width;
  const out = new x.constructor(count * width);
  const sizes = reduce === 'sum' ? undefined : new Int32Array(count);
  const largest = reduce === 'max';
  for (let i = 0; i < to.length; i++) {
    const start = (from ? checked(from[i], rows) : i) * width;
    const target = checked(to[i], count) * width;
    const first = sizes ? sizes[to[i]]++ === 0 : false;
    if (largest && !first) {
      for (let j = 0; j < width; j++) out[target + j] = Math.max(out[target + j], x[start + j]);
    } else {
      for (let j = 0; j < width; j++) out[target + j] += x[start + j];
    }
  }
  if (reduce !== 'mean') return out;
  for (let row = 0, at = 0; row < count; row++) {
    const size = Math.max(sizes[row], 1);
    for (let j = 0; j < width; j++) out[at++] /= size;
  }
  return out;
}

export function embeddingBag(x, ids, [bags, length], [rows, width], reduce) {
  const out = new Float32Array(bags * width);
  const half = x instanceof Uint16Array;
  const largest = reduce === 'max';
  const values = HALF_VALUES;
  for (let bag = 0; bag < bags; bag++) {
    const target = bag * width;
    for (let k = 0; k < length; k++) {
      const start = checked(ids[bag * length + k], rows) * width;
      if (half) {
        for (let j = 0; j < width; j++) out[target + j] += values[x[start + j]];
      } else if (largest && k > 0) {
        for (let j = 0; j < width; j++) out[target + j] = Math.max(out[target + j], x[start + j]);
      } else {
        for (let j = 0; j < width; j++) out[target + j] += x[start + j];
      }
    }
  }
  if (reduce === 'mean') for (let i = 0; i < out.length; i++) out[i] /= length;
  return out;
}
