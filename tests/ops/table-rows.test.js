// Joining, cutting, updating, keeping and saving quantised tables.
import * as strew from 'strew';
import { openSafetensors, readSafetensors, writeSafetensors } from 'strew/io';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';

const { cast, compile, concat, dequantize, grad, keep, nearest, quantize, randomNormal } = strew;
const { scatter, scatterInPlace, scope, slice, sum, tensor } = strew;

beforeAll(() => strew.init());

const rowsOf = (table) => scope(() => dequantize(table).toArray());
const draw = (rows, bits, seed = rows) => quantize(randomNormal([rows, 6], { seed }), { bits });
const bytes = (...rows) => tensor(rows, { dtype: 'uint8' });

describe.each([8, 4])('a table of %i bits', (bits) => {
  test('is joined to others', () =>
    expectNoLeak(() => {
      const tables = [5, 0, 1, 3].map((rows) => draw(rows, bits));
      const joined = concat(tables);
      expect(rowsOf(joined)).toEqual(tables.flatMap(rowsOf));
      expect([joined.bits, Object.keys(joined)]).toEqual([bits, Object.keys(tables[0])]);
      expect(rowsOf(compile((...parts) => concat(parts))(...tables))).toEqual(rowsOf(joined));
    }));

  test.each(
    [
      [[2]],
      [[1], [-2]],
      [[4], [5]],
      [[3], [3]],
      [[]],
      [
        [1, 2],
        [99, -2],
      ],
      [
        [0, 0],
        [Infinity, 4],
      ],
    ].map((pair) => [pair]),
  )('is cut by %j', ([begin, end]) =>
    expectNoLeak(() => {
      const table = draw(7, bits);
      const expected = slice(dequantize(table), begin, end).toArray();
      expect(rowsOf(slice(table, begin, end))).toEqual(expected);
      expect(rowsOf(compile((x) => slice(x, begin, end))(table))).toEqual(expected);
    }),
  );

  test('has rows replaced, by codes or by numbers, and the last of a repeated index wins', () =>
    expectNoLeak(() => {
      const numbers = randomNormal([2, 2, 6], { seed: 1 });
      const rows = quantize(strew.reshape(numbers, [4, 6]), { bits });
      const [ids, options] = [
        [
          [5, 0],
          [-1, 5],
        ],
        { bounds: 'skip' },
      ];
      const update = (table, updates) => scatterInPlace(table, ids, updates, options);
      for (const run of [update, compile(update)]) {
        for (const updates of [rows, numbers]) {
          const table = draw(7, bits);
          const [before, view] = [dequantize(table), slice(table, [0])];
          run(table, updates);
          expectTensor(scatter(before, ids.flat(), dequantize(rows), options), rowsOf(table));
          expectTensor(before, rowsOf(view));
        }
      }
    }));

  test('is permuted in place by its own rows', () =>
    expectNoLeak(() => {
      const table = draw(3, bits);
      const [a, b, c] = rowsOf(table);
      expect(scatterInPlace(table, tensor(Int32Array.of(1, 2, 0)), table)).toBe(table);
      expect(rowsOf(table)).toEqual([c, a, b]);
    }));

  test('is unchanged by an update that fails', () =>
    expectNoLeak(() => {
      const [table, rows] = [draw(7, bits), draw(2, bits)];
      const before = rowsOf(table);
      const refuses = (args, code, words) =>
        expectError(() => scatterInPlace(table, ...args), code, /^scatterInPlace:/, words);
      refuses([[0, 7], rows], 'index', 'indices[1] is 7');
      refuses([[0], rows], 'shape', 'has 2 rows');
      refuses([[0], [[1, 2]]], 'shape', 'needs [1, 6]');
      refuses([[0, 1], draw(2, 12 - bits)], 'dtype', '4 bits in uint8');
      refuses([[0, 1], slice(rows, [0, 2])], 'shape', 'one width');
      refuses([[0, 1], rows, { reduce: 'sum' }], 'argument', "'replace'");
      refuses([[0, 1], rows, { axis: 1 }], 'argument', 'axis 0');
      const tracked = (scales) => sum(scatterInPlace(table, [0, 1], { ...rows, scales }).scales);
      expectError(() => grad(tracked)(rows.scales), 'argument', 'no gradient');
      expect(rowsOf(table)).toEqual(before);
    }));

  test('outlives its scope if it is kept', () => {
    let [table, rows] = [];
    scope(() => {
      table = keep(draw(3, bits));
      rows = rowsOf(table);
    });
    expect(rowsOf(table)).toEqual(rows);
    table.scales.dispose();
    expectError(() => keep(table), 'disposed');
    expectError(() => keep({ bits }), 'argument', 'a tensor');
  });

  test('is read back whole, however its bits were stored', () =>
    expectNoLeak(() => {
      const table = draw(9, bits);
      const { codes, scales, biases } = table;
      const tensors = biases ? { codes, scales, biases } : { codes, scales };
      const files = [
        writeSafetensors({ codes, scales, biases, bits }),
        writeSafetensors(tensors, { metadata: { bits: `${bits}` } }),
        writeSafetensors({ ...tensors, bits: tensor(bits) }),
      ];
      expect(files[0]).toEqual(files[1]);
      for (const file of files) {
        for (const names of [undefined, Object.keys(tensors), Object.keys(table)]) {
          const stored = readSafetensors(file, { names });
          expect([stored.bits, rowsOf(stored)]).toEqual([bits, rowsOf(table)]);
          expectTensor(nearest(stored, rowsOf(table)[4], 1, { metric: 'l2' }).indices, [4]);
        }
        expect(Object.keys(readSafetensors(file, { names: ['scales'] }))).toEqual(['scales']);
      }
    }));
});

