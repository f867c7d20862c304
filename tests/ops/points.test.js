// In up to four dimensions, many queries are answered by a k-d tree. It must give what a scan gives.
import * as strew from 'strew';
import { SEED, seededRandom } from '../support/draw.js';

const { cast, concat, nearest, quantize, scope, slice, tensor, within } = strew;

beforeAll(() => strew.init());

const random = seededRandom(SEED);
const pick = (list) => list[Math.floor(random() * list.length)];
const signed = () => 2 * random() - 1;

/** Each gives a coordinate from its point's number and its axis. */
const CLOUDS = {
  even: signed,
  clumped: (point, axis) => Math.sin((point % 7) * (axis + 1)) + signed() * 10 ** -(point % 7),
  flat: (_, axis) => (axis === 1 ? 0.25 : signed()),
  'on a line': (point, axis) => (point / 64) * (axis - 1),
  'on a lattice': () => Math.floor(random() * 6) - 2,
  'in three places': (point, axis) => ((point % 3) - 1) * (axis + 0.1),
  'all the same': () => 3,
  'far from the origin': () => 5e6 + 9 * signed(),
  'of every magnitude': () => signed() * 10 ** (76 * random() - 40),
  tiny: () => signed() * 1e-24,
  huge: () => signed() * 3e38,
  'not all finite': () => (random() < 0.03 ? pick([NaN, Infinity, -Infinity, 0]) : signed()),
};

function draw(cloud, count, width, dtype = 'float32') {
  const data = Float64Array.from({ length: count * width }, (_, at) =>
    cloud(Math.floor(at / width), at % width),
  );
  return cast(tensor(data, { shape: [count, width] }), dtype);
}

/** So few queries never repay a tree. */
const QUERIES_PER_SCAN = 8;

/** Expects `search` to give the same for all the queries at once as for a few at a time. */
function expectAsScan(label, queries, search) {
  const parts = [];
  for (let first = 0; first < queries.shape[0]; first += QUERIES_PER_SCAN) {
    const own = (x) => slice(x, [first], [first + QUERIES_PER_SCAN]);
    const part = search(own(queries), own);
    parts.push(part.to ? { ...part, to: strew.add(part.to, first) } : part);
  }
  for (const [name, found] of Object.entries(search(queries, (x) => x))) {
    const [actual, expected] = [found.data(), concat(parts.map((part) => part[name])).data()];
    const at = expected.findIndex((value, place) => !Object.is(value, actual[place]));
    expect([label, name, actual.length, at, actual[at]]).toEqual([
      label,
      name,
      expected.length,
      -1,
      expected[at],
    ]);
  }
}

/** Compares both searches. The radius is a score that occurs, so some rows lie just on it. */
function expectBothAsScan(label, table, queries, k, optionsFor) {
  expectAsScan(`nearest ${k}, ${label}`, queries, (some, own) =>
    nearest(table, some, k, optionsFor(own)),
  );
  const scores = nearest(
    table,
    queries,
    k,
    optionsFor((x) => x),
  ).values.data();
  const radius = pick(scores.filter(Number.isFinite)) ?? 1;
  const limit = pick([undefined, undefined, k, 1]);
  expectAsScan(`within ${radius}, limit ${limit}, ${label}`, queries, (some, own) =>
    within(table, some, radius, { ...optionsFor(own), limit }),
  );
}

