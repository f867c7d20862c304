// What the property tests do not reach: long rows, the paths that they take, and named errors.
import * as strew from 'strew';
import {
  argsort,
  cumsum,
  grad,
  mul,
  nonzero,
  repeat,
  searchSorted,
  sort,
  sum,
  tensor,
  topk,
  unique,
  zeros,
} from 'strew';
import { withRoomFor } from '../graph/support.js';
import { outputsIn } from '../reference/plain.js';
import { seededRandom } from '../support/draw.js';
import { expectError, expectTensor } from '../support/expect.js';

beforeAll(() => strew.init());

const { abs, floor } = Math;
const { isNaN: isNotANumber } = Number;
const compare = (a, b) => (a < b ? -1 : a > b ? 1 : isNotANumber(a) - isNotANumber(b));

/** Jest compares long typed arrays slowly. */
function expectSame(actual, expected) {
  const data = actual.data();
  const at = expected.findIndex((value, i) => !Object.is(value, data[i]));
  expect([data.length, at, data[at]]).toEqual([expected.length, -1, undefined]);
}

const LENGTH = 70_001;
const SPECIALS = [NaN, -NaN, Infinity, -Infinity, 0, -0];
const bigOf = (fraction) => BigInt(floor(fraction * 2 ** 32));

/** An array type, and its element at `i` for a uniform draw. */
const LINES = {
  'floats of both signs': [Float32Array, (draw) => draw - 0.5],
  'floats with NaN and zeros': [Float32Array, (draw, i) => SPECIALS[i % 701] ?? draw - 0.5],
  'ascending floats': [Float32Array, (_, i) => i >> 1],
  'one float': [Float32Array, () => 1.5],
  'doubles that differ in their low words': [
    Float64Array,
    (draw, i) => SPECIALS[i % 701] ?? 1 + draw * 1e-6,
  ],
  'a narrow range of int32': [Int32Array, (draw) => draw * 5000 - 2500],
  'a few int32, far apart': [Int32Array, (draw) => floor(draw * 3000) * 1_234_567_891],
  'int32 that crowd one bucket': [
    Int32Array,
    (draw, i) => (i === 9 ? 2 ** 31 - 1 : draw * 2 ** 20),
  ],
  'uint32 that repeat only at first': [Uint32Array, (draw, i) => (i < 999 ? 7 : draw * 2 ** 32)],
  int8: [Int8Array, (draw) => draw * 256],
  'int64 around 0': [BigInt64Array, (draw) => bigOf(draw) - 2n ** 31n],
  'a few uint64, far apart': [BigUint64Array, (draw) => (bigOf(draw) % 900n) * 0x9e3779b97f4a7c15n],
  'int64 of every size': [BigInt64Array, (draw) => bigOf(draw) * 0x9e3779b97f4a7c15n],
};

describe.each(Object.keys(LINES))('a long row of %s', (name) => {
  const [Type, next] = LINES[name];
  const random = seededRandom(1);
  const data = new Type(LENGTH).map((_, i) => next(random(), i));
  const orderBy = (sign) =>
    new Int32Array(LENGTH)
      .map((_, i) => i)
      .sort((i, j) => sign * compare(data[i], data[j]) || i - j);
  const valuesAt = (order) => Type.from(order, (i) => data[i]);

  test.each([false, true])('sorts, and gives its best, with descending %s', (descending) => {
    const order = orderBy(descending ? -1 : 1);
    expectSame(argsort(data, { descending }), order);
    expectSame(sort(data, { descending }), valuesAt(order));
    for (const k of [1, 10, 300, 8000, 9000]) {
      const { values, indices } = topk(data, k, { largest: descending });
      expectSame(indices, order.subarray(0, k));
      expectSame(values, valuesAt(order.subarray(0, k)));
    }
  });

  test('has its distinct values found, and searched for', () => {
    const [firsts, counts, inverse] = [[], [], new Int32Array(LENGTH)];
    for (const i of orderBy(1)) {
      if (firsts.length === 0 || compare(data[i], data[firsts.at(-1)]) !== 0) firsts.push(i);
      inverse[i] = firsts.length - 1;
      counts[inverse[i]] = (counts[inverse[i]] ?? 0) + 1;
    }
    const found = unique(data);
    expectSame(found.values, valuesAt(firsts));
    expectSame(found.inverse, inverse);
    expectSame(found.counts, counts);
    expectSame(searchSorted(found.values, data), inverse);
    expectSame(
      searchSorted(found.values, data, { side: 'right' }),
      inverse.map((id) => id + 1),
    );
  });
});

