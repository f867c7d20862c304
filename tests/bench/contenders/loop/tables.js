// Searches and bags on narrow and quantised tables.
import { HALF_VALUES } from '../../workloads/half.js';
import { checked, embeddingBag } from './indexing.js';
import { topk } from './order.js';

/** Two sums, so that an addition does not wait for the one before. */
function dot(x, start, query, first, width) {
  let even = 0;
  let odd = 0;
  let j = 0;
  for (; j + 1 < width; j += 2) {
    even += x[start + j] * query[first + j];
    odd += x[start + j + 1] * query[first + j + 1];
  }
  return even + odd + (j < width ? x[start + j] * query[first + j] : 0);
}

/** Gives the function that writes the values of a 4-bit or float16 row into `row`. */
function decoder({ x, scales, biases }, row) {
  const width = row.length;
  if (x instanceof Uint16Array) {
    return (id) => {
      for (let j = 0; j < width; j++) row[j] = HALF_VALUES[x[id * width + j]];
    };
  }
  return (id) => {
    const scale = scales[id];
    const bias = biases[id];
    for (let j = 0, at = (id * width) / 2; j < width; j += 2, at++) {
      row[j] = (x[at] & 15) * scale + bias;
      row[j + 1] = (x[at] >> 4) * scale + bias;
    }
  };
}

/** Searches the `listed` rows, or without a list all of them. */
function nearest(data, listed, rows, width, { k, metric }) {
  const { x, scales, biases, queries } = data;
  const count = queries.length / width;
  const row = new Float32Array(width);
  const decode = biases || x instanceof Uint16Array ? decoder(data, row) : undefined;
  const source = decode ? row : x;
  const squares = Array.from({ length: count }, (_, q) =>
    dot(queries, q * width, queries, q * width, width),
  );
  const scores = new Float32Array(count * rows);
  for (let at = 0; at < rows; at++) {
    const id = listed ? listed[at] : at;
    decode?.(id);
    const start = decode ? 0 : id * width;
    const scale = scales && !decode ? scales[id] : 1;
    const square = metric === 'dot' ? 0 : dot(source, start, source, start, width) * scale * scale;
    for (let q = 0; q < count; q++) {
      let score = dot(source, start, queries, q * width, width) * scale;
      if (metric === 'cosine') score /= Math.sqrt(square * squares[q]);
      else if (metric === 'l2') score = -Math.sqrt(square - 2 * score + squares[q]);
      scores[q * rows + at] = score;
    }
  }
  const best = topk(scores, rows, k);
  if (listed) best.indices = best.indices.map((at) => listed[at]);
  return metric === 'l2' ? { ...best, values: best.values.map(Math.abs) } : best;
}

function quantisedBags({ x, scales, biases }, ids, [bags, length], width) {
  const out = new Float32Array(bags * width);
  for (let pick = 0; pick < ids.length; pick++) {
    const target = Math.floor(pick / length) * width;
    const id = checked(ids[pick], scales.length);
    const scale = scales[id];
    if (!biases) {
      for (let j = 0, start = id * width; j < width; j++) out[target + j] += x[start + j] * scale;
      continue;
    }
    const bias = biases[id];
    for (let j = 0, at = (id * width) / 2; j < width; j += 2, at++) {
      out[target + j] += (x[at] & 15) * scale + bias;
      out[target + j + 1] += (x[at] >> 4) * scale + bias;
    }
  }
  return out;
}

function rowsOfMask(mask) {
  const rows = [];
  for (let row = 0; row < mask.length; row++) if (mask[row]) rows.push(row);
  return Int32Array.from(rows);
}

const widthOf = ({ data, options }) => (data.x.shape[1] * 8) / options.bits;

export const TABLE_CALLS = {
  nearest:
    (job) =>
    (data, { among }) => {
      const listed = data.mask ? rowsOfMask(data.mask) : among;
      return nearest(
        data,
        listed,
        listed?.length ?? job.data.x.shape[0],
        widthOf(job),
        job.options,
      );
    },
  tableBags(job) {
    const bags = job.indices.ids.shape;
    if (job.data.scales) return (data, { ids }) => quantisedBags(data, ids, bags, widthOf(job));
    return ({ x }, { ids }) => embeddingBag(x, ids, bags, job.data.x.shape, 'sum');
  },
};
