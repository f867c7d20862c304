// Scatters of narrow rows keep their totals in tables, both eagerly and within regions.
import { beforeAll, describe, expect, test } from '@jest/globals';
import * as strew from 'strew';
import { expectError, toPlain } from '../support/expect.js';
import { opsOf } from './support.js';

const { add, cast, compile, mul, randomInt, scatter, scope, segmentReduce, sub, sum } = strew;

beforeAll(() => strew.init());

const numbersOf = (tensor) => Array.from(tensor.data(), Number);
const plainsOf = (result) => [result].flat().map(toPlain);

// Small whole numbers, so that every order of addition gives the same sum.
function wholeNumbers(shape, dtype, seed) {
  return cast(sub(randomInt(shape, 99, { seed }), dtype.startsWith('u') ? 0 : 40), dtype);
}

// Some rows get no picks, and some ids are too large.
const idsFor = (picks, rows, seed) => mul(randomInt([picks], (rows >> 1) + 2, { seed }), 2);

function byLoop({ table, ids, updates, rows, width, reduce, includeSelf, fill, round }) {
  const combine = { min: Math.min, max: Math.max }[reduce] ?? ((a, b) => a + b);
  const out = table ? [...table] : new Array(rows * width).fill(fill);
  const counts = new Array(rows).fill(includeSelf ? 1 : 0);
  ids.forEach((row, pick) => {
    if (row >= rows) return;
    for (let column = 0; column < width; column++) {
      const [at, value] = [row * width + column, updates[pick * width + column]];
      out[at] = counts[row] > 0 ? combine(out[at], value) : value;
    }
    counts[row]++;
  });
  if (reduce !== 'mean') return out;
  return out.map((total, at) => round(total / (counts[Math.floor(at / width)] || 1)));
}

describe.each(['float32', 'float64', 'int32', 'uint32', 'int64', 'uint64'])('%s', (dtype) => {
  const reducers = ['sum', 'min', 'max', ...(dtype.startsWith('float') ? ['mean'] : [])];
  test.each(reducers)('%s gives what a loop gives, from every start', (reduce) => {
    for (const [picks, rows, width] of [
      [1, 1, 1],
      [4099, 1301, 1],
      [2050, 7, 2],
      [2051, 703, 3],
      [2777, 300, 4],
      [140_003, 50, 1],
    ]) {
      scope(() => {
        const ids = idsFor(picks, rows, picks);
        const updates = wholeNumbers([picks, width], dtype, 1);
        const table = wholeNumbers([rows, width], dtype, 2);
        const options = { reduce, bounds: 'skip' };
        const job = (x, at, start) => {
          const y = add(x, x);
          return [
            segmentReduce(y, at, rows, options),
            segmentReduce(y, at, rows, { ...options, fill: 7 }),
            scatter(start, at, y, options),
            scatter(start, at, y, { ...options, includeSelf: false }),
          ];
        };
        const common = {
          ids: numbersOf(ids),
          updates: numbersOf(updates).map((value) => 2 * value),
          rows,
          width,
          reduce,
          round: dtype === 'float32' ? Math.fround : Number,
        };
        const expected = [
          { fill: 0 },
          { fill: 7 },
          { table: numbersOf(table), includeSelf: true },
          { table: numbersOf(table) },
        ].map((start) => byLoop({ ...common, ...start }).join());
        for (const run of [job, compile(job)]) {
          expect(run(updates, ids, table).map((x) => numbersOf(x).join())).toEqual(expected);
        }
      });
    }
  });
});

test('scatters of several widths share their indices, beside totals and wide scatters', () => {
  for (const lastWidth of [4, 9]) {
    scope(() => {
      const job = (w, points, last, ids) => {
        const column = strew.reshape(w, [-1, 1]);
        const weighted = mul(points, column);
        return [
          ...[0, 1, 2, 3, 4, 5].map((k) => segmentReduce(add(weighted, k), ids, 60)),
          segmentReduce(column, ids, 60, { reduce: 'mean' }),
          segmentReduce(cast(column, 'int32'), ids, 60),
          segmentReduce(weighted, ids, 60, { reduce: 'max' }),
          segmentReduce(mul(last, column), ids, 60),
          sum(cast(weighted, 'float64'), { axes: 0 }),
        ];
      };
      const args = [[], [3], [lastWidth]].map((row, seed) =>
        cast(randomInt([70_001, ...row], 9, { seed }), 'float32'),
      );
      args.push(randomInt([70_001], 60, { seed: 9 }));
      expect(plainsOf(compile(job)(...args))).toEqual(plainsOf(job(...args)));
    });
  }
});

