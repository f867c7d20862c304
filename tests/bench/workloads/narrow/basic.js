// The six narrow jobs that also exist as hand-fused wasm loops (see contenders/fused.js). Those loops
// have the same constants built in, so a change of arithmetic here makes their results wrong.

/** A draw cut to the bits of a float32, so that rounding cannot turn it into 1. */
const belowOne = (draw) => Math.floor(draw * 2 ** 24) / 2 ** 24;

export const density = {
  sizes: (n) => ({ count: n(1_500_000), side: 480 }),
  name: ({ count, side }) => `density of ${count} weighted points on a ${side}² grid`,
  // About one point in eight lies outside the grid.
  inputs: (source, { count }) => ({
    data: {
      points: source.floats([count, 2], (draw) => draw - 0.5),
      weights: source.values([count]),
    },
  }),
  run({ add, cast, floor, mul, scatterNd }, { points, weights }, { side }) {
    // #region density
    const cells = cast(add(floor(mul(points, 512)), 240), 'int32');
    return { result: scatterNd(cells, weights, [side, side], { bounds: 'skip' }) };
    // #endregion
  },
};

export const groupVariance = {
  sizes: (n) => ({ count: n(1_500_000), groups: n(900) }),
  name: ({ count, groups }) => `variance of ${count} values in ${groups} groups`,
  inputs: (source, { count, groups }) => ({
    data: { values: source.values([count]) },
    indices: { group: source.indices([count], groups) },
  }),
  run({ mul, segmentReduce, sub }, { values, group }, { groups }) {
    // #region groupVariance
    const meanOf = (x) => segmentReduce(x, group, groups, { reduce: 'mean' });
    const mean = meanOf(values);
    return { result: sub(meanOf(mul(values, values)), mul(mean, mean)) };
    // #endregion
  },
};

export const springs = {
  sizes: (n) => ({ edges: n(400_000), nodes: n(50_000) }),
  name: ({ edges, nodes }) => `springs on ${edges} edges of [${nodes}, 2]`,
  inputs: (source, { edges, nodes }) => ({
    data: { positions: source.floats([nodes, 2], (draw) => draw) },
    indices: { from: source.indices([edges], nodes), to: source.indices([edges], nodes) },
  }),
  run(strew, { positions, from, to }, { nodes }) {
    // #region springs
    const { add, div, gather, mul, segmentReduce, sqrt, sub, sum } = strew;
    const offsets = sub(gather(positions, to), gather(positions, from));
    const lengths = sqrt(add(sum(mul(offsets, offsets), { axes: 1, keepDims: true }), 0.01));
    const pulls = mul(offsets, div(sub(lengths, 0.3), lengths));
    return { result: sub(segmentReduce(pulls, from, nodes), segmentReduce(pulls, to, nodes)) };
    // #endregion
  },
};

export const bilinear = {
  sizes: (n) => ({ count: n(600_000), side: 513 }),
  name: ({ count, side }) => `bilinear samples, ${count} of a ${side}² image`,
  inputs: (source, { count, side }) => ({
    data: {
      image: source.values([side * side]),
      xs: source.floats([count], belowOne),
      ys: source.floats([count], belowOne),
    },
  }),
  run({ add, cast, floor, gather, mul, sub }, { image, xs, ys }, { side }) {
    const [x, y] = [mul(xs, 512), mul(ys, 512)];
    const [column, row] = [floor(x), floor(y)];
    const cells = cast(add(mul(row, side), column), 'int32');
    const at = (offset) => gather(image, add(cells, offset));
    const blend = (a, b, share) => add(a, mul(sub(b, a), share));
    const across = sub(x, column);
    const top = blend(gather(image, cells), at(1), across);
    const bottom = blend(at(side), at(side + 1), across);
    return { result: blend(top, bottom, sub(y, row)) };
  },
};

export const adamParameter = {
  sizes: (n) => ({ count: n(1_500_000) }),
  name: ({ count }) => `Adam's formula, ${count} values, one result`,
  inputs: (source, { count }) => ({
    data: {
      parameter: source.values([count]),
      gradient: source.values([count]),
      mean: source.values([count]),
      square: source.floats([count], (draw) => draw + 0.01),
    },
  }),
  run({ add, div, mul, sqrt, sub }, { parameter, gradient, mean, square }) {
    const step = mul(add(mul(mean, 0.9), mul(gradient, 0.1)), 0.01);
    const spread = sqrt(add(mul(square, 0.99), mul(mul(gradient, gradient), 0.01)));
    return { result: sub(parameter, div(step, add(spread, 1e-8))) };
  },
};

export const pageRankSteps = {
  sizes: (n) => ({ edges: n(1_200_000), nodes: n(150_000) }),
  name: ({ edges, nodes }) => `three PageRank steps, ${edges} edges of ${nodes} nodes`,
  inputs(source, { edges, nodes }) {
    const indices = { from: source.indices([edges], nodes), to: source.indices([edges], nodes) };
    const shares = source.floats([nodes], () => 0);
    for (const node of indices.from.data) shares.data[node]++;
    shares.data = shares.data.map((degree) => 1 / (degree || 1));
    return { data: { ranks: source.floats([nodes], (draw) => 2 * draw), shares }, indices };
  },
  run({ add, gather, mul, segmentReduce }, { ranks, shares, from, to }, { nodes }) {
    // #region pageRankSteps
    let result = ranks;
    for (let step = 0; step < 3; step++) {
      const arriving = segmentReduce(gather(mul(result, shares), from), to, nodes);
      result = add(mul(arriving, 0.25), 0.15);
    }
    return { result };
    // #endregion
  },
};
