import * as flechette from '@uwdata/flechette';
import * as arrow from 'apache-arrow';
import { bincount, compile, init, scope, sum, tensor } from 'strew';
import { fromArrow } from 'strew/io';
import { range } from '../reference/plain.js';
import { expectError, expectNoLeak } from '../support/expect.js';

beforeAll(() => init());

const ROWS = 45;
const isNull = (row) => row % 7 === 2 || row === 16;
const signed = (row) => 5 * row - 100;
const wide = (row) => 2n ** 60n + BigInt(row);

const CODE_TYPES = [8, 16, 32, 64].flatMap((bits) => [
  [new arrow[`Int${bits}`](), `int${bits}`],
  [new arrow[`Uint${bits}`](), `uint${bits}`],
]);

/** Each type, the dtype that it gives, and the value that a row stores. */
const TYPES = [
  [new arrow.Int8(), 'int8', signed],
  [new arrow.Int16(), 'int16', signed],
  [new arrow.Int32(), 'int32', (row) => 2 ** 30 - row],
  [new arrow.Int64(), 'int64', (row) => -wide(row)],
  [new arrow.Uint8(), 'uint8', (row) => 200 + row],
  [new arrow.Uint16(), 'uint16', (row) => 60000 + row],
  [new arrow.Uint32(), 'uint32', (row) => 2 ** 32 - 1 - row],
  [new arrow.Uint64(), 'uint64', (row) => 2n ** 63n + wide(row)],
  [new arrow.Float16(), 'float16', (row) => row / 4 - 3],
  [new arrow.Float32(), 'float32', (row) => row / 8 - 3],
  [new arrow.Float64(), 'float64', (row) => row / 10],
  [new arrow.Bool(), 'bool', (row) => (row % 3 === 0 || row > 40 ? 1 : 0)],
  [new arrow.DateDay(), 'int32', (row) => 19000 + row],
  [new arrow.DateMillisecond(), 'int64', (row) => 86_400_000n * BigInt(19000 + row)],
  [new arrow.TimeSecond(), 'int32', (row) => 60 * row],
  [new arrow.TimeMillisecond(), 'int32', (row) => 60_000 * row],
  [new arrow.TimeMicrosecond(), 'int64', (row) => BigInt(row) << 30n],
  [new arrow.TimeNanosecond(), 'int64', (row) => BigInt(row) << 40n],
  [new arrow.TimestampSecond(), 'int64', (row) => 1_700_000_000n + BigInt(row)],
  [new arrow.TimestampMillisecond('UTC'), 'int64', (row) => 1_700_000_000_000n + BigInt(row)],
  [new arrow.TimestampMicrosecond(), 'int64', (row) => wide(row) / 1000n],
  [new arrow.TimestampNanosecond(), 'int64', wide],
  [new arrow.DurationMillisecond(), 'int64', (row) => BigInt(signed(row))],
  ...CODE_TYPES.map(([codes, dtype]) => [
    new arrow.Dictionary(new arrow.Utf8(), codes),
    dtype,
    (row) => (dtype.endsWith('64') ? BigInt(row % 3) : row % 3),
  ]),
];

const LABELS = ['ORD', 'SFO', 'JFK'];
const labelsVector = (labels) => arrow.vectorFromArray(labels, new arrow.Utf8());

/** A chunk whose null rows hold values too, as Arrow allows. */
function chunkOf(type, stored, hasNulls, dictionary = labelsVector(LABELS)) {
  const { length } = stored;
  const encode = type.precision === 0 ? arrow.util.float64ToUint16 : (value) => value;
  const data = arrow.DataType.isBool(type)
    ? arrow.util.packBools(stored)
    : (type.indices ?? type).ArrayType.from(stored, encode);
  const nullBitmap = hasNulls ? arrow.util.packBools(range(length).map((row) => !isNull(row))) : [];
  const nullCount = hasNulls ? range(length).filter(isNull).length : 0;
  return arrow.makeData({ type, length, data, nullBitmap, nullCount, dictionary });
}

const toStream = (vector) => arrow.tableToIPC(new arrow.Table({ x: vector }), 'stream');

