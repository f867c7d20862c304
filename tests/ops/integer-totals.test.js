import * as strew from 'strew';
import { INTEGERS, limitsOf } from '../reference/dtypes.js';
import { wasmDevice } from '../support/device.js';
import { expectError, expectTensor } from '../support/expect.js';
import { TOTAL_CALLS } from '../support/total-calls.js';
import { checkTotals } from '../support/total-properties.js';

const { add, cast, compile, cumsum, embeddingBag, gather, gatherDot, gatherReduce, greater } =
  strew;
const { histogram, matmul, mean, mul, reshape, scatter, segmentReduce, sum, tensor } = strew;

beforeAll(() => strew.init());

const int32 = (data) => tensor(data, { dtype: 'int32' });
const WIDE = INTEGERS.slice(0, 4);

describe.each(Object.keys(TOTAL_CALLS))('%s agrees with bigints', (op) => {
  test('on a few terms', async () => {
    const dtypes = [...WIDE, ...INTEGERS, 'bool'];
    const counts = [1, 2, 3, 4, 7, 18, 41];
    const tally = await checkTotals(strew, wasmDevice, op, { runs: 400, dtypes, counts });
    expect(tally.fitted).toBeGreaterThan(100);
    expect(tally.overflowed).toBeGreaterThan(10);
  });

  test('on many', async () => {
    const settings = { runs: 16, dtypes: WIDE, counts: [1100, 4500] };
    expect((await checkTotals(strew, wasmDevice, op, settings)).fitted).toBeGreaterThan(0);
  });
});

test('bools and narrow integers add up in int32', () => {
  const mask = [true, true, true];
  expectTensor(segmentReduce(mask, [0, 0, 0], 1), [3], 'int32');
  expectTensor(histogram([0, 0, 0], { bins: 1, range: [0, 1], weights: mask }), [3], 'int32');
  expectTensor(matmul(mask, mask), 3, 'int32');
  expectTensor(segmentReduce(mask, [0, 0, 0], 1, { reduce: 'max' }), [true], 'bool');
  const bytes = Uint8Array.of(200, 100);
  expectTensor(sum(bytes), 300, 'int32');
  expectTensor(cumsum(bytes), [200, 300], 'int32');
  expectTensor(embeddingBag(bytes, [[0, 1]], { reduce: 'prod' }), [20000], 'int32');
  const rows = tensor(new Int8Array(4).fill(100), { shape: [1, 4] });
  expectTensor(gatherDot(rows, [0], rows, [0]), [40000], 'int32');
});

test('a total that does not fit is an error, and wraps once a dtype is named', () => {
  const big = int32([2e9, 2e9]);
  expectError(() => sum(big), 'dtype', 'sum: a total does not fit int32', 'option dtype');
  expectTensor(sum(big, { dtype: 'int32' }), -294967296, 'int32');
  expectTensor(sum(big, { dtype: 'int64' }), 4000000000n, 'int64');
  expectTensor(sum(Uint8Array.of(200, 100), { dtype: 'uint8' }), 44, 'uint8');
  expectTensor(sum(int32([2e9, 2e9, -2e9])), 2e9);
  expectError(() => cumsum(Int32Array.of(2e9, 2e9, -2e9)), 'dtype', 'cumsum: a total does not fit');
  expectTensor(cumsum(big, { exclusive: true }), [0, 2e9]);
  expectError(() => sum(new Int16Array(70_000).fill(32767)), 'dtype', 'does not fit int32');
  const grid = { bins: 1, range: [0, 1], weights: big };
  expectTensor(histogram([0.25, 0.5], { ...grid, dtype: 'int64' }), [4000000000n]);
});

test('a sum over several separate axes is checked as a whole', () => {
  const x = int32([[[2e9, 2e9]], [[-2e9, 5]]].map(([row]) => [row, row]));
  expectTensor(sum(x, { axes: [0, 2] }), [2e9 + 5, 2e9 + 5]);
  expectError(() => sum(x), 'dtype', 'does not fit int32');
});

test('a fill is no part of a total', () => {
  const rows = int32([[2e9, -2e9, 3]]);
  const skipping = { bounds: 'skip', fill: -7 };
  expectTensor(gatherDot(rows, [0, -1], int32([[2e9, 2e9, 2]]), [0], skipping), [6, -7]);
});

test('a table that has changed is measured again', () => {
  const table = strew.zeros([1024, 2], { dtype: 'int32' });
  const square = () => strew.scope(() => matmul(reshape(table, [-1]), reshape(table, [-1])).item());
  expect(square()).toBe(0);
  strew.scatterInPlace(table, [5], 70_000);
  expectError(square, 'dtype', 'matmul: a total does not fit');
  table.set(new Int32Array(2048));
  expect(square()).toBe(0);
  table.set(new Int32Array(2048).fill(70_000));
  expectError(square, 'dtype', 'matmul: a total does not fit');
});

test('element-wise arithmetic and scatters wrap', () => {
  const big = int32([2e9]);
  expectTensor(add(big, big), [-294967296], 'int32');
  expectTensor(scatter(big, [0], big, { reduce: 'sum' }), [-294967296], 'int32');
  expectTensor(strew.scatterNd([[0], [0]], Uint8Array.of(200, 100), [1]), [44], 'uint8');
});

