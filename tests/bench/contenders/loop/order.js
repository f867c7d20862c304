// Plain loops that order, count and bin. They assume that there is no NaN, which strew may not.

/** Sorting keys with their positions in the low bits needs no comparator, which would be slower. */
function argsort(x) {
  const bits = new Int32Array(x.buffer);
  const words = new Uint32Array(2 * x.length);
  for (let i = 0; i < x.length; i++) {
    words[2 * i] = i;
    words[2 * i + 1] = bits[i] ^ ((bits[i] >> 31) | 0x80000000);
  }
  new BigUint64Array(words.buffer).sort();
  const order = new Int32Array(x.length);
  for (let i = 0; i < x.length; i++) order[i] = words[2 * i];
  return order;
}

/** Puts a value at `hole` of the heap at `base`, whose root is its worst, and lets it sink. */
function sink(values, indices, base, size, hole, value, index) {
  let at = hole;
  for (let child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
    let c = base + child;
    const isRightWorse =
      child + 1 < size &&
      (values[c + 1] < values[c] || (values[c + 1] === values[c] && indices[c + 1] > indices[c]));
    if (isRightWorse) c = base + ++child;
    if (values[c] > value || (values[c] === value && indices[c] < index)) break;
    values[base + at] = values[c];
    indices[base + at] = indices[c];
  }
  values[base + at] = value;
  indices[base + at] = index;
}

export function topk(x, length, k) {
  const values = new Float32Array((x.length / length) * k);
  const indices = new Int32Array(values.length);
  for (let start = 0, base = 0; start < x.length; start += length, base += k) {
    for (let i = k - 1; i >= 0; i--) sink(values, indices, base, k, i, x[start + i], i);
    let worst = values[base];
    for (let i = start + k, end = start + length; i < end; i++) {
      if (x[i] <= worst) continue;
      sink(values, indices, base, k, 0, x[i], i - start);
      worst = values[base];
    }
    for (let last = k - 1; last > 0; last--) {
      const value = values[base + last];
      const index = indices[base + last];
      values[base + last] = values[base];
      indices[base + last] = indices[base];
      sink(values, indices, base, last, 0, value, index);
    }
  }
  return { values, indices };
}

function unique(x) {
  const ids = new Map();
  const inverse = new Int32Array(x.length);
  for (let i = 0; i < x.length; i++) {
    let id = ids.get(x[i]);
    if (id === undefined) {
      id = ids.size;
      ids.set(x[i], id);
    }
    inverse[i] = id;
  }
  const values = x.constructor.from(ids.keys()).sort();
  const ranks = new Int32Array(values.length);
  for (let i = 0; i < values.length; i++) ranks[ids.get(values[i])] = i;
  const counts = new Int32Array(values.length);
  for (let i = 0; i < x.length; i++) {
    inverse[i] = ranks[inverse[i]];
    counts[inverse[i]]++;
  }
  return { values, inverse, counts };
}

function countPoints(points, rows, columns, low, high) {
  const counts = new Int32Array(rows * columns);
  const down = rows / (high - low);
  const across = columns / (high - low);
  for (let i = 0; i < points.length; i += 2) {
    const y = (points[i] - low) * down;
    const x = (points[i + 1] - low) * across;
    if (y >= 0 && y < rows && x >= 0 && x < columns) counts[(y | 0) * columns + (x | 0)]++;
  }
  return counts;
}

function meanOfPoints(points, weights, rows, columns, low, high) {
  const counts = new Int32Array(rows * columns);
  const totals = new Float64Array(rows * columns);
  const down = rows / (high - low);
  const across = columns / (high - low);
  for (let i = 0; i < weights.length; i++) {
    const y = (points[2 * i] - low) * down;
    const x = (points[2 * i + 1] - low) * across;
    if (!(y >= 0 && y < rows && x >= 0 && x < columns)) continue;
    const cell = (y | 0) * columns + (x | 0);
    counts[cell]++;
    totals[cell] += weights[i];
  }
  const means = new Float32Array(counts.length);
  for (let i = 0; i < means.length; i++) if (counts[i] > 0) means[i] = totals[i] / counts[i];
  return means;
}

function cumsum(x) {
  const totals = new Float32Array(x.length);
  for (let i = 0, total = 0; i < x.length; i++) {
    total += x[i];
    totals[i] = total;
  }
  return totals;
}

function searchSorted(sorted, x) {
  const places = new Int32Array(x.length);
  for (let i = 0; i < x.length; i++) {
    const value = x[i];
    let low = 0;
    for (let open = sorted.length + 1; open > 1; open -= open >> 1) {
      low += (open >> 1) & -(sorted[low + (open >> 1) - 1] < value);
    }
    places[i] = low;
  }
  return places;
}

function segmentArgmax(x, ids, count, width) {
  const peaks = new Float32Array(count * width).fill(-Infinity);
  const winners = new Int32Array(count * width).fill(-1);
  for (let row = 0, at = 0; row < ids.length; row++) {
    if (ids[row] >>> 0 >= count) throw new RangeError(`ids[${row}] is out of bounds`);
    for (let cell = ids[row] * width, end = cell + width; cell < end; cell++, at++) {
      if (x[at] <= peaks[cell]) continue;
      peaks[cell] = x[at];
      winners[cell] = row;
    }
  }
  return winners;
}

export const ORDER_CALLS = {
  sort: () => (data) => data.x.slice().sort(),
  argsort: () => (data) => argsort(data.x),
  topk: (job) => (data) => topk(data.x, job.data.x.shape.at(-1), job.options.k),
  unique: () => (data) => unique(data.x),
  histogram({ options: { bins, range, reduce } }) {
    if (reduce) return ({ points, weights }) => meanOfPoints(points, weights, ...bins, ...range);
    return ({ points }) => countPoints(points, ...bins, ...range);
  },
  cumsum: () => (data) => cumsum(data.x),
  searchSorted: () => (data) => searchSorted(data.sorted, data.x),
  segmentArgmax({ options: { count, width } }) {
    return ({ x }, { ids }) => segmentArgmax(x, ids, count, width);
  },
};
