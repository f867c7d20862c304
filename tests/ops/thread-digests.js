// Prints a digest of the results of large calls, at the thread count given as the argument.

import { createHash } from 'node:crypto';
import * as strew from 'strew';
import { Adam } from 'strew/optim';
import { REGIONS, regionInputs } from '../graph/region-jobs.js';
import { seededRandom } from '../support/draw.js';

const threads = Number(process.argv[2]);
await strew.init({ threads });

const random = seededRandom(1);

const noise = new Float32Array(1 << 21).map(() => random() * 2 - 1);
function floats(...shape) {
  const size = shape.reduce((a, b) => a * b);
  const start = Math.floor(random() * (noise.length - size));
  return strew.tensor(noise.subarray(start, start + size), { shape });
}

const SPREADS = {
  uniform: () => random(),
  skewed: () => random() ** 8,
  'one hot row': () => (random() < 0.95 ? 0.5 : random()),
};

const digests = {};

/** Three calls each, since an index tensor's later uses take cached paths. */
function record(name, call) {
  digests[name] = [1, 2, 3].map(() =>
    strew.scope(() => {
      const hash = createHash('sha1');
      for (const output of [call()].flat()) hash.update(output.data());
      return hash.digest('hex');
    }),
  );
}

const gradientOf = (op, ...args) =>
  strew.grad((...given) => {
    const result = op(...given);
    return strew.sum(strew.mul(result, result));
  })(...args);

function recordIndexing(label, spread, width) {
  const count = Math.min(Math.floor(1_000_003 / width), 300_007);
  const rows = (count >> 3) + 1;
  const ids = (length, next = spread) =>
    strew.tensor(new Int32Array(length).map(() => next() * rows));
  const [table, updates, weights] = [floats(rows, width), floats(count, width), floats(count)];
  const [to, from] = [ids(count), ids(count, random)];
  const [points, bags] = [
    [count, 1],
    [-1, 1],
  ].map((shape) => strew.reshape(to, shape));
  const offsets = strew.tensor(new Int32Array(rows).map((_, i) => (i / rows) ** 4 * count));
  const elements = strew.reshape(ids(count * width), [count, width]);

  const calls = {
    gather: () => strew.gather(table, to),
    gatherGrad: () => strew.gatherGrad(updates, to, table.shape),
    scatterNd: () => strew.scatterNd(points, updates, table.shape),
    'scatter replace': () => strew.scatter(table, to, updates),
    'scatter mean': () => strew.scatter(table, to, updates, { reduce: 'mean' }),
    'segment max': () => strew.segmentReduce(updates, to, rows, { reduce: 'max' }),
    segmentSoftmax: () => strew.segmentSoftmax(updates, to, rows),
    gatherReduce: () => strew.gatherReduce(table, from, to, rows, { weights }),
    'gatherReduce gradients': () =>
      gradientOf((x, w) => strew.gatherReduce(x, to, from, rows, { weights: w }), table, weights),
    'even bags': () => strew.embeddingBag(table, bags),
    'ragged float16 bags': () =>
      strew.embeddingBag(strew.cast(table, 'float16'), from, { offsets, reduce: 'mean' }),
    gatherElements: () => strew.gatherElements(table, elements),
    scatterElements: () => strew.scatterElements(table, elements, updates, { reduce: 'sum' }),
    scatterInPlace: () => {
      const target = strew.mul(table, 1);
      strew.scatterInPlace(target, to, updates, { reduce: 'sum' });
      return target;
    },
  };
  for (const [name, call] of Object.entries(calls))
    record(`${name}, ${label}, ${width} wide`, call);
}