test.each([3, 2000, 2 ** 20, 2 ** 30])('unique orders rows whose columns span %d', (span) => {
  const random = seededRandom(span);
  const pool = Array.from({ length: 500 }, () =>
    [0, 1, 2].map(() => floor((random() - 0.5) * span)),
  );
  const rows = Array.from({ length: 5000 }, () => pool[floor(random() * pool.length)]);
  const expected = [...new Map(rows.map((row) => [`${row}`, row])).values()].sort(
    (a, b) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2],
  );
  for (const dtype of ['int32', 'int64', 'float64']) {
    const { values, inverse } = unique(tensor(rows, { dtype }), { axis: 0 });
    expectTensor(strew.cast(values, 'int32'), expected);
    expectTensor(strew.gather(strew.cast(values, 'int32'), inverse), rows);
  }
});

test.each([
  [Int32Array, [-(2 ** 31), 1 - 2 ** 31, 3 - 2 ** 31]],
  [Int32Array, [-2, 0, 1]],
  [Int32Array, [-(2 ** 31), 0, 2 ** 31 - 1]],
  [Uint32Array, [2 ** 31 - 1, 2 ** 31, 2 ** 31 + 2]],
  [Uint32Array, [2 ** 32 - 4, 2 ** 32 - 2, 2 ** 32 - 1]],
])('unique finds ids of %p %j, of which the least comes last', (Type, ids) => {
  const places = [...Array.from({ length: 98 }, (_, at) => 1 + (at % 2)), 0];
  const { values, inverse, counts } = unique(Type.from(places, (place) => ids[place]));
  expect([values, inverse, counts].map((x) => x.toArray())).toEqual([ids, places, [1, 49, 49]]);
});

test('unique stays right when every key has the same hash', () => {
  // The inverse of the hash's multiplier, so these keys all start in the first slot.
  const data = new Uint32Array(40_000).map((_, i) => Math.imul(i % 2000, 0x0e8b2f51));
  expect(unique(data).counts.toArray()).toEqual(Array(2000).fill(20));
});

test('results have their names', () => {
  const lists = (result) => Object.entries(result).map(([name, t]) => [name, t.toArray()]);
  expect(lists(topk([5, 9, 7], 2))).toEqual([
    ['values', [9, 7]],
    ['indices', [1, 2]],
  ]);
  expect(lists(unique([9, 5, 9]))).toEqual([
    ['values', [5, 9]],
    ['inverse', [1, 0, 1]],
    ['counts', [1, 2]],
  ]);
});

test('scalars and empty tensors', () => {
  const shapes = (result) => outputsIn(result).map(({ shape }) => shape);
  expect(shapes(unique(7))).toEqual([[1], [], [1]]);
  expect(shapes(unique(zeros([0, 3]), { axis: 0 }))).toEqual([[0, 3], [0], [0]]);
  expect(shapes(unique(zeros([4, 0]), { axis: 0 }))).toEqual([[1, 0], [4], [1]]);
  expect(shapes([nonzero(7), nonzero(0), repeat([], []), topk([], 0)])).toEqual([
    [1, 0],
    [0, 0],
    [0],
    [0],
    [0],
  ]);
  const vast = zeros([2 ** 31 - 1, 0]);
  for (const op of [sort, argsort, cumsum]) expect(op(vast, { axis: 0 }).shape).toEqual(vast.shape);
  expect(shapes([repeat(vast, 1), nonzero(vast), unique(vast).values])).toEqual([
    vast.shape,
    [0, 2],
    [0],
  ]);
});

