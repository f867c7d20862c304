// The loops of workloads/narrow/basic.js. See ../jobs.js for the form that they share.

export function density({ side }) {
  const outputs = { result: new Float32Array(side * side) };
  return ({ points, weights }) => {
    // #region density loop
    const grid = outputs.result.fill(0);
    const width = side;
    for (let i = 0; i < weights.length; i++) {
      const x = Math.floor(points[2 * i] * 512) + 240;
      const y = Math.floor(points[2 * i + 1] * 512) + 240;
      if (x >= 0 && x < width && y >= 0 && y < width) grid[x * width + y] += weights[i];
    }
    // #endregion
    return outputs;
  };
}

export function groupVariance({ groups }) {
  const outputs = { result: new Float32Array(groups) };
  const scratch = { totals: new Float64Array(2 * groups), counts: new Int32Array(groups) };
  return ({ values }, { group }) => {
    // #region groupVariance loop
    const { result } = outputs;
    const totals = scratch.totals.fill(0);
    const counts = scratch.counts.fill(0);
    for (let i = 0; i < values.length; i++) {
      const id = group[i];
      const value = values[i];
      totals[2 * id] += value;
      totals[2 * id + 1] += value * value;
      counts[id]++;
    }
    for (let id = 0; id < result.length; id++) {
      const count = counts[id] || 1;
      const mean = totals[2 * id] / count;
      result[id] = totals[2 * id + 1] / count - mean * mean;
    }
    // #endregion
    return outputs;
  };
}

export function springs({ nodes }) {
  const outputs = { result: new Float32Array(2 * nodes) };
  return ({ positions }, { from, to }) => {
    // #region springs loop
    const forces = outputs.result.fill(0);
    for (let edge = 0; edge < from.length; edge++) {
      const a = 2 * from[edge];
      const b = 2 * to[edge];
      const dx = positions[b] - positions[a];
      const dy = positions[b + 1] - positions[a + 1];
      const length = Math.sqrt(dx * dx + dy * dy + 0.01);
      const stretch = (length - 0.3) / length;
      forces[a] += dx * stretch;
      forces[a + 1] += dy * stretch;
      forces[b] -= dx * stretch;
      forces[b + 1] -= dy * stretch;
    }
    // #endregion
    return outputs;
  };
}

export function bilinear({ count, side }) {
  const outputs = { result: new Float32Array(count) };
  return ({ image, xs, ys }) => {
    const { result } = outputs;
    const width = side;
    for (let i = 0; i < result.length; i++) {
      const x = xs[i] * 512;
      const y = ys[i] * 512;
      const column = x | 0;
      const row = y | 0;
      const at = row * width + column;
      const across = x - column;
      const topLeft = image[at];
      const bottomLeft = image[at + width];
      const top = topLeft + (image[at + 1] - topLeft) * across;
      const bottom = bottomLeft + (image[at + width + 1] - bottomLeft) * across;
      result[i] = top + (bottom - top) * (y - row);
    }
    return outputs;
  };
}

export function adamParameter({ count }) {
  const outputs = { result: new Float32Array(count) };
  return ({ parameter, gradient, mean, square }) => {
    const { result } = outputs;
    for (let i = 0; i < result.length; i++) {
      const g = gradient[i];
      const step = (mean[i] * 0.9 + g * 0.1) * 0.01;
      result[i] = parameter[i] - step / (Math.sqrt(square[i] * 0.99 + g * g * 0.01) + 1e-8);
    }
    return outputs;
  };
}

function pageRankStep(result, sent, ranks, shares, from, to) {
  // #region pageRankSteps loop
  // One of the three steps.
  for (let node = 0; node < sent.length; node++) sent[node] = 0.25 * ranks[node] * shares[node];
  result.fill(0.15);
  for (let edge = 0; edge < from.length; edge++) result[to[edge]] += sent[from[edge]];
  // #endregion
}

export function pageRankSteps({ nodes }) {
  const outputs = { result: new Float32Array(nodes) };
  const sent = new Float32Array(nodes);
  return ({ ranks, shares }, { from, to }) => {
    const { result } = outputs;
    for (let step = 0; step < 3; step++) {
      pageRankStep(result, sent, step === 0 ? ranks : result, shares, from, to);
    }
    return outputs;
  };
}
