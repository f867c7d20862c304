// Long index lists take other paths than short ones: streamed in blocks when fresh, and grouped and
// remembered when reused. Each call here is made three times, so that it goes down all of them.

import * as strew from 'strew';
import { reference } from '../reference/index.js';
import { range, sizeOf } from '../reference/plain.js';
import { assertClose, assertIdentical } from '../support/compare.js';
import { seededRandom } from '../support/draw.js';
import { expectError, toPlain } from '../support/expect.js';

beforeAll(() => strew.init());

const random = seededRandom(6);
const below = (limit) => Math.floor(random() * limit);

/** Multiples of 1/8, whose sums are exact in any order. */
const values = (shape, dtype = 'float32') => ({
  dtype,
  shape,
  data: range(sizeOf(shape)).map(() => (below(33) - 16) / 8),
});

function indices(shape, pick, dtype = 'int32') {
  const data = range(sizeOf(shape)).map(pick);
  return { dtype, shape, data: dtype === 'int64' ? data.map(BigInt) : data };
}

function upload(value) {
  if (value?.data) return strew.tensor(value.data, { shape: value.shape, dtype: value.dtype });
  return value?.weights ? { ...value, weights: upload(value.weights) } : value;
}

function expectOnEachUse(op, ...args) {
  strew.scope(() => {
    const tensors = args.map(upload);
    const [first, ...later] = [1, 2, 3].map(() => toPlain(strew[op](...tensors)));
    assertClose(op, first, reference[op](...args));
    for (const result of later) assertIdentical(`${op} again`, result, first);
  });
}

const PICKS = 17_411;

describe.each(['error', 'fromEnd', 'clamp', 'skip'])("streamed under bounds '%s'", (bounds) => {
  const [least, span] = { error: [0, 23], fromEnd: [-23, 46] }[bounds] ?? [-30, 60];
  const pick = () => least + below(span);

  test('coordinates', () => {
    const points = indices([PICKS, 2], pick);
    expectOnEachUse('gatherNd', values([23, 23, 3]), points, { bounds });
    expectOnEachUse('scatterNd', points, values([PICKS]), [23, 23], { bounds });
  });

  test.each(['replace', 'sum', 'max', 'mean'])('int64 indices, reduced by %s', (reduce) => {
    const ids = indices([PICKS], pick, 'int64');
    expectOnEachUse('segmentReduce', values([PICKS, 2]), ids, 23, { reduce, bounds, fill: 7 });
    expectOnEachUse('scatter', values([23]), ids, values([PICKS]), { reduce, bounds });
  });

  test('elements', () => {
    const ids = indices([1000, 19], pick);
    expectOnEachUse('gatherElements', values([23, 20]), ids, { bounds });
    expectOnEachUse('scatterElements', values([23, 20]), ids, values(ids.shape), { bounds });
  });
});

test.each([0, 4096, PICKS - 1])('a streamed index that is bad at %i is always named', (at) => {
  strew.scope(() => {
    const ids = upload(indices([PICKS], (i) => (i === at ? 2 ** 32 + 1 : i % 5), 'int64'));
    const [x, updates] = [values([5]), values([PICKS])].map(upload);
    const before = x.toArray();
    const message = `indices[${at}] is 4294967297`;
    for (let use = 0; use < 2; use++) {
      expectError(() => strew.gather(x, ids), 'index', message);
      expectError(() => strew.scatter(x, ids, updates), 'index', message);
      expectError(() => strew.scatterInPlace(x, ids, updates), 'index', message);
    }
    expect(x.toArray()).toEqual(before);
  });
});

test('int32 indices streamed as they stand, but for the blocks that need mending', () => {
  const count = 2 ** 18 + 5;
  const ids = Int32Array.from({ length: count }, (_, i) => (i % 70_001 === 9 ? -2 : i % 3));
  const expected = Float32Array.from(ids, (id) => [10, 20, 30].at(id));
  expect(strew.gather([10, 20, 30], ids, { bounds: 'fromEnd' }).data()).toEqual(expected);
  const totals = [10, 20, 30].map((value) => value * expected.filter((v) => v === value).length);
  expect(strew.gatherGrad(expected, ids, [3], { bounds: 'fromEnd' }).toArray()).toEqual(totals);
  expectError(() => strew.gather([10, 20, 30], ids), 'index', 'indices[9] is -2');
});