test.each(['four', ''])('metadata.bits of "%s" is not taken for a number', (bits) => {
  const saved = writeSafetensors({ codes: Int8Array.of(1), scales: [1] }, { metadata: { bits } });
  expect(Object.keys(readSafetensors(saved)).sort()).toEqual(['codes', 'scales']);
});

test('a saved table keeps other tensors and metadata beside it', async () => {
  const table = { codes: bytes([0x21]), scales: 2, bits: 4 };
  const saved = writeSafetensors({ ...table, ids: [7] }, { metadata: { model: 'small' } });
  const { ids, ...stored } = readSafetensors(saved);
  expect([ids.toArray(), rowsOf(stored)]).toEqual([[7], [[2, 4]]]);
  const file = await openSafetensors(new Blob([saved]));
  expect(file.metadata).toEqual({ model: 'small', bits: '4' });
  expectError(() => writeSafetensors(table, { metadata: { bits: '8' } }), 'argument', 'has 4 bits');
  expectTensor(readSafetensors(writeSafetensors({ bits: 4 })).bits, 4);
});

test('tables of different layouts are joined and cut', () =>
  expectNoLeak(() => {
    const tables = [
      { codes: bytes([1, 2], [3, 4]), scales: tensor(2049, { dtype: 'int32' }) },
      { codes: bytes([5, 6], [7, 8]), scales: cast([[0.5], [2]], 'float16'), biases: -1 },
    ];
    expect(rowsOf(concat(tables))).toEqual(tables.flatMap(rowsOf));
    for (const table of tables) expect(rowsOf(slice(table, [1]))).toEqual(rowsOf(table).slice(1));
  }));

test('scales have gradients through concat and slice', () =>
  expectNoLeak(() => {
    const table = { codes: bytes([1, 2], [3, 4]), scales: tensor([1, 1]) };
    const [slopes] = grad((x) => sum(dequantize(slice(concat([x, x]), [1]))))(table);
    expectTensor(slopes.scales, [3, 14]);
  }));

test('tables that do not fit together are refused', () =>
  expectNoLeak(() => {
    const [wide, narrow] = [draw(2, 8), draw(2, 4)];
    const [thin, halves] = [slice(wide, [0, 1]), cast(wide.scales, 'float16')];
    expectError(() => concat([wide, narrow]), 'dtype', '8 bits in int8', '4 bits in uint8');
    expectError(() => concat([wide, thin]), 'shape', '[2, 6] and [2, 5]');
    expectError(() => concat([[[1]], wide]), 'argument', 'list[0] is not a quantised table');
    expectError(() => concat([wide], { axis: 1 }), 'argument', 'axis 0');
    expectError(() => slice(narrow, [0, 1]), 'argument', 'even');
    const one = tensor(1);
    const update = (members, rows) => () => scatterInPlace({ ...wide, ...members }, [0, 1], rows);
    expectError(update({ scales: one }, wide), 'shape', 'scales for each');
    expectError(update({}, { ...wide, biases: 1 }), 'shape', 'biases for each');
    expectError(update({ scales: halves }, wide), 'dtype', 'float16');
    expectError(update({ scales: [1, 2] }, wide), 'argument', 'x.scales');
  }));
