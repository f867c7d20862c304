// The fastest plain loop for each job: it makes as few passes as the job allows, and checks nothing.
// An entry takes the job's sizes, allocates its outputs and scratch arrays once, and gives the call
// that is timed. The call reads those arrays into locals first, since not every engine hoists a
// captured variable out of a loop. The demo's race runs these too, and shows the marked regions.
import * as columns from './columns.js';
import * as basic from './narrow/basic.js';
import * as geometry from './narrow/geometry.js';
import * as integers from './narrow/integers.js';

const floats = (length) => new Float32Array(length);

function dot(a, aStart, b, bStart, width) {
  let sum = 0;
  for (let j = 0; j < width; j++) sum += a[aStart + j] * b[bStart + j];
  return sum;
}

export const JOB_LOOPS = {
  ...basic,
  ...geometry,
  ...integers,
  ...columns,

  grid(sizes) {
    const outputs = { result: floats(sizes.side ** 2) };
    return ({ points }) => {
      const { side } = sizes;
      const result = outputs.result.fill(0);
      const scale = side / 2;
      for (let at = 0; at < points.length; at += 2) {
        const row = ((points[at] + 1) * scale) | 0;
        result[row * side + (((points[at + 1] + 1) * scale) | 0)]++;
      }
      return outputs;
    };
  },

  pageRank(sizes) {
    const outputs = { result: floats(sizes.nodes) };
    const scratch = { shares: floats(sizes.nodes) };
    return ({ ranks, degrees }, { from, to }) => {
      const { nodes, damping } = sizes;
      const { shares } = scratch;
      const result = outputs.result.fill(1 - damping);
      for (let node = 0; node < nodes; node++)
        shares[node] = (damping * ranks[node]) / degrees[node];
      for (let edge = 0; edge < from.length; edge++) result[to[edge]] += shares[from[edge]];
      return outputs;
    };
  },

  adam(sizes) {
    const { count } = sizes;
    const outputs = { result: floats(count), mean: floats(count), square: floats(count) };
    return ({ parameter, gradient, mean: oldMean, square: oldSquare }) => {
      const { rate, beta1, beta2, epsilon } = sizes;
      const { result, mean, square } = outputs;
      for (let at = 0; at < gradient.length; at++) {
        const g = gradient[at];
        const m = oldMean[at] * beta1 + g * (1 - beta1);
        const v = oldSquare[at] * beta2 + g * g * (1 - beta2);
        mean[at] = m;
        square[at] = v;
        result[at] = parameter[at] - (m * rate) / (Math.sqrt(v) + epsilon);
      }
      return outputs;
    };
  },

  edgeDots(sizes) {
    const outputs = { result: floats(sizes.edges) };
    return ({ x }, { from, to }) => {
      // #region edgeDots loop
      const { result } = outputs;
      const width = sizes.shape[1];
      for (let edge = 0; edge < from.length; edge++) {
        result[edge] = dot(x, from[edge] * width, x, to[edge] * width, width);
      }
      // #endregion
      return outputs;
    };
  },

  // Its softmax does not subtract the maximum, and divides once for each node.
  attention(sizes) {
    const count = sizes.nodes * sizes.heads;
    const outputs = { result: floats(count * sizes.width) };
    const scratch = { sent: floats(count), taken: floats(count), totals: floats(count) };
    return ({ h, asSource, asTarget }, { from, to }) => {
      // #region attention loop
      const { heads, width } = sizes;
      const { sent, taken } = scratch;
      const totals = scratch.totals.fill(0);
      const result = outputs.result.fill(0);
      for (let at = 0; at < sent.length; at++) {
        sent[at] = dot(h, at * width, asSource, (at % heads) * width, width);
        taken[at] = dot(h, at * width, asTarget, (at % heads) * width, width);
      }
      for (let edge = 0; edge < from.length; edge++) {
        let source = from[edge] * heads;
        let target = to[edge] * heads;
        for (let head = 0; head < heads; head++, source++, target++) {
          const score = sent[source] + taken[target];
          const power = Math.exp(score > 0 ? score : 0.2 * score);
          totals[target] += power;
          const read = source * width;
          const write = target * width;
          for (let j = 0; j < width; j++) result[write + j] += power * h[read + j];
        }
      }
      for (let at = 0, cell = 0; at < totals.length; at++) {
        const scale = totals[at] > 0 ? 1 / totals[at] : 0;
        for (let j = 0; j < width; j++) result[cell++] *= scale;
      }
      // #endregion
      return outputs;
    };
  },

  rankingGradient(sizes) {
    const outputs = {
      result: floats(sizes.users * sizes.width),
      dItems: floats(sizes.items * sizes.width),
    };
    return ({ users, items }, { user, liked, other }) => {
      const { width } = sizes;
      const result = outputs.result.fill(0);
      const dItems = outputs.dItems.fill(0);
      for (let at = 0; at < user.length; at++) {
        const u = user[at] * width;
        const l = liked[at] * width;
        const o = other[at] * width;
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
      return outputs;
    };
  },

  // The division by the count cancels in the normalisation.
  sentences(sizes) {
    const outputs = { result: floats(sizes.count * sizes.shape[1]) };
    return ({ table, mask }, { ids }) => {
      // #region sentences loop
      const { length } = sizes;
      const width = sizes.shape[1];
      const result = outputs.result.fill(0);
      for (let first = 0, out = 0; first < ids.length; first += length, out += width) {
        for (let at = first; at < first + length; at++) {
          if (mask[at] === 0) continue;
          const start = ids[at] * width;
          for (let j = 0; j < width; j++) result[out + j] += table[start + j];
        }
        const scale = 1 / Math.sqrt(dot(result, out, result, out, width));
        for (let j = 0; j < width; j++) result[out + j] *= scale;
      }
      // #endregion
      return outputs;
    };
  },

  similarity(sizes) {
    const outputs = { result: floats(sizes.shape[0]) };
    return ({ table, query }) => {
      const { result } = outputs;
      const width = query.length;
      const queryLength = Math.sqrt(dot(query, 0, query, 0, width));
      for (let row = 0, at = 0; row < result.length; row++) {
        let product = 0;
        let square = 0;
        for (let j = 0; j < width; j++) {
          const value = table[at++];
          product += value * query[j];
          square += value * value;
        }
        result[row] = product / (Math.sqrt(square) * queryLength);
      }
      return outputs;
    };
  },

  kMeans(sizes) {
    const outputs = { result: floats(sizes.centres * sizes.width) };
    const scratch = new Int32Array(sizes.centres);
    return ({ points, means }) => {
      // #region kMeans loop
      const { width, centres } = sizes;
      const result = outputs.result.fill(0);
      const counts = scratch.fill(0);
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
      for (let at = 0; at < result.length; at++) result[at] /= counts[Math.floor(at / width)] || 1;
      // #endregion
      return outputs;
    };
  },
};
