// Summaries of a table of flights, whose columns have the dtypes that Arrow files give them. The
// fields of a job are those of narrow/index.js.

const AIRPORTS = 300;
const ROUTES_EACH = 16;

/** A late flight can be very late, and one in twenty has no delay at all: it was cancelled. */
function delays(source, rows) {
  const minutes = source.floats([rows], (draw) => Math.round(-25 - 30 * Math.log(1 - draw)));
  const valid = Uint8Array.from({ length: rows }, () => (source.next() < 0.95 ? 1 : 0));
  return {
    delay: { data: Int16Array.from(minutes.data), shape: [rows], dtype: 'int16' },
    valid: { data: valid, shape: [rows], dtype: 'bool' },
  };
}

function summarise({ bincount, segmentReduce, segmentVariance, sqrt }, values, ids, count, mask) {
  return {
    counts: bincount(ids, count, { mask }),
    means: segmentReduce(values, ids, count, { reduce: 'mean', mask }),
    deviations: sqrt(segmentVariance(values, ids, count, { mask })),
  };
}

const byOrigin = {
  sizes: (n) => ({ rows: n(1_000_000), airports: Math.max(2, n(AIRPORTS)) }),
  inputs: (source, { rows, airports }) => ({
    data: delays(source, rows),
    indices: { origin: source.indices([rows], airports) },
  }),
};

export const oneKey = {
  ...byOrigin,
  name: ({ rows, airports }) => `count, mean and deviation of ${rows} rows in ${airports} groups`,
  outputs: ['counts', 'means', 'deviations'],
  run: (strew, { delay, valid, origin }, { airports }) =>
    summarise(strew, delay, origin, airports, valid),
};

export const twoKeys = {
  sizes: byOrigin.sizes,
  name: ({ rows }) => `count, mean and deviation of ${rows} rows by two keys, through unique`,
  outputs: ['routes', 'counts', 'means', 'deviations'],
  // Each airport has flights to a few of the others.
  inputs(source, sizes) {
    const { data, indices } = byOrigin.inputs(source, sizes);
    const served = source.indices([sizes.airports * ROUTES_EACH], sizes.airports).data;
    const destination = source.indices([sizes.rows], ROUTES_EACH);
    destination.data = destination.data.map(
      (route, row) => served[indices.origin.data[row] * ROUTES_EACH + route],
    );
    return { data, indices: { ...indices, destination } };
  },
  run(strew, { delay, valid, origin, destination }, { airports }) {
    const { values, inverse } = strew.unique(strew.add(strew.mul(origin, airports), destination));
    return { routes: values, ...summarise(strew, delay, inverse, values.shape[0], valid) };
  },
};

export const quantiles = {
  ...byOrigin,
  name: ({ rows, airports }) => `three quantiles of ${rows} rows in ${airports} groups`,
  sizes: (n) => ({ ...byOrigin.sizes(n), q: [0.1, 0.5, 0.9] }),
  run: ({ segmentQuantile }, { delay, valid, origin }, { airports, q }) => ({
    result: segmentQuantile(delay, origin, airports, q, { mask: valid }),
  }),
};

let redraws = 0;

export const brush = {
  sizes: (n) => ({
    rows: n(1_000_000),
    bins: [64, 48],
    range: [
      [0, 3200],
      [-60, 180],
    ],
    from: 7.99,
    to: 15.99,
  }),
  name: ({ rows }) => `2-D histogram of ${rows} rows under a moving brush`,
  // The brush is on the hour of departure, which is in whole minutes, and keeps a third of the day.
  inputs(source, { rows }) {
    const { delay, valid } = delays(source, rows);
    const points = source.floats([rows, 2], (draw) => Math.round(3000 * draw * draw));
    for (let row = 0; row < rows; row++) points.data[2 * row + 1] = delay.data[row];
    const hour = source.floats([rows], (draw) => Math.floor(draw * 24 * 60) / 60);
    return { data: { points, hour, valid } };
  },
  run({ greaterEqual, histogram, less, mul }, { points, hour, valid }, { bins, range, from, to }) {
    // The bounds differ from each call to the next, by too little to change the result.
    const nudge = (redraws++ % 8) / 1000;
    const mask = mul(mul(greaterEqual(hour, from + nudge), less(hour, to + nudge)), valid);
    return { result: histogram(points, { bins, range, mask }) };
  },
};