// Float64 shows any change in the order of a sum, which rounding to float32 nearly always hides.
function recordNarrowScatters(rows, width) {
  const count = 300_007;
  const x = strew.div(strew.cast(floats(count, width), 'float64'), 3);
  const [ids, from] = [1, 2].map((seed) => strew.randomInt([count], rows + 1, { seed }));
  const bounds = 'skip';
  const scatters = (values, at) => {
    const squares = strew.mul(values, values);
    const whole = strew.cast(strew.mul(values, 100), 'int32');
    return [
      strew.segmentReduce(squares, at, rows, { bounds }),
      strew.segmentReduce(values, at, rows, { bounds, reduce: 'mean', fill: 2 }),
      strew.segmentReduce(squares, at, rows, { bounds, reduce: 'min' }),
      strew.segmentReduce(whole, at, rows, { bounds }),
      strew.sum(squares, { axes: 0 }),
    ];
  };
  // Integers keep their tables in a region whose wide scatter makes it run in waves.
  const wide = floats(count, 5);
  const besideWide = (values, at) => [
    strew.segmentReduce(strew.cast(strew.mul(values, 100), 'int32'), at, rows, { bounds }),
    strew.segmentReduce(strew.mul(wide, strew.slice(values, [0, 0], [count, 1])), at, rows, {
      bounds,
    }),
  ];
  const label = `${rows} × ${width}`;
  const jobs = {
    eager: scatters,
    fused: strew.compile(scatters),
    waves: strew.compile(besideWide),
  };
  for (const [name, job] of Object.entries(jobs))
    record(`narrow scatters, ${name}, ${label}`, () => job(x, ids));
  const tables = ['float32', 'float64', 'int32'].map((dtype) =>
    strew.cast(strew.mul(x, 99), dtype),
  );
  record(`narrow edges, ${label}`, () =>
    tables.flatMap((table) =>
      ['sum', 'max'].map((reduce) =>
        strew.gatherReduce(table, from, ids, rows, { bounds, reduce }),
      ),
    ),
  );
}

function recordArithmetic(rows, columns) {
  const [x, row, column] = [floats(rows, columns), floats(columns), floats(rows, 1)];
  const [tall, flat] = [floats(columns, 3), floats(6, rows)];
  const planes = floats(Math.floor((rows * columns) / 15), 5, 3);
  const calls = {
    add: () => [strew.add(x, row), strew.add(column, row), strew.div(x, column)],
    addGrad: () => strew.addGrad(x, column.shape, row.shape),
    sum: () => [undefined, 0, 1].map((axes) => strew.sum(x, { axes })),
    max: () => [strew.max(x, { axes: 0 }), strew.argmax(x)],
    tanh: () => strew.tanh(x),
    angles: () => [strew.sin(x), strew.atan2(x, row), strew.mod(x, column)],
    norm: () => [0, 1].map((axis) => strew.norm(x, { axis })),
    normalize: () => [0, 1].map((axis) => strew.normalize(x, { axis })),
    random: () => [strew.randomNormal(x.shape, { seed: 1 }), strew.dropout(x, 0.3, { seed: 1 })],
    adam: () =>
      [strew.mul(x, 1), strew.cast(x, 'float16')].map((parameter) => {
        const optimizer = new Adam(parameter);
        optimizer.step(x);
        optimizer.stepRows(strew.randomInt([rows], rows, { seed: 2 }), x);
        return parameter;
      }),
    softmax: () => [0, 1].map((axis) => strew.softmax(x, { axis })),
    matmul: () => strew.matmul(strew.transpose(x), strew.slice(x, [0, 0], [rows, 19])),
    'thin products': () => [
      strew.matmul(x, row),
      strew.matmul(strew.reshape(column, [-1]), x),
      strew.matmul(x, tall),
      strew.matmul(flat, x),
    ],
    'short axes': () =>
      [1, 2].flatMap((axes) => [strew.mean(planes, { axes }), strew.min(planes, { axes })]),
  };
  for (const [name, call] of Object.entries(calls)) record(`${name}, ${rows} × ${columns}`, call);
}

function recordOrder(rows, columns) {
  const x = floats(rows, columns);
  const flat = strew.reshape(x, [-1]);
  const tied = strew.floor(strew.mul(x, 3000));
  const points = strew.reshape(x, [-1, 2]);
  const grid = { bins: 40, range: [-0.9, 0.9] };
  const ids = strew.tensor(new Int32Array(rows).map(() => random() * 2));
  const calls = {
    sort: () => [strew.sort(x), strew.argsort(tied), strew.argsort(strew.cast(tied, 'float64'))],
    topk: () => [x, strew.cast(x, 'float16')].map((t) => strew.topk(t, 2).indices),
    unique: () => [x, tied].flatMap((t) => Object.values(strew.unique(t))),
    searchSorted: () => strew.searchSorted(strew.unique(tied).values, x),
    cumsum: () => [0, 1].map((axis) => strew.cumsum(strew.cast(x, 'float64'), { axis })),
    segmentArgmax: () => strew.segmentArgmax(tied, ids, 2),
    histogram: () => [
      strew.histogram(points, grid),
      strew.histogram(flat, { ...grid, weights: strew.cast(flat, 'float64') }),
    ],
  };
  for (const [name, call] of Object.entries(calls)) record(`${name}, ${rows} × ${columns}`, call);
}

