// The ways in which models pool masked rows, and the broadcasts that they spell out to do it.
import * as strew from 'strew';
import { expectError } from '../support/expect.js';
import { graphOf, opsOf, withRoomFor } from './support.js';

const { add, broadcastTo, cast, compile, div, gather, less, matmul, max, mean, mul } = strew;
const { neg, randomInt, reshape, scope, sub, sum, where, zeros } = strew;

beforeAll(() => strew.init());

/** Small whole numbers, whose sums are exact in any order. */
const numbers = (shape, seed, dtype = 'float32') => cast(randomInt(shape, 4, { seed }), dtype);
const described = (t) => [t.dtype, t.shape, t.toArray()];

/** Expects the compiled function to give what `fn` gives, and returns its ops. */
function compiledOps(fn, ...args) {
  return scope(() => {
    const compiled = compile(fn);
    expect([compiled(...args)].flat().map(described)).toEqual([fn(...args)].flat().map(described));
    return opsOf(compiled);
  });
}

describe('a masked mean', () => {
  const [BAGS, LENGTH, WIDTH] = [50, 100, 32];
  const FORMS = {
    'with an expanded mask': (table, ids, mask) => {
      const column = reshape(mask, [BAGS, LENGTH, 1]);
      const spread = cast(broadcastTo(column, [BAGS, LENGTH, WIDTH]), 'float32');
      return div(sum(mul(gather(table, ids), spread), { axes: 1 }), sum(spread, { axes: 1 }));
    },
    'as a product of matrices': (table, ids, mask) => {
      const rows = reshape(cast(mask, 'float32'), [BAGS, 1, LENGTH]);
      return div(matmul(rows, gather(table, ids)), sum(rows, { axes: 2, keepDims: true }));
    },
  };

  test.each(Object.entries(FORMS))('%s is one embeddingBag', async (_, fn) => {
    const [table, ids] = [numbers([9, WIDTH], 1), randomInt([BAGS, LENGTH], 9, { seed: 2 })];
    const mask = numbers([BAGS, LENGTH], 3, 'int64');
    expect(compiledOps(fn, table, ids, mask)).toContain('embeddingBag');
    await withRoomFor(BAGS * LENGTH * WIDTH, () => scope(() => void compile(fn)(table, ids, mask)));
    expectError(() => scope(() => compile(fn)(table, add(ids, 1), mask)), 'index', 'gather: ');
  });
});

describe('a product with gathered rows', () => {
  const product = (options) => (weights, table, ids) =>
    matmul(weights, gather(table, ids, options));

  test.each([
    [[5], [4, 3], [5], true],
    [[5], [4], [5], true],
    [[2, 3, 1, 5], [4, 6], [2, 3, 5], true],
    [[2, 2, 5], [4, 3], [2, 5], false],
    [[2, 1, 5], [4, 3], [5], false],
    [[1, 5], [4, 3], [2, 5], false],
    [[2, 1, 1, 5], [4, 3], [1, 2, 5], false],
    [[2, 1, 3], [4, 3, 3], [2], false],
    [[2, 1, 0], [4, 3], [2, 0], false],
    [[2, 1, 5], [4, 0], [2, 5], false],
  ])('%j by %j at %j', (weights, table, ids, fuses) => {
    for (const dtype of ['float32', 'float16', 'int8', 'bool']) {
      const args = [numbers(weights, 1, dtype), numbers(table, 2, dtype), numbers(ids, 3, 'int32')];
      expect(compiledOps(product(), ...args).includes('embeddingBag')).toBe(fuses);
    }
  });

  test('keeps the NaN of an infinite weight on a skipped row', () => {
    const ops = compiledOps(product({ bounds: 'skip' }), [Infinity, 1], [[1, 2]], [7, 0]);
    expect(ops).not.toContain('embeddingBag');
  });
});

describe('a delayed broadcast', () => {
  const SHAPE = [3, 4, 5];
  const SOURCES = [[], [5], [4, 1], [3, 4, 1], [3, 1, 5], [1, 4, 1], [3, 1, 1]];
  const USES = [
    (x) => neg(cast(x, 'int32')),
    (x, y) => [sub(x, y), x],
    (x, y) => where(less(x, y), mul(x, x), 7),
    (x) => add(x, zeros([2, 1, 1, 1])),
    (x) => add(reshape(x, [5, 4, 3]), [1, 2, 3]),
    ...[0, 1, 2, [0, 1], [0, 2], [], undefined].map((axes) => (x) => [
      sum(x, { axes }),
      max(neg(x), { axes, keepDims: true }),
      mean(x, { axes, dtype: 'float64' }),
    ]),
  ];

  test.each(SOURCES.map((source) => [source]))('of %j changes no result', (source) => {
    for (const [at, use] of USES.entries()) {
      const fn = (x, y) => use(broadcastTo(x, SHAPE), broadcastTo(y, SHAPE));
      compiledOps(fn, numbers(source, 1), numbers(SOURCES[at % SOURCES.length], 2));
    }
  });

  test('leaves each op in one step of explain, under its own names', () => {
    const g = graphOf({ x: [[2, 1]], y: [[2, 1]] });
    for (const name of ['x', 'y']) {
      g.op('broadcastTo', name, `wide ${name}`, { shape: [2, 2] });
      g.op('neg', `wide ${name}`, `less ${name}`);
    }
    g.op('concat', ['less x', 'less y'], 'both', { axis: 1 });
    g.op('matmul', ['less x', 'less x'], 'square');
    const program = g.compile({ outputs: ['both', 'square'] });
    const { both } = program.run({ x: [[1], [2]], y: [[3], [4]] });
    expect([...both.data()]).toEqual([-1, -1, -3, -3, -2, -2, -4, -4]);
    const steps = program.explain();
    const labels = steps.flatMap(({ label }) => label.split('+')).sort();
    expect(labels).toEqual(['both_op_1', 'less x_op_1', 'less y_op_1', 'square_op_1']);
    expect(steps.flatMap(({ outputs }) => outputs)).toContain('less x');
  });

  test('divides by no zero that an empty result would not', () => {
    const fn = (x, y) => div(broadcastTo(x, [0, 2]), broadcastTo(y, [0, 2]), { rounding: 'trunc' });
    compiledOps(fn, Int32Array.of(1, 2), Int32Array.of(0, 0));
    const whole = compile((x, y) => div(x, broadcastTo(y, [3, 2]), { rounding: 'trunc' }));
    expectError(() => scope(() => whole(Int32Array.of(1), Int32Array.of(1, 0))), 'argument', 'div');
  });
});
