// Every way to sum many float32 terms, held to the bounds of the manual against float64. It runs
// on either device, in Node and in a page alike.

import { seededRandom } from './draw.js';

// Under Jest, each use of a global is slow.
const { abs, floor, log2 } = Math;

const ROWS = 5;

/** What makes a float32 sum drift: equal terms round alike, and an offset hides their spread. */
export const TERMS = {
  'one latitude': () => 47.6,
  'a large offset': (random) => 250_000 + random(),
  'mixed signs': (random) => (random() - 0.3) * 1e3,
};

/** Each sums `values` of shape `[count, width]` by `ids`, into `[ROWS, width]`. */
const SUMS = {
  segmentReduce: (s, { values, ids }) => s.segmentReduce(values, ids, ROWS),
  'segmentReduce in any order': (s, { values, ids }) =>
    s.segmentReduce(values, ids, ROWS, { deterministic: false }),
  gatherGrad: (s, { values, ids, shape }) => s.gatherGrad(values, ids, shape),
  scatterNd: (s, { values, column, shape }) => s.scatterNd(column, values, shape),
  scatter: (s, { values, ids, zeros }) => s.scatter(zeros, ids, values, { reduce: 'sum' }),
  scatterElements: (s, { values, cells, zeros }) =>
    s.scatterElements(zeros, cells, values, { reduce: 'sum' }),
  scatterInPlace(s, { values, ids, zeros }) {
    const target = s.mul(zeros, 1);
    s.scatterInPlace(target, ids, values, { reduce: 'sum' });
    return target;
  },
  gatherReduce: (s, { values, ids, each, ones }) =>
    s.gatherReduce(values, each, ids, ROWS, { weights: ones }),
  embeddingBag: (s, { values, order, offsets }) => s.embeddingBag(values, order, { offsets }),
  'the gradient of gather': (s, { values, ids, zeros }) =>
    s.grad((x) => s.sum(s.mul(s.gather(x, ids), values)))(zeros)[0],
  'the gradient of gatherReduce': (s, { values, ids, each, zeros }) =>
    s.grad((x) => s.sum(s.mul(s.gatherReduce(x, ids, each, each.size), values)))(zeros)[0],
  'the gradient of gatherDot': (s, { values, ids, each, zeros }) =>
    s.grad((x) => s.sum(s.gatherDot(x, ids, values, each)))(zeros)[0],
  matmul: (s, { values, oneHot }) => s.matmul(oneHot, values),
};

const MEANS = {
  segmentReduce: (s, { values, ids }) => s.segmentReduce(values, ids, ROWS, { reduce: 'mean' }),
  scatter: (s, { values, ids, zeros }) =>
    s.scatter(zeros, ids, values, { reduce: 'mean', includeSelf: false }),
  gatherReduce: (s, { values, ids, each }) =>
    s.gatherReduce(values, each, ids, ROWS, { reduce: 'mean' }),
  embeddingBag: (s, { values, order, offsets }) =>
    s.embeddingBag(values, order, { offsets, reduce: 'mean' }),
};

/** Row 1 is hot, and row 4 gets a handful. */
function drawJob(term, count, width) {
  const random = seededRandom(count + width);
  const ids = new Int32Array(count).map((_, i) =>
    i < ROWS ? i : random() < 0.9 ? 1 : floor(random() * (ROWS - 1)),
  );
  const values = new Float32Array(count * width).map(() => term(random));
  const [sums, magnitudes] = [0, 0].map(() => new Float64Array(ROWS * width));
  const counts = new Int32Array(ROWS);
  for (let i = 0; i < count; i++) {
    counts[ids[i]]++;
    for (let j = 0; j < width; j++) {
      sums[ids[i] * width + j] += values[i * width + j];
      magnitudes[ids[i] * width + j] += abs(values[i * width + j]);
    }
  }
  return { ids, values, sums, magnitudes, counts };
}

async function inputsOf(s, put, { ids, values, counts }, width) {
  const count = ids.length;
  const offsets = counts.map((_, row) => counts.subarray(0, row).reduce((a, b) => a + b, 0));
  const [next, order] = [offsets.slice(), new Int32Array(count)];
  const oneHot = new Float32Array(ROWS * count);
  ids.forEach((id, i) => {
    order[next[id]++] = i;
    oneHot[id * count + i] = 1;
  });
  const cells = new Int32Array(count * width).map((_, i) => ids[floor(i / width)]);
  return {
    shape: [ROWS, width],
    values: await put(values, { shape: [count, width] }),
    zeros: await put(new Float32Array(ROWS * width), { shape: [ROWS, width] }),
    ones: await put(new Float32Array(count).fill(1)),
    oneHot: await put(oneHot, { shape: [ROWS, count] }),
    ids: s.tensor(ids),
    column: s.tensor(ids, { shape: [count, 1] }),
    cells: s.tensor(cells, { shape: [count, width] }),
    each: s.arange(count),
    order: s.tensor(order),
    offsets: s.tensor(offsets),
  };
}

const ulpOf = (value) => 2 ** (floor(log2(abs(value))) - 23);

async function assertWithin(what, tensor, exactAt, errorAt) {
  const values = await tensor.read();
  tensor.dispose();
  values.forEach((actual, at) => {
    if (abs(actual - exactAt(at)) <= errorAt(at)) return;
    throw new Error(`${what}: element ${at} is ${actual}, not ${exactAt(at)} ± ${errorAt(at)}`);
  });
}

/** `s` is the library, and `put(data, options)` makes a tensor on the device under test. */
export async function assertLongSums(s, put, term, count, width) {
  const job = drawJob(term, count, width);
  const { sums, magnitudes, counts } = job;
  const inputs = await inputsOf(s, put, job, width);
  for (const [name, sum] of Object.entries(SUMS)) {
    await assertWithin(
      `${name}, ${width} wide`,
      sum(s, inputs),
      (at) => sums[at],
      (at) => 1e-5 * magnitudes[at],
    );
  }
  const meanOf = (totals) => (at) => totals[at] / counts[floor(at / width)];
  const [meanAt, magnitudeAt] = [meanOf(sums), meanOf(magnitudes)];
  const errorAt = (at) =>
    width <= 4 && abs(sums[at]) === magnitudes[at] ? 2 * ulpOf(meanAt(at)) : 1e-5 * magnitudeAt(at);
  for (const [name, mean] of Object.entries(MEANS)) {
    await assertWithin(`the mean of ${name}, ${width} wide`, mean(s, inputs), meanAt, errorAt);
  }
}