test('rows that get only infinities are not taken for empty, and -0 is kept', () => {
  scope(() => {
    const ids = strew.zeros([70_000], { dtype: 'int32' });
    const job = (x, at, start) => [
      segmentReduce(mul(x, Infinity), at, 2, { reduce: 'min' }),
      scatter(start, at, mul(x, 2), { reduce: 'sum' }),
    ];
    for (const run of [job, compile(job)]) {
      const results = run(strew.full([70_000], 1), ids, strew.tensor([1, -0]));
      expect(results.map(numbersOf)).toEqual([
        [Infinity, 0],
        [140_001, -0],
      ]);
    }
  });
});

test.each([
  ['int32', 2 ** 31 - 1],
  ['uint32', 2 ** 32 - 1],
])('an exact sum of %s is fused, and fails as an eager call does', (dtype, most) => {
  scope(() => {
    const job = (x, ids) => segmentReduce(add(x, x), ids, 3);
    const compiled = compile(job);
    const ids = randomInt([5000], 1, { seed: 1 });
    const withFirstTwo = (value) => {
      const values = new Array(5000).fill(0).fill(value, 0, 2);
      return strew.tensor(values, { dtype });
    };
    const fitting = Math.floor(most / 4);
    for (const run of [job, compiled]) {
      expect(numbersOf(run(withFirstTwo(fitting), ids))).toEqual([4 * fitting, 0, 0]);
      const message = `segmentReduce: a total does not fit ${dtype}`;
      expectError(() => scope(() => run(withFirstTwo(fitting + 1), ids)), 'dtype', message);
    }
    expect(opsOf(compiled)).toEqual(['fused']);
  });
});

test.each([
  ['sum', 'float32'],
  ['mean', 'float32'],
  ['max', 'float32'],
  ['min', 'int32'],
  ['sum', 'int32'],
  ['sum', 'float64'],
])('the %s over edges of %s is right, with new and with reused indices', (reduce, dtype) => {
  for (const [rows, width, isSorted, isWeighted] of [
    [2500, 1],
    [2500, 1, true],
    [9, 1, true, true],
    [300, 2, false, true],
    [300, 3],
    [300, 3, true, true],
    [9, 4],
  ]) {
    scope(() => {
      const edges = 9001;
      const ids = idsFor(edges, rows, 1);
      const to = isSorted ? strew.sort(ids) : ids;
      const from = randomInt([edges], 500, { seed: 2 });
      const weighted = isWeighted ? { weights: wholeNumbers([edges], dtype, 3) } : {};
      const options = { reduce, bounds: 'skip', fill: 7, ...weighted };
      const x = wholeNumbers([500, width], dtype, 4);
      const gathered = strew.gather(x, from);
      const terms = isWeighted ? mul(gathered, strew.reshape(options.weights, [-1, 1])) : gathered;
      const round = dtype === 'float32' ? Math.fround : Number;
      const given = { ids: numbersOf(to), updates: numbersOf(terms), rows, width, reduce, round };
      const expected = byLoop({ ...given, fill: 7 }).join();
      const inexact = dtype === 'int32' ? x : mul(x, 0.1);
      const firstBits = toPlain(strew.gatherReduce(inexact, from, to, rows, options));
      expect(numbersOf(strew.gatherReduce(x, from, to, rows, options)).join()).toBe(expected);
      expect(toPlain(strew.gatherReduce(inexact, from, to, rows, options))).toEqual(firstBits);
    });
  }
});

test('a bad index among many leaves the table of an in-place scatter as it was', () => {
  scope(() => {
    const ids = strew.tensor(new Int32Array(300_000).fill(5, -1));
    const table = strew.tensor([1, 2, 3]);
    const updates = strew.full([300_000], 1);
    const run = () => strew.scatterInPlace(table, ids, updates, { reduce: 'sum' });
    expectError(run, 'index', 'indices[299999] is 5');
    expectError(() => scope(() => segmentReduce(updates, ids, 3)), 'index', 'ids[299999] is 5');
    expect(numbersOf(table)).toEqual([1, 2, 3]);
  });
});
