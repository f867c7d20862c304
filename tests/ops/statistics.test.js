// What the random calls of tests/support/statistic-calls.js seldom reach: long and hot segments,
// values far from the origin, and the messages for bad input.
import * as strew from 'strew';
import {
  bincount,
  compile,
  Graph,
  grad,
  histogram,
  scope,
  segmentQuantile,
  segmentReduce,
  segmentVariance,
  sum,
  tensor,
} from 'strew';
import { cast } from '../reference/dtypes.js';
import { reference } from '../reference/index.js';
import { range } from '../reference/plain.js';
import { assertClose, assertIdentical } from '../support/compare.js';
import { toTensor } from '../support/device.js';
import { seededRandom } from '../support/draw.js';
import { expectError, expectTensor, toPlain } from '../support/expect.js';

beforeAll(() => strew.init());

const ROWS = 70_001;
const GROUPS = 40;

function column(dtype, valueAt, seed = 1) {
  const random = seededRandom(seed);
  const data = range(ROWS).map((row) => valueAt(random(), row));
  return cast({ dtype: 'float64', shape: [ROWS], data }, dtype);
}

/** Nine rows in ten are in group 3, and the odd groups from 11 on are empty. */
const hotIds = column('int32', (draw) => (draw < 0.9 ? 3 : 2 * Math.floor(200 * (draw - 0.9))), 2);
const mask = column('bool', (draw) => Number(draw < 0.8), 3);

const COLUMNS = [
  ['float32 around 0', column('float32', (draw) => draw - 0.5)],
  ['float32 near 1e7', column('float32', (draw) => 1e7 + 3 * draw)],
  ['float32 that differs in one row', column('float32', (_, row) => (row === 5 ? 1001 : 1000.1))],
  ['float32 of every size', column('float32', (draw, row) => (-1) ** row * 2 ** (100 * draw - 60))],
  ['float32 with a NaN', column('float32', (draw, row) => (row === 7 ? NaN : draw))],
  ['float64 near 1e12', column('float64', (draw) => 1e12 + draw)],
  ['float64 near 1e160', column('float64', (draw) => 1e160 + 1e150 * draw)],
  ['int16 with many ties', column('int16', (draw) => Math.floor(5 * draw) - 2)],
  ['int32 near 2e9', column('int32', (draw) => 2e9 + Math.floor(10 * draw))],
  ['int64 times', column('int64', (draw) => 1.7e12 + Math.floor(1e4 * draw))],
];

describe.each(COLUMNS)('with one hot group, %s', (_, values) => {
  const run = (op, ...rest) =>
    scope(() => {
      const [x, ids, kept] = [values, hotIds, mask].map((plain) => toTensor(strew, plain));
      return toPlain(strew[op](x, ids, GROUPS, ...rest, { mask: kept }));
    });

  test('the variance is accurate', () => {
    const expected = reference.segmentVariance(values, hotIds, GROUPS, { mask });
    const { dtype, data } = run('segmentVariance');
    expect([dtype, data.map(Number.isNaN)]).toEqual([
      expected.dtype,
      expected.data.map(Number.isNaN),
    ]);
    const errors = data.map((x, at) => Math.abs(x / expected.data[at] - 1) || 0);
    expect(Math.max(...errors)).toBeLessThan(dtype === 'float64' ? 1e-11 : 2e-7);
  });

  test('the quantiles are right', () => {
    const q = [0.9, 0, 0.5, 0.5, 1, 0.001, ...range(20).map((at) => at / 20)];
    const expected = reference.segmentQuantile(values, hotIds, GROUPS, q, { mask });
    assertClose('quantiles', run('segmentQuantile', q), expected);
  });
});

test.each([
  ['int64', 1_700_000_000_123_456_789n],
  ['int64', -(2n ** 63n)],
  ['uint64', 2n ** 64n - 10n],
  ['int64', 2n ** 60n - 4n],
  ['float64', 2n ** 53n - 12_345n],
])('the variance of %s does not change with an offset of %s', (dtype, offset) => {
  scope(() => {
    const steps = BigInt64Array.from({ length: 3 * ROWS }, (_, at) => BigInt(at ** 2 % 7));
    const ids = new Int32Array(ROWS).fill(1, 5);
    const variances = (start) => {
      const x = tensor(steps, { shape: [ROWS, 3] }).cast(dtype);
      return segmentVariance(x.add(tensor(start, { dtype })), ids, 2).data();
    };
    const expected = variances(0n);
    for (const [at, variance] of variances(offset).entries())
      expect(variance).toBeCloseTo(expected[at], 9);
  });
});