test('searchSorted keeps the digits of plain numbers, eagerly and compiled', () => {
  const times = tensor([1_700_000_000_000n, 1_700_000_000_002n]);
  for (const search of [searchSorted, strew.compile(searchSorted)]) {
    expectTensor(search(times, [1_700_000_000_001, 1_700_000_000_002.5]), [1, 2]);
    expectTensor(search(Float32Array.of(0.1, 0.2), [0.1], { side: 'right' }), [1]);
  }
});

test('searchSorted converts only what it reads', async () => {
  const sorted = strew.arange(1e6);
  await withRoomFor(1000, () => expectTensor(searchSorted(sorted, 12.5), 13));
});

test('cumsum of floats is rounded once, at any length and along any axis', () => {
  const count = 20_000_000;
  for (const shape of [[count], [count / 2, 2]]) {
    strew.scope(() => {
      const last = strew.slice(cumsum(strew.full(shape, 0.1), { axis: 0 }), [-1]).data()[0];
      expect(abs(last / (shape[0] * Math.fround(0.1)) - 1)).toBeLessThan(1e-7);
    });
  }
  const halves = strew.full([5000], 1, { dtype: 'float16' });
  expect(cumsum(halves).data()[4999]).toBe(5000);
  expectTensor(cumsum([1, Infinity, 2], { exclusive: true }), [0, 1, Infinity]);
});

test('cumsum goes down rows that are wider than its blocks', () => {
  const totals = cumsum(strew.reshape(strew.arange(2 * 3 * 1500), [2, 3, 1500]), { axis: 1 });
  const rowOf = (i) => floor(i / 1500) % 3;
  expectSame(
    totals,
    new Int32Array(9000).map((_, i) => (rowOf(i) + 1) * (i - 750 * rowOf(i))),
  );
});

test('equal elements share the gradient of their distinct value', () => {
  const [dx] = grad((x) => sum(mul(unique(x).values, [6, 1])))([2, 5, 2, 2]);
  expectTensor(dx, [2, 1, 2, 2]);
});

test('gradients have gradients', () => {
  const squares = (t) => sum(mul(t, t));
  const curvature = (op) => grad((x) => sum(grad((y) => squares(op(y)))(x)[0]))([3, 1, 2])[0];
  expectTensor(curvature(sort), [2, 2, 2]);
  expectTensor(
    curvature((y) => topk(y, 2).values),
    [2, 0, 2],
  );
  expectTensor(curvature(cumsum), [12, 10, 6]);
  expectTensor(
    curvature((y) => repeat(y, [2, 0, 1])),
    [4, 0, 2],
  );
});

test('bad input is named', () => {
  expectError(() => topk([1, 2], 3), 'shape', 'topk: k is 3, but axis 0 of shape [2] has only 2');
  expectError(() => topk([1, 2], -1), 'argument', 'k is -1');
  expectError(() => topk([1, 2], 1.5), 'argument', 'k is 1.5');
  expectError(() => sort(1), 'shape', /^sort: axis/);
  expectError(() => unique([1], { axis: 1 }), 'shape', /^unique: axis/);
  expectError(() => searchSorted([[1]], 1), 'shape', 'sorted has shape [1, 1]');
  expectError(() => searchSorted([1], 1, { side: 'middle' }), 'argument', 'left, right');
  expectError(() => repeat([1, 2], [1, -3]), 'argument', 'counts[1] is -3');
  expectError(() => repeat([1, 2], [1]), 'shape', 'one count for each row');
  expectError(() => repeat(1, 1), 'shape', 'an axis of rows');
  expectError(() => repeat([1], Float32Array.of(1)), 'dtype', 'counts');
  for (const counts of [
    [2 ** 31 - 1, 2 ** 31 - 1, 2],
    2 ** 40,
    BigUint64Array.of(2n ** 63n, 2n ** 63n, 1n),
  ]) {
    expectError(() => repeat([1, 2, 3], counts), 'memory', /^repeat/);
  }
});