test('a mean of integers is float32, or float64 from 64 bits, and rounds no term', () => {
  const near = int32([2 ** 31 - 1, 2 - 2 ** 31]);
  const reduce = 'mean';
  expectTensor(mean(near), 0.5, 'float32');
  expectTensor(compile((x) => mean(add(x, 0)))(near), 0.5, 'float32');
  expectTensor(segmentReduce(near, [0, 0], 2, { reduce, fill: 0.25 }), [0.5, 0.25], 'float32');
  expectTensor(gatherReduce(near, [0, 1], [0, 0], 1, { reduce }), [0.5], 'float32');
  expectTensor(embeddingBag(near, [[0, 1]], { reduce }), [0.5], 'float32');
  expectTensor(histogram([0, 0], { bins: 1, range: [0, 1], weights: near, reduce }), [0.5]);
  expectTensor(mean([true, false, true, true]), 0.75, 'float32');
  expectTensor(mean([2n ** 40n, 2n ** 40n + 1n]), 2 ** 40 + 0.5, 'float64');
});

describe('a compiled function gives the result or the error of eager calls', () => {
  const rows = (x) => gather(x, [0, 1, 0, 1]);
  const bags = (x) => gather(x, [[0, 1, 0, 1]]);
  const to = [1, 1, 0, 1];
  const JOBS = {
    'a sum in a region': (x, o) => add(sum(add(x, 0), o), 1),
    'sums of rows': (x, o) => add(sum(mul(x, 1), { ...o, axes: 1 }), 1),
    'a count': (x, o) => sum(greater(x, 0), o),
    'counts by group': (x, o) => segmentReduce(greater(x, 0), [0, 0], 1, o),
    bags: (x, o) => sum(bags(x), { ...o, axes: 1 }),
    'weighted bags': (x, o) => sum(mul(bags(x), 3), { ...o, axes: 1 }),
    'masked bags': (x, o) =>
      sum(mul(bags(x), [[true], [true], [false], [true]]), { ...o, axes: 1 }),
    'the greatest of weighted rows': (x) => strew.max(mul(bags(x), 3), { axes: 1 }),
    'bags by a product': (x, o) =>
      matmul(reshape(x, [1, 1, 8]), gather(x, [[0, 1, 0, 1, 0, 1, 0, 1]]), o),
    dots: (x, o) => sum(mul(rows(x), gather(x, [1, 1, 0, 0])), { ...o, axes: 1 }),
    edges: (x, o) => segmentReduce(rows(x), to, 2, o),
    'products of edges': (x, o) => segmentReduce(rows(x), to, 2, { ...o, reduce: 'prod' }),
    'weighted edges': (x, o) => segmentReduce(mul(rows(x), 3), to, 2, o),
    'edges of a scatter': (x) => strew.gatherGrad(rows(x), to, [2, 4]),
    'edges into a table': (x) => scatter(x, to, mul(rows(x), 3), { reduce: 'sum' }),
    'segments in a region': (x, o) => segmentReduce(add(x, 0), [0, 0], 1, o),
    'segments that are added': (x, o) => add(segmentReduce(x, [0, 0], 4, o), rows(x)),
    'an overflow before a bad index': (x, o) => [
      gather(x, cast(add(segmentReduce(rows(x), to, 2, o), 0), 'int32'), { bounds: 'skip' }),
      gather(x, [2]),
    ],
  };

  function outcomeOf(job, x) {
    try {
      return [job(x)].flat().map((t) => [t.dtype, t.toArray()]);
    } catch ({ code, message }) {
      return { code, message: message.slice(message.lastIndexOf(': ')) };
    }
  }

  test.each(Object.keys(JOBS))('%s', (name) => {
    const tables = [
      ['int32', 7],
      ['int32', 6e8],
      ['int32', 2e9],
      ['uint32', 3e9],
      ['int8', 100],
      ['int64', 2n ** 62n],
    ];
    for (const [dtype, value] of tables) {
      for (const options of [{}, { dtype }]) {
        const job = (x) => JOBS[name](x, options);
        strew.scope(() => {
          const x = strew.full([2, 4], value, { dtype });
          expect([dtype, value, outcomeOf(compile(job), x)]).toEqual([
            dtype,
            value,
            outcomeOf(job, x),
          ]);
        });
      }
    }
  });

  test.each(WIDE)('a region adds up %s exactly over many blocks', (dtype) => {
    const [least, greatest] = limitsOf(dtype);
    const [rows, width] = [3000, 3];
    const terms = new Array(rows * width).fill(0n);
    // In the last column, the second term overflows, and a later block makes up for it.
    const large = least < 0n ? greatest : 0n;
    for (const [row, term] of [
      [0, greatest],
      [1, large],
      [rows - 1, -large],
    ])
      terms[row * width + 2] = term;
    for (const extra of [0n, 1n]) {
      const x = tensor(terms.with(1500 * width + 2, extra), { dtype, shape: [rows, width] });
      for (const [input, axes] of [
        [x, 0],
        [x, undefined],
        [strew.transpose(x), 1],
      ]) {
        const job = (t) => sum(mul(t, 1), { axes });
        const expected = outcomeOf(job, input);
        expect(expected.code).toBe(extra ? 'dtype' : undefined);
        expect(outcomeOf(compile(job), input)).toEqual(expected);
      }
    }
  });

  test('integer totals still fuse', () => {
    const opsOf = (job) => {
      const compiled = compile(job);
      compiled(
        int32([
          [1, 2, 3, 4],
          [5, 6, 7, 8],
        ]),
      );
      return compiled.explain().map(({ op }) => op);
    };
    expect(opsOf(JOBS['sums of rows'])).toEqual(['fused']);
    expect(opsOf(JOBS['a count'])).toEqual(['fused']);
    expect(opsOf(JOBS['counts by group'])).toEqual(['fused']);
    expect(opsOf(JOBS.bags)).toEqual(['embeddingBag']);
    expect(opsOf((x) => JOBS.dots(x, { dtype: 'int32' }))).toEqual(['gatherDot']);
  });
});
