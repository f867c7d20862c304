// The plain loops, given every advantage: typed arrays, as few passes as the job allows, no index
// checks, and arrays that are allocated once, outside the timing.
import { AXES, CENTRES, DAMPING, HEAD, HEADS, SLOPE, WIDTH, WORDS } from './constants.js';

type Floats = Float32Array;
type Ints = Int32Array;

function dot(a: Floats, aStart: number, b: Floats, bStart: number, length: number): number {
  let total = 0;
  for (let j = 0; j < length; j++) total += a[aStart + j] * b[bStart + j];
  return total;
}

export function sentences(out: Floats, table: Floats, ids: Ints, mask: Floats): void {
  // #region Sentences loop
  out.fill(0);
  for (let i = 0, at = 0; i < ids.length; at += WIDTH) {
    for (const end = i + WORDS; i < end; i++) {
      if (mask[i] === 0) continue;
      const row = ids[i] * WIDTH;
      for (let j = 0; j < WIDTH; j++) out[at + j] += table[row + j];
    }
    const scale = 1 / Math.sqrt(dot(out, at, out, at, WIDTH));
    for (let j = 0; j < WIDTH; j++) out[at + j] *= scale;
  }
  // #endregion
}

/** `scratch` is three arrays, with a place for each head of each node. */
export function attention(
  out: Floats,
  [h, send, take]: Floats[],
  from: Ints,
  to: Ints,
  scratch: Floats[],
): void {
  const [sent, taken, totals] = scratch;
  // #region Attention loop
  for (let i = 0; i < sent.length; i++) {
    sent[i] = dot(h, i * HEAD, send, (i % HEADS) * HEAD, HEAD);
    taken[i] = dot(h, i * HEAD, take, (i % HEADS) * HEAD, HEAD);
  }
  out.fill(0);
  totals.fill(0);
  for (let i = 0; i < from.length; i++) {
    for (let k = 0, s = from[i] * HEADS, t = to[i] * HEADS; k < HEADS; k++, s++, t++) {
      const score = sent[s] + taken[t];
      const power = Math.exp(score > 0 ? score : SLOPE * score);
      totals[t] += power;
      for (let j = 0; j < HEAD; j++) out[t * HEAD + j] += power * h[s * HEAD + j];
    }
  }
  for (let i = 0, at = 0; i < totals.length; i++) {
    const scale = totals[i] > 0 ? 1 / totals[i] : 0;
    for (let j = 0; j < HEAD; j++) out[at++] *= scale;
  }
  // #endregion
}

export function links(out: Floats, x: Floats, from: Ints, to: Ints): void {
  // #region Links loop
  for (let i = 0; i < from.length; i++) {
    out[i] = 1 / (1 + Math.exp(-dot(x, from[i] * WIDTH, x, to[i] * WIDTH, WIDTH)));
  }
  // #endregion
}

export function pageRank(
  out: Floats,
  [ranks, degrees, shares]: Floats[],
  from: Ints,
  to: Ints,
): void {
  // #region PageRank loop
  for (let i = 0; i < ranks.length; i++) shares[i] = (DAMPING * ranks[i]) / degrees[i];
  out.fill(1 - DAMPING);
  for (let i = 0; i < from.length; i++) out[to[i]] += shares[from[i]];
  // #endregion
}

export function kMeans(out: Floats, points: Floats, centres: Floats, counts: Ints): void {
  // #region k-means loop
  out.fill(0);
  counts.fill(0);
  for (let start = 0; start < points.length; start += AXES) {
    let closest = 0;
    for (let c = 0, at = 0, least = Infinity; c < CENTRES; c++) {
      let distance = 0;
      for (let j = 0; j < AXES; j++) {
        const gap = points[start + j] - centres[at++];
        distance += gap * gap;
      }
      if (distance < least) {
        least = distance;
        closest = c;
      }
    }
    counts[closest]++;
    for (let j = 0; j < AXES; j++) out[closest * AXES + j] += points[start + j];
  }
  for (let i = 0; i < out.length; i++) out[i] /= counts[Math.floor(i / AXES)] || 1;
  // #endregion
}

export function heatmap(out: Floats, points: Floats, values: Floats, side: number): void {
  // #region Heatmap loop
  out.fill(0);
  for (let i = 0, half = side / 2; i < values.length; i++) {
    const row = ((points[2 * i] + 1) * half) | 0;
    out[row * side + (((points[2 * i + 1] + 1) * half) | 0)] += values[i];
  }
  // #endregion
}
