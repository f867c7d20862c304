import * as strew from 'strew';
import { bincount, full, histogram, scope, tensor, zeros } from 'strew';
import { withRoomFor } from '../graph/support.js';
import { reference } from '../reference/index.js';
import { assertIdentical } from '../support/compare.js';
import { seededRandom } from '../support/draw.js';
import { expectError, expectTensor, toPlain } from '../support/expect.js';

beforeAll(() => strew.init());

const { abs, floor, fround } = Math;

/** A float of this array type, `steps` places from the nearest to `value`. */
function beside(Type, value, steps) {
  const floats = Type.of(value);
  if (floats[0] === 0) return steps * 2 ** -149;
  if (Type === Float32Array) new Int32Array(floats.buffer)[0] += steps;
  else new BigInt64Array(floats.buffer)[0] += BigInt(steps);
  return floats[0];
}

describe.each([
  ['float32', Float32Array],
  ['float64', Float64Array],
])('%s points beside an edge', (_, Type) => {
  test.each([
    [1, -0.3, 0.9],
    [10, 0, 1],
    [256, 0, 256],
    [48, -60, 180],
    [999_999, -999_999, 1_999_998],
    [5, 2 ** 24 - 15, 2 ** 24],
    [5, 2 ** 24 - 12, 2 ** 24 + 3],
    [512, -1.1, 1.2],
    [1000, 47.5, 47.7],
    [4096, -122.5, -122.2],
    [30_000, -1e-3, 7],
    [300_000, 0, 1],
    [7, 1e-30, 3e-30],
    [9, -3e38, 3e38],
    [100, 1.7e12, 1.7e12 + 1000],
  ])('fall as in NumPy, with %d bins from %d to %d', (bins, low, high) => {
    const random = seededRandom(bins);
    const step = (high - low) / bins;
    const nearEdge = (edge) => beside(Type, edge * step + low, floor((random() - 0.5) ** 3 * 200));
    // Among points that are clear of the edges, and then all together.
    const coordinate = (_, i) =>
      i < 12_000 && i % 50 > 0
        ? low + (random() * 1.2 - 0.1) * (high - low)
        : nearEdge([0, bins][i % 7] ?? floor(random() * bins));
    const data = new Type(15_002).map(coordinate);
    for (const shape of bins > 1000 ? [[15_002]] : [[15_002], [7501, 2]]) {
      scope(() => {
        const points = tensor(data, { shape });
        const options = { bins, range: [low, high] };
        assertIdentical(
          'counts',
          toPlain(histogram(points, options)),
          reference.histogram(toPlain(points), options),
        );
      });
    }
  });
});

test('plain numbers keep their digits, eagerly and compiled', () => {
  const count = (points) => histogram(points, { bins: 10, range: [0, 1] });
  // NumPy's edges here are 0.30000000000000004 and 0.7000000000000001.
  for (const fn of [count, strew.compile(count)]) {
    expectTensor(fn([0.3, 0.7, 1]), [0, 0, 1, 0, 0, 0, 1, 0, 0, 1], 'int32');
  }
  expectTensor(histogram([0.1], { bins: 1, range: [0, 0.1] }), [1]);
});

test('20 million points in one bin lose nothing, and need no room', async () => {
  const count = 20_000_001;
  const points = zeros([count]);
  const ids = zeros([count], { dtype: 'uint8' });
  const weights = full([count], 47.6);
  const grid = { bins: 1, range: [-1, 1] };
  await withRoomFor(100_000, () => {
    expectTensor(histogram(points, grid), [count]);
    expectTensor(bincount(ids, 1), [count]);
    const total = histogram(points, { ...grid, weights }).item();
    expect(abs(total / (count * fround(47.6)) - 1)).toBeLessThan(1e-7);
    expectTensor(histogram(points, { ...grid, weights, reduce: 'mean' }), [fround(47.6)]);
  });
  for (const t of [points, ids, weights]) t.dispose();
});

test('float64 weights are compensated, unless their total is not finite', () => {
  const mean = (weights) =>
    histogram(zeros([weights.length]), { bins: 1, range: [0, 1], weights, reduce: 'mean' }).item();
  expect(abs(mean(new Float64Array(1e6).fill(0.1)) - 0.1)).toBeLessThanOrEqual(2 ** -56);
  expect(mean(Float64Array.of(1, Infinity, 1))).toBe(Infinity);
});

test('bad input is named', () => {
  const using =
    (options, points = [[0, 0]]) =>
    () =>
      histogram(points, { bins: 2, range: [0, 1], ...options });
  for (const range of [
    [1, 1],
    [1, 0],
    [0, Infinity],
    [NaN, 1],
    [-1e308, 1e308],
  ]) {
    expectError(
      using({ range: [[0, 1], range] }),
      'argument',
      'the range of axis 1 must be finite',
    );
  }
  expectError(using({ bins: 100, range: [1e16, 1e16 + 2] }), 'argument', 'too narrow for 100 bins');
  expectError(using({ range: [0, 1, 2] }), 'argument', 'range is an array, but must be a pair');
  expectError(
    using({
      range: [
        [0, 1],
        ['0', 1],
      ],
    }),
    'argument',
    'range[1]',
  );
  expectError(using({ range: undefined }), 'argument', 'range is undefined');
  expectError(using({ range: [[0, 1]] }), 'shape', 'for each axis');
  expectError(using({ bins: [2] }), 'shape', 'for each axis');
  expectError(using({ bins: [2, 0] }), 'argument', 'axis 1 has 0 bins');
  expectError(using({ bins: 1.5 }), 'argument', 'bins');
  expectError(using({ bins: 2 ** 16 }), 'memory', /^histogram/);
  expectError(using({}, [[1, 2, 3, 4, 5]]), 'shape', 'points has shape [1, 5]');
  expectError(using({}, 1), 'shape', 'points has shape []');
  expectError(using({ weights: [1, 2] }), 'shape', 'weights has shape [2]');
  expectError(using({ reduce: 'mean' }), 'argument', 'without weights');
  expectError(using({ reduce: 'mean', weights: [1], dtype: 'int32' }), 'dtype', 'float');
  expectError(using({ fill: NaN }), 'dtype', 'fill');
  expectError(() => histogram([1]), 'argument', 'bins is undefined');
  expectError(() => bincount([0, 3], 3), 'index', 'bincount: ids[1] is 3');
  expectError(() => bincount([0], -1), 'argument', 'count is -1');
  expectError(() => bincount(Float32Array.of(0), 1), 'dtype', 'ids');
});