/** The same column from each library, as it was built and as each reads it from a stream. */
function inBothLibraries(vector) {
  const stream = toStream(vector);
  return [
    vector,
    arrow.tableFromIPC(stream).getChild('x'),
    flechette.tableFromIPC(stream).getChild('x'),
    flechette.tableFromIPC(stream, { useDate: true, useBigInt: true }).getChild('x'),
  ];
}

function read(column) {
  return scope(() => {
    const { values, valid, labels } = fromArrow(column);
    expect([values.shape, valid?.dtype ?? 'bool']).toEqual([[column.length], 'bool']);
    return { dtype: values.dtype, values: [...values.data()], valid: valid?.toArray(), labels };
  });
}

describe.each(TYPES.map((entry) => [`${entry[0]}`, ...entry]))('%s', (_, type, dtype, valueAt) => {
  const stored = range(ROWS).map(valueAt);
  const zero = typeof stored[0] === 'bigint' ? 0n : 0;
  const labels = type.dictionary && LABELS;

  test('without nulls has no mask', () => {
    for (const column of inBothLibraries(arrow.makeVector(chunkOf(type, stored, false))))
      expect(read(column)).toEqual({ dtype, values: stored, valid: undefined, labels });
  });

  test('joins chunks, and slices that start within a byte', () => {
    const dictionary = labelsVector(LABELS);
    const [holed, whole] = [true, false].map((has) => chunkOf(type, stored, has, dictionary));
    const parts = [
      [holed, 3, 22],
      [whole, 13, 18],
      [holed, 8, 8],
      [holed, 9, ROWS],
    ];
    const rows = parts.flatMap(([chunk, from, to]) =>
      range(to - from).map((at) => (chunk === holed && isNull(from + at) ? null : from + at)),
    );
    const vector = arrow.makeVector(parts.map(([chunk, from, to]) => chunk.slice(from, to - from)));
    for (const [from, to] of [
      [0, rows.length],
      [5, 50],
    ]) {
      const kept = rows.slice(from, to);
      const values = kept.map((row) => (row === null ? zero : stored[row]));
      const valid = kept.map((row) => row !== null);
      for (const column of inBothLibraries(vector.slice(from, to)))
        expect(read(column)).toEqual({ dtype, values, valid, labels });
    }
  });

  test('may be empty', () => {
    const empty = arrow.makeVector(chunkOf(type, stored, true)).slice(4, 4);
    // The stream of an empty column has no dictionary, which flechette refuses.
    for (const column of labels ? [empty] : inBothLibraries(empty))
      expect(read(column)).toMatchObject({ dtype, values: [], valid: undefined });
  });
});

test("reads the columns that flechette's own builders make", () => {
  const build = (rows, type) => read(flechette.columnFromArray(rows, type, { maxBatchRows: 2 }));
  expect(build([1.5, null, -2, 4, null], flechette.float32())).toEqual({
    dtype: 'float32',
    values: [1.5, 0, -2, 4, 0],
    valid: [true, false, true, true, false],
  });
  expect(build([true, null, false, true], flechette.bool()).values).toEqual([1, 0, 0, 1]);
  expect(build([new Date(864e5), null], flechette.dateDay()).values).toEqual([1, 0]);
  expect(build(['b', 'a', null, 'c', 'b'], flechette.dictionary(flechette.utf8()))).toMatchObject({
    values: [0, 1, 0, 2, 0],
    valid: [true, true, false, true, true],
    labels: ['b', 'a', 'c'],
  });
});

