// Narrow jobs on integers and masks.

export const labels = {
  sizes: (n) => ({ edges: n(1_200_000), nodes: n(150_000) }),
  name: ({ edges, nodes }) => `least int32 label over ${edges} edges of ${nodes} nodes`,
  inputs: (source, { edges, nodes }) => ({
    data: { labels: source.indices([nodes], nodes) },
    indices: { from: source.indices([edges], nodes), to: source.indices([edges], nodes) },
  }),
  run({ gather, minimum, segmentReduce }, { labels, from, to }, { nodes }) {
    const least = segmentReduce(gather(labels, from), to, nodes, { reduce: 'min', fill: nodes });
    return { result: minimum(labels, least) };
  },
};

export const groupBy = {
  sizes: (n) => ({ count: n(1_500_000), groups: n(1000) }),
  name: ({ count, groups }) => `filtered count, sum and max of ${count} rows in ${groups} groups`,
  outputs: ['counts', 'totals', 'highest'],
  // About half of the rows pass the filter.
  inputs: (source, { count, groups }) => ({
    data: {
      prices: source.floats([count], (draw) => Math.floor(draw * 400) / 4),
      quantities: source.indices([count], 50),
    },
    indices: { group: source.indices([count], groups) },
  }),
  run(strew, { prices, quantities, group }, { groups }) {
    const { bincount, greater, less, mul, segmentReduce, where } = strew;
    const ids = where(mul(greater(prices, 20), less(quantities, 30)), group, -1);
    const bounds = 'skip';
    return {
      counts: bincount(ids, groups, { bounds }),
      totals: segmentReduce(mul(prices, quantities), ids, groups, { bounds }),
      highest: segmentReduce(prices, ids, groups, { bounds, reduce: 'max' }),
    };
  },
};

export const palette = {
  sizes: (n) => ({ count: n(1_500_000) }),
  name: ({ count }) => `palette lookup of ${count} values to RGBA bytes`,
  // One value in fifty lies past an end of the scale.
  inputs: (source, { count }) => ({
    data: {
      values: source.floats([count], (draw) => 1.02 * draw - 0.01),
      colours: {
        data: Uint8Array.from(source.indices([1024], 256).data),
        shape: [256, 4],
        dtype: 'uint8',
      },
    },
  }),
  run: ({ cast, clip, gather, mul }, { values, colours }) => ({
    result: gather(colours, cast(clip(mul(values, 256), 0, 255), 'int32')),
  }),
};