describe('a quantile', () => {
  test('rounds as np.quantile does, and reads q in float64', () => {
    scope(() => {
      const x = Float64Array.of(1, 2, 10, 7);
      expectTensor(segmentQuantile(x, [0, 0, 0, 0], 2, [0.1, 0.9]), [
        [1 + 1 * (3 * 0.1), 10 - 3 * (1 - (3 * 0.9 - 2))],
        [NaN, NaN],
      ]);
    });
  });

  test('beside an infinity is that infinity, unless it lies on the finite value', () => {
    scope(() => {
      const quantiles = segmentQuantile([-Infinity, 1, Infinity], [0, 0, 0], 1, [0.25, 0.5, 1]);
      expectTensor(quantiles, [[-Infinity, 1, Infinity]]);
    });
  });

  test('has a gradient for q', () => {
    scope(() => {
      const [dq] = grad((q) => sum(segmentQuantile([1, 9, 3, 5], [0, 0, 0, 1], 3, q)))([
        0.25, 0.75,
      ]);
      expectTensor(dq, [4, 12]);
    });
  });
});

describe('gradients', () => {
  test('of a variance are right far from the origin', () => {
    scope(() => {
      const [dx] = grad((x) => sum(segmentVariance(x, [0, 0, 0], 1)))([1e7, 1e7 + 1, 1e7 + 1]);
      const expected = { dtype: 'float32', shape: [3], data: [-2 / 3, 1 / 3, 1 / 3] };
      assertClose('gradient', toPlain(dx), expected);
    });
  });

  test.each([
    ['a mean', (...args) => segmentReduce(...args.with(3, { ...args[3], reduce: 'mean' })), 0.5],
    ['a maximum', (...args) => segmentReduce(...args.with(3, { ...args[3], reduce: 'max' })), 1],
    ['a variance', segmentVariance, 2],
    ['a median', (...args) => segmentQuantile(...args.toSpliced(3, 0, 0.5)), 0.5],
  ])('of %s are 0 for a NaN that is left out', (_, op, slope) => {
    scope(() => {
      const loss = (x) => sum(op(x, [0, 99, 0], 1, { mask: [true, false, true] }));
      expect(grad(loss)([1, NaN, 3])[0].toArray().slice(1)).toEqual([0, slope]);
    });
  });
});

describe('under compile', () => {
  const summary = (x, ids, kept) => [
    bincount(ids, GROUPS, { mask: kept }),
    segmentReduce(x, ids, GROUPS, { reduce: 'mean', mask: kept }),
    segmentVariance(x, ids, GROUPS, { mask: kept }),
  ];
  const stepsOf = (compiled) => compiled.explain().map(({ op }) => op);

  test.each(COLUMNS)('count, mean and variance of %s share a pass, and keep their bits', (_, x) => {
    const compiled = compile(summary);
    scope(() => {
      const args = [x, hotIds, mask].map((plain) => toTensor(strew, plain));
      const eager = summary(...args);
      for (const [at, y] of compiled(...args).entries())
        assertIdentical(`result ${at}`, toPlain(y), toPlain(eager[at]));
      expect(stepsOf(compiled)).toEqual(['segmentMoments']);
    });
    compiled.dispose();
  });

  test('a count or a mean of other rows is kept apart', () => {
    const fn = (x, ids, kept) => [
      bincount(ids, 2),
      segmentReduce(x, ids, 2, { reduce: 'mean', mask: kept, fill: 9 }),
      bincount(ids, 2, { mask: kept }),
      segmentVariance(x.mul(2), ids, 2, { mask: kept }),
      segmentReduce(x, ids, 2, { reduce: 'mean', mask: kept }),
    ];
    const compiled = compile(fn);
    scope(() => {
      const args = [[1, 2, 4], Int32Array.of(0, 1, 0), [true, false, true]].map((x) => tensor(x));
      expect(compiled(...args).map(toPlain)).toEqual(fn(...args).map(toPlain));
    });
    compiled.dispose();
  });

  test.each(['int8', 'int32', 'int64'])('a mask fuses with the scatters of %s ids', (dtype) => {
    const fn = (x, ids) => {
      const kept = x.greater(0);
      return [
        bincount(ids, GROUPS, { mask: kept }),
        segmentReduce(x.mul(x), ids, GROUPS, { mask: kept }),
        segmentReduce(x, ids, GROUPS, { mask: kept, reduce: 'min', fill: -1 }),
      ];
    };
    const compiled = compile(fn);
    scope(() => {
      const x = toTensor(strew, COLUMNS[0][1]);
      const ids = strew.where(x.greater(0), toTensor(strew, hotIds), -7).cast(dtype);
      const eager = fn(x, ids).map(toPlain);
      // Enough calls for the region to be compiled to wasm.
      for (let call = 0; call < 40; call++) expect(compiled(x, ids).map(toPlain)).toEqual(eager);
      expect(stepsOf(compiled)).toEqual(['fused']);
      const negated = x.neg();
      expectError(() => compiled(negated, ids), 'index', /^bincount: ids\[\d+\] is -7/);
    });
    compiled.dispose();
  });

  test('a bad id is reported by the first op that has it', () => {
    const compiled = compile((x, ids) => summary(x, ids).reverse());
    const first = compile((x, ids) => [segmentVariance(x, ids, 2), bincount(ids, 2)]);
    expectError(() => compiled([1, 2], Int32Array.of(0, 77)), 'index', /^bincount: ids\[1\] is 77/);
    expectError(() => first([1, 2], Int32Array.of(0, 77)), 'index', /^segmentVariance: ids\[1\]/);
    compiled.dispose();
    first.dispose();
  });
});