describe('rows reduced a group at a time', () => {
  const EDGES = 1100;
  const edges = () => [
    indices([EDGES], () => below(40)),
    indices([EDGES], () => 2 + 3 * below(30)),
  ];

  test.each([...range(34).map((i) => i + 3), 47, 63, 64, 65, 100, 130])('%i wide', (width) => {
    const [from, to] = edges();
    const x = values([40, width]);
    for (const reduce of ['sum', 'mean', 'min', 'max']) {
      expectOnEachUse('gatherReduce', x, from, to, 95, { reduce, fill: -3 });
    }
    expectOnEachUse('gatherReduce', x, from, to, 95, { weights: values([EDGES]) });
    expectOnEachUse('gatherReduce', values([40, width], 'float16'), from, to, 95);
  });

  test.each([Infinity, -Infinity, NaN, 2 ** -24, 65504])('float16 tables holding %d', (odd) => {
    const table = values([40, 24], 'float16');
    table.data = table.data.map((value, i) => (i % 24 === 21 ? (i < 24 ? odd : 0) : value));
    const ids = indices([110, 10], () => below(40));
    const sums = toPlain(strew.embeddingBag(upload(table), upload(ids)));
    assertIdentical('sums', sums, reference.embeddingBag(table, ids));
  });

  test('a reused `to` follows each new or changed `from`', () => {
    strew.scope(() => {
      const x = values([40, 16]);
      const [first, to] = edges();
      const [second] = edges();
      const [table, targets, sources, others] = [x, to, first, second].map(upload);
      const expectThrice = (from, plain) => {
        for (let use = 0; use < 3; use++) {
          const sums = toPlain(strew.gatherReduce(table, from, targets, 95));
          assertIdentical(`use ${use}`, sums, reference.gatherReduce(x, plain, to, 95));
        }
      };
      expectThrice(sources, first);
      expectThrice(others, second);
      expectThrice(sources, first);
      strew.scatterInPlace(sources, strew.arange(EDGES), others);
      expectThrice(sources, second);
    });
  });
});

test.each([3, 16, 40, 64, 100, 300])(
  'bags %i wide from a table too large for the cache',
  (width) => {
    strew.scope(() => {
      const rows = Math.ceil(2 ** 20 / width) + 1;
      const table = strew.cast(strew.reshape(strew.arange(rows * width), [rows, width]), 'float32');
      const ids = range(150).map((bag) => [below(rows), bag % 2 ? rows - 1 : 0]);
      const sums = ids.map(([a, b]) => range(width).map((column) => (a + b) * width + 2 * column));
      expect(strew.embeddingBag(table, ids).toArray()).toEqual(sums);
      const weights = ids.map((_, bag) => [bag, bag]);
      const scaled = sums.map((row, bag) => row.map((sum) => sum * bag));
      const doubles = strew.cast(table, 'float64');
      expect(strew.embeddingBag(doubles, ids, { weights }).toArray()).toEqual(scaled);
    });
  },
);

test.each([1, 3, 40, 300])(
  'rows %i wide scattered into a table too large for the cache',
  (width) => {
    strew.scope(() => {
      const rows = Math.ceil(2 ** 22 / width) + 1;
      const spread = (row) => Math.floor(((rows - 1) * Number(row)) / 49);
      const places = range(50).map(spread);
      const count = width === 3 ? PICKS : 700;
      const ids = indices([count], () => below(50), 'int64');
      const updates = values([count, width]);
      const zeros = { ...values([50, width]), data: Array(50 * width).fill(0) };
      for (const reduce of ['replace', 'sum', 'max']) {
        const far = upload(indices([count], (i) => spread(ids.data[i]), 'int64'));
        const table = strew.scatter(strew.zeros([rows, width]), far, upload(updates), { reduce });
        const expected = reference.scatter(zeros, ids, updates, { reduce });
        assertClose(reduce, toPlain(strew.gather(table, places)), expected);
      }
    });
  },
);

test('the last axis of a table too large for the cache', () => {
  strew.scope(() => {
    const [rows, columns] = [4100, 257];
    const table = strew.reshape(strew.arange(rows * columns), [rows, columns]);
    const shared = range(19).map(() => below(columns));
    const own = indices([rows, 19], () => below(columns));
    const at = (column, i) => Math.floor(i / 19) * columns + column;
    const byRow = Int32Array.from(own.data, at);
    const ids = upload(own);
    for (let use = 0; use < 3; use++) {
      expect(strew.gatherElements(table, ids, { axis: 1 }).data()).toEqual(byRow);
    }
    expect(strew.gather(table, ids, { axis: 1, batchDims: 1 }).data()).toEqual(byRow);
    const byColumn = byRow.map((_, i) => at(shared[i % 19], i));
    expect(strew.gather(table, shared, { axis: 1 }).data()).toEqual(byColumn);
  });
});

test('rows gathered from a table too large for the cache', () => {
  strew.scope(() => {
    const table = strew.reshape(strew.arange(9000 * 131), [9000, 131]);
    const ids = range(70).map(() => below(9000));
    const rows = ids.map((id) => range(131).map((column) => id * 131 + column));
    expect(strew.gather(table, ids).toArray()).toEqual(rows);
  });
});
