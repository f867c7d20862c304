// Rows of a few bytes are moved as whole vectors, four at a time, so every width and tail is tried.
import { beforeAll, expect, test } from '@jest/globals';
import * as strew from 'strew';

const { cast, compile, concat, gather, less, max, mul, normalize, scope, slice, sum } = strew;

beforeAll(() => strew.init());

const range = (length, valueAt = (at) => at) => Array.from({ length }, (_, at) => valueAt(at));
const rowsOf = (count, width, first = 0) =>
  range(count, (row) => range(width, (column) => (first + 7 * row + 3 * column) % 101));

function forEachShape(check) {
  for (const dtype of ['uint8', 'int16', 'float32', 'float64']) {
    for (const count of [3, 64, 69, 70, 83]) {
      for (let width = 1; width <= 6; width++) {
        const rows = rowsOf(count, width);
        scope(() => check(strew.tensor(rows, { dtype }), rows, width));
      }
    }
  }
}

test('slices and gathers of columns', () =>
  forEachShape((x, rows, width) => {
    for (let first = 0; first < width; first++) {
      const wanted = rows.map((row) => row.slice(first, first + 3));
      expect(slice(x, [0, first], [Infinity, first + 3]).toArray()).toEqual(wanted);
      const columns = range(first + 1, (at) => (first + 2 * at) % width);
      const picked = rows.map((row) => columns.map((column) => row[column]));
      expect(gather(x, columns, { axis: 1 }).toArray()).toEqual(picked);
    }
  }));

test('gathers of rows, with and without skips', () =>
  forEachShape((x, rows, width) => {
    const ids = range(rows.length, (at) => (5 * at + 2) % rows.length);
    expect(gather(x, ids).toArray()).toEqual(ids.map((id) => rows[id]));
    const some = ids.map((id) => (id % 3 === 0 ? -1 : id));
    expect(gather(x, some, { bounds: 'skip', fill: 9 }).toArray()).toEqual(
      some.map((id) => rows[id] ?? range(width, () => 9)),
    );
  }));

test('columns joined and repeated within a region', () => {
  const job = compile((x, y, column) => mul(concat([x, y], { axis: 1 }), column));
  forEachShape((x, rows) => {
    const { dtype } = x;
    const column = rows.map((_, at) => [1 + (at % 2)]);
    for (let width = 1; width <= 4; width++) {
      const others = rowsOf(rows.length, width, 50);
      const [y, factors] = [others, column].map((values) => strew.tensor(values, { dtype }));
      expect(job(x, y, factors).toArray()).toEqual(
        rows.map((row, at) => [...row, ...others[at]].map((value) => value * column[at][0])),
      );
    }
  });
});

test('comparisons with a number', () =>
  forEachShape((x, rows) => {
    const wanted = rows.map((row) => row.map((value) => Number(value < 50)));
    expect(cast(less(x, 50), 'int32').toArray()).toEqual(wanted);
  }));

test('a point is normalised alike, alone or among others', () =>
  scope(() => {
    for (const points of [rowsOf(11, 2), rowsOf(11, 3)]) {
      expect(normalize(points).toArray()).toEqual(points.map((one) => normalize(one).toArray()));
    }
  }));

test('totals of many points within a region', () => {
  const totals = (x) => [sum, max].map((total) => total(mul(x, 2), { axes: 0 }));
  for (const [count, width] of [
    [128, 2],
    [2011, 3],
    [1500, 15],
  ]) {
    scope(() => {
      const x = strew.tensor(rowsOf(count, width));
      const [actual, expected] = [compile(totals), totals].map((fn) =>
        fn(x).map((t) => t.toArray()),
      );
      expect(actual).toEqual(expected);
    });
  }
});