describe.each(Object.entries(CLOUDS))('points %s', (_, cloud) => {
  test.each(['l2', 'dot', 'cosine'])('are found by %s as a scan finds them', (metric) => {
    for (const width of [1, 2, 3, 4]) {
      const dtype = pick(['float32', 'float32', 'float64']);
      scope(() => {
        const rows = pick([129, 700, 2049, 2500]);
        const table = draw(cloud, rows, width, dtype);
        const others = [cloud, CLOUDS.even].map((from) => draw(from, 20, width, dtype));
        const queries = concat([slice(table, [0], [40]), ...others]);
        const label = `${dtype} [${rows}, ${width}]`;
        expectBothAsScan(label, table, queries, pick([1, 8, 8, 30, 150]), () => ({ metric }));
      });
    }
  });

  test('find their own neighbours, without themselves', () =>
    void scope(() => {
      const points = draw(cloud, 600, 3);
      const selves = tensor(
        Int32Array.from({ length: 600 }).map((_, at) => at),
        { shape: [600, 1] },
      );
      expectBothAsScan('', points, points, 5, (own) => ({ metric: 'l2', exclude: own(selves) }));
    }));
});

test.each([1e-300, 1e-160, 1e160, 1e308])('float64 points of about %d', (size) => {
  for (const metric of ['l2', 'dot', 'cosine']) {
    scope(() => {
      const [table, queries] = [900, 50].map((count) =>
        draw(() => signed() * size, count, 3, 'float64'),
      );
      expectBothAsScan(metric, table, queries, 6, () => ({ metric }));
    });
  }
});

test.each(['float16', 'int8', 'uint16', 'int64', 8, 4])('a table of %s', (format) => {
  for (const metric of ['l2', 'dot', 'cosine']) {
    scope(() => {
      const [x, queries] = [1500, 50].map((count) => draw(() => 100 * random(), count, 4));
      const table = typeof format === 'number' ? quantize(x, { bits: format }) : cast(x, format);
      expectBothAsScan(metric, table, queries, 6, () => ({ metric }));
    });
  }
});

test.each(['even', 'on a lattice', 'not all finite'])('filters of points %s', (name) => {
  const [rows, count] = [3000, 60];
  const ids = (...shape) => strew.sub(strew.randomInt(shape, rows + 1, { seed: shape.at(-1) }), 1);
  for (const metric of ['l2', 'dot', 'cosine']) {
    scope(() => {
      const [table, queries] = [rows, count].map((length) => draw(CLOUDS[name], length, 2));
      const masks = strew.less(ids(count, rows), strew.mul(ids(count, 1), 2));
      const [mask, among, exclude, excludes] = [
        strew.less(ids(rows), 900),
        ids(800),
        ids(2000),
        ids(count, 999),
      ];
      const filters = [
        () => ({ mask }),
        () => ({ among, exclude }),
        (own) => ({ mask: own(masks) }),
        (own) => ({ mask, exclude: own(excludes) }),
      ];
      for (const [at, filter] of filters.entries())
        expectBothAsScan(`${metric}, filter ${at}`, table, queries, 7, (own) => ({
          metric,
          ...filter(own),
        }));
    });
  }
});

test('a table with no finite point matches only what is infinitely far', () => {
  const table = draw((point) => (point === 200 ? Infinity : NaN), 300, 2);
  const { indices } = nearest(table, strew.zeros([40, 2]), 2, { metric: 'l2' });
  expect(indices.toArray()).toEqual(Array(40).fill([200, -1]));
});

test('each inner point of a large lattice has its six neighbours, in the order of their rows', () =>
  void scope(() => {
    const side = 41;
    const points = draw((point, axis) => Math.floor(point / side ** axis) % side, side ** 3, 3);
    const { from, to } = within(points, points, 1);
    expect(from.size).toBe(side ** 3 + 6 * side * side * (side - 1));
    const best = nearest(points, points, 7, { metric: 'l2' }).indices.data();
    const [rows, queries] = [from.data(), to.data()];
    for (const point of [side * side + side + 1, (side ** 3 - 1) / 2]) {
      const expected = [0, -side * side, -side, -1, 1, side, side * side].map(
        (step) => point + step,
      );
      expect([...best.subarray(7 * point, 7 * point + 7)]).toEqual(expected);
      expect([...rows.filter((_, edge) => queries[edge] === point)]).toEqual(expected);
    }
  }));