function recordStatistics(label, width) {
  const [count, groups] = [Math.floor(300_007 / width), 301];
  const ids = strew.tensor(new Int32Array(count).map(() => SPREADS[label]() * groups));
  const x = floats(count, width).cast('float64').div(3);
  const mask = floats(count).less(0.2);
  record(`statistics, ${label}, ${width} wide`, () => [
    strew.segmentReduce(x, ids, groups, { mask, reduce: 'mean' }),
    // Values that are far from the origin take a second pass.
    ...[x, x.add(1e9)].map((values) => strew.segmentVariance(values, ids, groups, { mask })),
    strew.segmentQuantile(x, ids, groups, [0.1, 0.5], { mask }),
    strew.histogram(x.slice([0, 0], [count, 2]), { edges: [-0.3, 0, 0.1, 0.3], mask }),
  ]);
}

function recordTables(rows, width, queryCount) {
  // Repeated rows tie across the threads' shares.
  const x = strew.gather(floats(rows >> 1, width), strew.randomInt([rows], rows >> 1, { seed: 1 }));
  const [queries, ids] = [floats(queryCount, width), strew.randomInt([999, 9], rows, { seed: 2 })];
  const tables = [x, strew.cast(x, 'float16'), strew.quantize(x), strew.quantize(x, { bits: 4 })];
  for (const [at, table] of tables.entries()) {
    const metric = ['dot', 'l2', 'cosine', 'l2'][at];
    record(`table ${at}, ${rows} × ${width}`, () => [
      ...Object.values(strew.nearest(table, queries, 7, { metric })),
      strew.embeddingBag(table, ids),
      strew.gather(table, ids),
    ]);
  }
}

function recordFilters(rows, width, queryCount) {
  // Rounding makes ties, and in few dimensions duplicates.
  const [x, queries] = [rows, queryCount].map((n) => strew.round(strew.mul(floats(n, width), 9)));
  const ids = (...shape) => strew.randomInt(shape, rows, { seed: shape.at(-1) });
  const filters = [
    {},
    { mask: strew.less(ids(rows), rows / 2), exclude: ids(queryCount, 9) },
    { among: ids(queryCount, 200) },
  ];
  for (const [at, filter] of filters.entries()) {
    record(`filter ${at}, ${rows} × ${width}`, () =>
      [
        strew.nearest(x, queries, 7, { ...filter, metric: 'l2' }),
        strew.within(x, queries, width - 2, filter),
        strew.within(x, queries, 0.3, { ...filter, metric: 'cosine', limit: 5 }),
      ].flatMap(Object.values),
    );
  }
}

for (const [label, width] of [
  ['uniform', 1],
  ['uniform', 64],
  ['skewed', 3],
  ['skewed', 50],
  ['one hot row', 16],
  ['skewed', 300],
]) {
  strew.scope(() => recordIndexing(label, SPREADS[label], width));
}
strew.scope(() => recordNarrowScatters(700, 1));
strew.scope(() => recordNarrowScatters(20_011, 3));
strew.scope(() => recordArithmetic(1031, 997));
strew.scope(() => recordArithmetic(300_007, 3));
strew.scope(() => recordOrder(1, 200_002));
strew.scope(() => recordOrder(101, 2050));
strew.scope(() => recordStatistics('uniform', 1));
strew.scope(() => recordStatistics('skewed', 6));
strew.scope(() => recordTables(5003, 70, 3));
strew.scope(() => recordTables(61, 34, 701));
strew.scope(() => recordFilters(9001, 40, 3));
strew.scope(() => recordFilters(20_011, 3, 1201));

// The second half undoes the first, so the totals fit, whether or not they overflow on the way.
for (const high of [100, 2 ** 31]) {
  strew.scope(() => {
    const half = strew.randomInt([600, 300], high, { seed: 1 });
    const x = strew.concat([half, strew.sub(1, half)]);
    const ids = strew.zeros([1200], { dtype: 'int32' });
    const fused = strew.compile((t) => strew.sum(strew.neg(t)));
    record(`integer totals of terms below ${high}`, () => [
      strew.sum(x),
      strew.sum(x, { axes: 0 }),
      strew.segmentReduce(x, ids, 2),
      strew.matmul(strew.add(ids, 3), x),
      fused(x),
    ]);
  });
}

for (const [name, job] of Object.entries(REGIONS)) {
  strew.scope(() => {
    const [compiled, inputs] = [strew.compile(job), regionInputs(20_011, 13)];
    record(`fused: ${name}`, () => compiled(inputs));
  });
}

console.log(JSON.stringify({ threads: strew.info().threads, digests }));
