import { checked } from './indexing.js';

const headsOf = ([nodes, ...row]) => [nodes, row.length > 1 ? row[0] : 1, row.at(-1)];

export function gatherDot(x, from, y, to, shape) {
  const [nodes, heads, width] = headsOf(shape);
  const out = new Float32Array(from.length * heads);
  for (let edge = 0, at = 0; edge < from.length; edge++) {
    let left = checked(from[edge], nodes) * heads * width;
    let right = checked(to[edge], nodes) * heads * width;
    for (let head = 0; head < heads; head++) {
      let dot = 0;
      for (let j = 0; j < width; j++) dot += x[left++] * y[right++];
      out[at++] = dot;
    }
  }
  return out;
}

export function weightedHeads(x, from, to, weights, shape) {
  const [nodes, heads, width] = headsOf(shape);
  const out = new Float32Array(x.length);
  for (let edge = 0, at = 0; edge < from.length; edge++) {
    let source = checked(from[edge], nodes) * heads * width;
    let target = checked(to[edge], nodes) * heads * width;
    for (let head = 0; head < heads; head++) {
      const weight = weights[at++];
      for (let j = 0; j < width; j++) out[target++] += weight * x[source++];
    }
  }
  return out;
}
