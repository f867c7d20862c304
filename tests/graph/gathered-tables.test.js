// A gather from a cast or dequantised table converts only the rows that it picks.
import { beforeAll, describe, expect, test } from '@jest/globals';
import * as strew from 'strew';
import { expectError, expectNoLeak, toPlain } from '../support/expect.js';
import { graphOf, opsOf, withRoomFor } from './support.js';

const { cast, compile, dequantize, gather, memory, quantize, random, scope, sum, tensor } = strew;

beforeAll(() => strew.init());

const [ROWS, WIDTH] = [4000, 16];
/** Enough for any result here, but not for a tenth of the table in float32. */
const ROOM = 20_000;
const ids = [
  [5, ROWS - 1, 5],
  [0, 77, 1234],
];
const floats = () => random([ROWS, WIDTH], { seed: 1 });

function expectSameBits(actual, expected) {
  expect([actual.dtype, actual.shape]).toEqual([expected.dtype, expected.shape]);
  expect(Buffer.compare(actual.bytes(), expected.bytes())).toBe(0);
}

/** Each gives the stored tensors by name, the ops that widen them to `wide`, and that eagerly. */
const forms = {
  'a cast from float16': () => {
    const table = cast(floats(), 'float16');
    return [{ table }, ['cast', 'table', 'wide', { dtype: 'float32' }], cast(table, 'float32')];
  },
  'int8 codes': () => codesOf(quantize(floats())),
  '4-bit codes with biases': () => codesOf(quantize(floats(), { bits: 4 })),
};

function codesOf(table) {
  const { codes, scales, biases, bits } = table;
  const attrs = { bits, biases: biases && 'biases' };
  const stored = { codes, scales, ...(biases && { biases }) };
  return [stored, ['dequantize', ['codes', 'scales'], 'wide', attrs], dequantize(table)];
}

describe.each(Object.keys(forms))('%s', (form) => {
  describe.each(['constant', 'feed'])('as a %s', (kind) => {
    /** Gives the graph up to `wide`, its feeds, and the eager value of `wide`. */
    function start() {
      const [stored, widen, wide] = forms[form]();
      const g = graphOf({ ids: [undefined, 'int32'] });
      for (const [name, value] of Object.entries(stored)) {
        if (kind === 'constant') g.constant(name, value);
        else g.input(name, { dtype: value.dtype });
      }
      g.op(...widen);
      return [g, kind === 'feed' ? stored : {}, wide];
    }
    const runNarrow = (g, feeds) =>
      withRoomFor(ROOM, () => g.compile({ outputs: 'y' }).run(feeds).y);

    test.each([
      [{}, ids],
      [{ bounds: 'fromEnd', axis: -2 }, [-1, 3]],
      [{ bounds: 'clamp' }, [ROWS + 9]],
      [{ bounds: 'skip' }, [2, ROWS, -1]],
      [{}, 7],
      [{}, []],
    ])('is never widened whole, with %j and ids %j', async (options, picks) => {
      const [g, feeds, wide] = start();
      g.op('gather', ['wide', 'ids'], 'y', options);
      const y = await runNarrow(g, { ...feeds, ids: picks });
      expect(toPlain(y)).toEqual(toPlain(gather(wide, picks, options)));
    });

    test('nor when its gathers are in different stages', async () => {
      const [g, feeds, wide] = start();
      g.op('gather', ['wide', 'ids'], 'first');
      g.op('unique', 'ids', ['distinct', 'inverse', 'counts']);
      g.op('gather', ['wide', 'distinct'], 'second');
      for (let step = 0; step < 1100; step++) g.op('neg', 'distinct', 'distinct');
      g.op('gather', ['wide', 'distinct'], 'third');
      g.op('concat', ['first', 'second', 'third'], 'y');
      const y = await withRoomFor(10 * ROOM, () => {
        const program = g.compile({ outputs: 'y' });
        program.run({ ...feeds, ids: [3, 3, 3] });
        return program.run({ ...feeds, ids: [9, 4, 9] }).y;
      });
      expect(toPlain(y)).toEqual(toPlain(gather(wide, [9, 4, 9, 4, 9, 4, 9])));
    });

    test("names a bad index as the gather's", async () => {
      const [g, feeds] = start();
      g.op('gather', ['wide', 'ids'], 'rows');
      g.op('sum', 'rows', 'total', { axes: 0 });
      for (const outputs of ['rows', 'total']) {
        const program = g.compile({ outputs });
        const message = `rows_op_1: gather: indices[1] is ${ROWS}, outside axis 0 of size ${ROWS}`;
        await withRoomFor(ROOM, () =>
          expectError(() => program.run({ ...feeds, ids: [0, ROWS] }), 'index', message),
        );
      }
    });

    test('reports a later op that cannot be planned', async () => {
      const [g, feeds] = start();
      g.op('reshape', 'ids', 'pair', { shape: [2] });
      g.op('gather', ['wide', 'pair'], 'y');
      const program = g.compile({ outputs: 'y' });
      await withRoomFor(ROOM, () =>
        expectError(() => program.run({ ...feeds, ids: [0, 1, 2] }), 'shape', 'pair_op_1'),
      );
    });

    test.each([
      ['a fill for skipped rows', [1, -1], { bounds: 'skip', fill: 0.1 }],
      ['columns', [3, 0], { axis: 1 }],
      ['more picks than rows', Array.from({ length: 2 * ROWS }, (_, at) => at % 50), {}],
    ])('gives the eager result for %s', (_, picks, options) => {
      expectNoLeak(() => {
        const [g, feeds, wide] = start();
        g.op('gather', ['wide', 'ids'], 'y', options);
        const { y } = g.compile({ outputs: 'y' }).run({ ...feeds, ids: picks });
        expectSameBits(y, gather(wide, picks, options));
      });
    });

    test('is widened if something else reads it', () => {
      const [g, feeds, wide] = start();
      g.op('gather', ['wide', 'ids'], 'y');
      const results = g.compile({ outputs: ['y', 'wide'] }).run({ ...feeds, ids });
      expect(toPlain(results.y)).toEqual(toPlain(gather(wide, ids)));
      expectSameBits(results.wide, wide);
    });
  });
});