describe('a histogram', () => {
  const points = column('float32', (draw) => 10 * draw - 1);

  test.each([0, 0.02, 0.4, 0.9, 1])('counts the share %d of points that a mask keeps', (share) => {
    // The first rows are all left out and the last all kept, as in a column that is sorted.
    const kept = column('bool', (draw, row) => Number(row > 6e4 || (row > 3e3 && draw < share)), 4);
    for (const grid of [{ bins: 7, range: [0, 8] }, { edges: [0, 0.1, 0.1, 2, 7.5] }]) {
      const counts = scope(() =>
        toPlain(histogram(toTensor(strew, points), { ...grid, mask: toTensor(strew, kept) })),
      );
      assertIdentical('counts', counts, reference.histogram(points, { ...grid, mask: kept }));
    }
  });

  test('takes edges as lists, typed arrays and tensors, unrounded', () => {
    scope(() => {
      const pairs = Float64Array.of(0.1, 20240102, 0.3, 20240103);
      const at = tensor(pairs, { shape: [2, 2] });
      const dates = [20240101, 20240103, 20240104];
      for (const edges of [
        [[0.1, 0.3, 0.3], dates],
        [tensor([0.1, 0.3, 0.3], { dtype: 'float64' }), BigInt64Array.from(dates, BigInt)],
        tensor([[0.1, 0.3, 0.3], dates]),
      ]) {
        expectTensor(histogram(at, { edges }), [
          [1, 0],
          [0, 1],
        ]);
      }
    });
  });

  test('in a graph takes its edges and its mask from nodes', () => {
    scope(() => {
      const graph = new Graph();
      graph.input('points', { shape: [null, 2] });
      graph.input('edges', { shape: [null] });
      graph.constant('mask', [true, true, false]);
      graph.op('histogram', ['points'], 'counts', { edges: 'edges', bins: [2, 1], mask: 'mask' });
      const feeds = {
        points: tensor([0, 0, 2, 1, 2, 1], { shape: [3, 2] }),
        edges: [0, 1, 3, 0, 1],
      };
      expectTensor(graph.compile({ outputs: ['counts'] }).run(feeds).counts, [[1], [1]]);
    });
  });
});

test.each([
  [() => segmentQuantile([1], [0], 1, 50), 'argument', 'q must be from 0 to 1'],
  [() => segmentQuantile([1], [0], 1, [0.5, NaN]), 'argument', 'q[1] must be from 0 to 1'],
  [() => segmentQuantile([1], [0], 1, [[0.5]]), 'shape', 'q has shape [1, 1]'],
  [() => segmentVariance([1], [0], 1, { correction: NaN }), 'argument', 'correction'],
  [() => segmentVariance(1, [0, 0], 1), 'shape', 'a single value'],
  [() => segmentVariance([1, 2], [0, 0], 1, { mask: [true] }), 'shape', 'mask has shape [1]'],
  [() => segmentReduce([[1, 2]], [0], 1, { mask: [[true, true]] }), 'shape', 'mask has shape'],
  [() => bincount([0, 0], 1, { mask: true }), 'shape', 'mask has shape []'],
  [() => bincount([5, 6], 2, { mask: [false, true] }), 'index', 'bincount: ids[1] is 6'],
  [() => bincount([0], 0, { mask: [true], bounds: 'clamp' }), 'index', 'ids[0] is 0'],
  [() => histogram([1], { edges: [0, 1], mask: [true, true] }), 'shape', 'mask has shape [2]'],
  [() => histogram([1], { edges: [0, 2, 1] }), 'argument', 'must ascend'],
  [
    () =>
      histogram([[1, 1]], {
        edges: [
          [0, 1],
          [0, NaN],
        ],
      }),
    'argument',
    'axis 1 must ascend',
  ],
  [() => histogram([1], { edges: [0] }), 'argument', 'at least 2 edges'],
  [() => histogram([[1, 1]], { edges: [[0, 1]] }), 'shape', 'edges for each axis'],
  [() => histogram([1], { edges: 3 }), 'shape', 'edges has shape []'],
  [() => histogram([1], { edges: [0, 1], bins: 1 }), 'argument', 'either bins and range, or edges'],
  [() => histogram([1], { bins: 1 }), 'argument', 'either bins and range, or edges'],
])('%s is refused', (call, code, message) => expectError(call, code, message));
