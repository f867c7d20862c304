// Each job in as few passes as it allows, with nothing held between them that need not be.
import { checked } from './indexing.js';

function dot(a, aStart, b, bStart, width) {
  let sum = 0;
  for (let j = 0; j < width; j++) sum += a[aStart + j] * b[bStart + j];
  return sum;
}

export const JOB_LOOPS = {
  grid({ points }, _, { side }) {
    const result = new Float32Array(side * side);
    const scale = side / 2;
    for (let at = 0; at < points.length; at += 2) {
      const row = checked(Math.floor((points[at] + 1) * scale), side);
      result[row * side + checked(Math.floor((points[at + 1] + 1) * scale), side)]++;
    }
    return { result };
  },

  pageRank({ ranks, degrees }, { from, to }, { nodes, damping }) {
    const [shares, result] = [new Float32Array(nodes), new Float32Array(nodes).fill(1 - damping)];
    for (let node = 0; node < nodes; node++) shares[node] = (damping * ranks[node]) / degrees[node];
    for (let edge = 0; edge < from.length; edge++) {
      result[checked(to[edge], nodes)] += shares[checked(from[edge], nodes)];
    }
    return { result };
  },

  edgeDots({ x }, { from, to }, { shape: [nodes, width] }) {
    const result = new Float32Array(from.length);
    for (let edge = 0; edge < from.length; edge++) {
      const start = checked(from[edge], nodes) * width;
      result[edge] = dot(x, start, x, checked(to[edge], nodes) * width, width);
    }
    return { result };
  },

  // It spares itself the maximum, and divides once for each node.
  attention({ h, asSource, asTarget }, { from, to }, { nodes, heads, width }) {
    const [sent, taken, totals] = [0, 0, 0].map(() => new Float32Array(nodes * heads));
    for (let at = 0; at < nodes * heads; at++) {
      sent[at] = dot(h, at * width, asSource, (at % heads) * width, width);
      taken[at] = dot(h, at * width, asTarget, (at % heads) * width, width);
    }
    const result = new Float32Array(h.length);
    for (let edge = 0; edge < from.length; edge++) {
      let source = checked(from[edge], nodes) * heads;
      let target = checked(to[edge], nodes) * heads;
      for (let head = 0; head < heads; head++, source++, target++) {
        const score = sent[source] + taken[target];
        const power = Math.exp(score > 0 ? score : 0.2 * score);
        totals[target] += power;
        const read = source * width;
        const write = target * width;
        for (let j = 0; j < width; j++) result[write + j] += power * h[read + j];
      }
    }
    for (let at = 0, cell = 0; at < nodes * heads; at++) {
      const scale = totals[at] > 0 ? 1 / totals[at] : 0;
      for (let j = 0; j < width; j++) result[cell++] *= scale;
    }
    return { result };
  },

  adam(data, _, { rate, beta1, beta2, epsilon }) {
    const { parameter, gradient, mean: oldMean, square: oldSquare } = data;
    const [result, mean, square] = [0, 0, 0].map(() => new Float32Array(gradient.length));
    for (let at = 0; at < gradient.length; at++) {
      const g = gradient[at];
      const m = oldMean[at] * beta1 + g * (1 - beta1);
      const v = oldSquare[at] * beta2 + g * g * (1 - beta2);
      mean[at] = m;
      square[at] = v;
      result[at] = parameter[at] - (m * rate) / (Math.sqrt(v) + epsilon);
    }
    return { result, mean, square };
  },

  rankingGradient({ users, items }, { user, liked, other }, { width }) {
    const [result, dItems] = [new Float32Array(users.length), new Float32Array(items.length)];
    const [userCount, itemCount] = [users.length / width, items.length / width];
    for (let at = 0; at < user.length; at++) {
      const u = checked(user[at], userCount) * width;
      const l = checked(liked[at], itemCount) * width;
      const o = checked(other[at], itemCount) * width;
      let margin = 0;
      for (let j = 0; j < width; j++) margin += users[u + j] * (items[l + j] - items[o + j]);
      const slope = -1 / (1 + Math.exp(margin));
      for (let j = 0; j < width; j++) {
        const pull = slope * users[u + j];
        result[u + j] += slope * (items[l + j] - items[o + j]);
        dItems[l + j] += pull;
        dItems[o + j] -= pull;
      }
    }
    return { result, dItems };
  },

  // The division by the count cancels in the normalisation.
  sentences({ table, mask }, { ids }, { length, shape: [words, width] }) {
    const result = new Float32Array((ids.length / length) * width);
    for (let first = 0, out = 0; first < ids.length; first += length, out += width) {
      for (let at = first; at < first + length; at++) {
        const start = checked(ids[at], words) * width;
        if (mask[at] === 0) continue;
        for (let j = 0; j < width; j++) result[out + j] += table[start + j];
      }
      const scale = 1 / Math.sqrt(dot(result, out, result, out, width));
      for (let j = 0; j < width; j++) result[out + j] *= scale;
    }
    return { result };
  },

  similarity({ table, query }, _, { shape: [rows, width] }) {
    const result = new Float32Array(rows);
    const queryLength = Math.sqrt(dot(query, 0, query, 0, width));
    for (let row = 0, at = 0; row < rows; row++) {
      let product = 0;
      let square = 0;
      for (let j = 0; j < width; j++) {
        const value = table[at++];
        product += value * query[j];
        square += value * value;
      }
      result[row] = product / (Math.sqrt(square) * queryLength);
    }
    return { result };
  },

  kMeans({ points, means }, _, { width, centres }) {
    const [result, counts] = [new Float32Array(means.length), new Int32Array(centres)];
    for (let start = 0; start < points.length; start += width) {
      let nearest = 0;
      let least = Number.POSITIVE_INFINITY;
      for (let centre = 0, at = 0; centre < centres; centre++) {
        let distance = 0;
        for (let j = 0; j < width; j++) {
          const offset = points[start + j] - means[at++];
          distance += offset * offset;
        }
        if (distance < least) {
          least = distance;
          nearest = centre;
        }
      }
      counts[nearest]++;
      for (let j = 0; j < width; j++) result[nearest * width + j] += points[start + j];
    }
    return { result: result.map((sum, at) => sum / (counts[Math.floor(at / width)] || 1)) };
  },
};