test('a small constant table is folded', () => {
  const g = graphOf({ ids: [[1], 'int32'] }, { codes: [[[1], [3]], 'int8'], scales: [0.5] });
  g.op('dequantize', ['codes', 'scales'], 'wide');
  g.op('gather', ['wide', 'ids'], 'y');
  const program = g.compile({ outputs: 'y' });
  expect([program.run({ ids: [1] }).y.toArray(), opsOf(program)]).toEqual([[[1.5]], ['gather']]);
});

test('constant ids fold to the picked rows alone', async () => {
  const [stored, widen, wide] = forms['int8 codes']();
  const g = graphOf({}, { ids: [ids, 'int32'], codes: [stored.codes], scales: [stored.scales] });
  g.op(...widen);
  g.op('gather', ['wide', 'ids'], 'y');
  const program = await withRoomFor(ROOM, () => g.compile({ outputs: 'y' }));
  expect([toPlain(program.run().y), opsOf(program)]).toEqual([toPlain(gather(wide, ids)), []]);
});

describe('under compile', () => {
  test.each([
    ['dequantize', () => quantize(floats()), dequantize],
    ['cast', () => cast(floats(), 'float16'), (table) => cast(table, 'float32')],
  ])('a gather after %s reads the narrow table', async (_, store, widen) => {
    const table = store();
    const expected = toPlain(gather(widen(table), ids));
    const passed = compile((t, i) => gather(widen(t), i));
    const closedOver = compile((i) => gather(widen(table), i));
    await withRoomFor(ROOM, () => {
      expect(toPlain(passed(table, ids))).toEqual(expected);
      expect(toPlain(closedOver(ids))).toEqual(expected);
      expectError(() => passed(table, [[0, 1, ROWS]]), 'index', `gather: indices[0, 2] is ${ROWS}`);
    });
  });

  test('a bad index into a quantised table is named as an eager gather names it', () => {
    const table = quantize(floats());
    for (const lookUp of [gather, compile((t, i) => sum(gather(t, i)))]) {
      expectError(() => lookUp(table, [ROWS]), 'index', `gather: indices[0] is ${ROWS}`);
    }
  });

  test('a sum of the rows is an embeddingBag on the codes', () => {
    const table = quantize(floats());
    const pool = compile((t, i) => sum(gather(dequantize(t), i), { axes: 1 }));
    const before = memory().bytes;
    scope(() => {
      const expected = strew.embeddingBag(table, tensor(ids, { dtype: 'int32' }));
      expect(toPlain(pool(table, ids))).toEqual(toPlain(expected));
    });
    expect([opsOf(pool), memory().bytes]).toEqual([['embeddingBag'], before]);
  });
});