describe('a dictionary', () => {
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8());
  const coded = (codes, labels) => chunkOf(type, codes, false, labelsVector(labels));
  const decoded = ({ values, labels }) => values.map((code) => labels[code]);

  test('that changes from chunk to chunk gives one code for each label', () => {
    const vector = arrow.makeVector([coded([1, 0, 1], ['a', 'b']), coded([0, 1, 0], ['c', 'a'])]);
    for (const column of inBothLibraries(vector)) {
      expect(read(column)).toMatchObject({ dtype: 'int8', labels: ['a', 'b', 'c'] });
      expect(decoded(read(column))).toEqual([...'babcac']);
    }
  });

  test('gets wider codes if its own cannot number the labels of all chunks', () => {
    const chunks = ['x', 'y'].map((name) =>
      coded(
        [99, 0],
        range(100).map((at) => name + at),
      ),
    );
    const result = read(arrow.makeVector(chunks));
    expect([result.dtype, decoded(result)]).toEqual(['int32', ['x99', 'x0', 'y99', 'y0']]);
  });

  test('makes a row null if its label is', () => {
    for (const column of inBothLibraries(arrow.makeVector(coded([0, 1, 2], ['a', null, 'b']))))
      expect(read(column).valid).toEqual([true, false, true]);
  });

  test('is counted without its nulls, also within compile', () => {
    const column = arrow.vectorFromArray(['a', null, 'b', 'a', null]);
    const count = () => {
      const { values, valid, labels } = fromArrow(column);
      return bincount(values, labels.length, { mask: valid });
    };
    const compiled = compile(count);
    scope(() => {
      for (const counts of [count(), compiled(), compiled()])
        expect(counts.toArray()).toEqual([2, 1]);
    });
    compiled.dispose();
  });
});

describe('bad input', () => {
  test.each([
    ['Utf8', ['a'], flechette.utf8()],
    ['LargeUtf8', ['a'], flechette.largeUtf8()],
    ['Binary', [Uint8Array.of(1)], flechette.binary()],
    ['Decimal', [1.5], flechette.decimal(10, 2)],
    ['Null', [null], flechette.nullType()],
    ['List', [[1]], flechette.list(flechette.int32())],
    ['FixedSizeList', [[1]], flechette.fixedSizeList(flechette.int32(), 1)],
    ['Struct', [{ a: 1 }], flechette.struct({ a: flechette.int32() })],
    ['Interval', [3], flechette.interval(flechette.IntervalUnit.YEAR_MONTH)],
  ])('a column of %s is a dtype error that names it', (name, rows, type) => {
    const table = flechette.tableFromColumns({ x: flechette.columnFromArray(rows, type) });
    for (const each of [table, arrow.tableFromIPC(flechette.tableToIPC(table))])
      expectError(() => fromArrow(each.getChild('x')), 'dtype', `Arrow type ${name},`);
  });

  test('what is no column is refused', () => {
    const table = arrow.tableFromArrays({ x: Int32Array.of(1) });
    for (const value of [table, table.getChild('absent'), [1, 2], Int32Array.of(1)])
      expectError(() => fromArrow(value), 'argument', 'a column of apache-arrow or flechette');
  });

  test.each([
    ['numbers', [7, 8, 9], [7, 8, 9], undefined],
    ['booleans', [true, false, true], [true, false, true], undefined],
    ['labels', ['a', 'b', 'a'], [0, 1, 0], ['a', 'b']],
  ])('%s that a table pads with nulls are no error', (_, rows, stored, labels) => {
    const short = arrow.vectorFromArray(rows);
    const long = arrow.makeVector(new Int32Array(200));
    const batch = new arrow.RecordBatch({ short: short.data[0], long: long.data[0] });
    const zero = rows[0] === true ? false : 0;
    for (const table of [new arrow.Table({ short, long }), new arrow.Table(batch)]) {
      for (const first of [0, 1, 99]) {
        scope(() => {
          const column = fromArrow(table.getChild('short').slice(first));
          const kept = range(200).slice(first);
          expect(column.values.toArray()).toEqual(kept.map((row) => stored[row] ?? zero));
          expect(column.valid.toArray()).toEqual(kept.map((row) => row < rows.length));
          if (first === 0) expect(column.labels).toEqual(labels);
        });
      }
    }
  });

  test('a buffer that is too short is a format error', () => {
    const chunk = chunkOf(new arrow.Int32(), range(ROWS), true);
    for (const name of ['values', 'nullBitmap']) {
      const cut = Object.assign(chunk.clone(), { [name]: chunk[name].subarray(0, 2) });
      expectError(() => fromArrow(arrow.makeVector(cut)), 'format', 'too short');
    }
  });

  test('a column in the place of a tensor points to fromArrow', () => {
    for (const column of inBothLibraries(arrow.vectorFromArray([1, null]))) {
      expectError(() => tensor(column), 'argument', 'use fromArrow');
      expectError(() => sum(column), 'argument', 'use fromArrow');
      expectNoLeak(() => fromArrow(column));
    }
  });
});
