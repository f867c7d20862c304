// What the property tests do not draw: float64 extremes, the option `axis`, and bad input.
import * as strew from 'strew';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';

const { compile, expandDims, mod, norm, randomInt, stack, sum } = strew;

beforeAll(() => strew.init());

const checked = (name, body) => test(name, () => expectNoLeak(body));
const SQUARE = [
  [1, 2],
  [3, 4],
];

function expectWithinUlps(result, expected, ulps) {
  const errors = [...result.data()].map((value, at) => Math.abs(value / expected[at] - 1));
  expect(Math.max(...errors)).toBeLessThanOrEqual(ulps * Number.EPSILON);
}

describe('in float64', () => {
  const sizes = Float64Array.from({ length: 1100 }, (_, at) => 1.2345 * (-2) ** (at - 77));

  checked('sin and cos hold for an angle of any size', () => {
    const quarters = [1, 2, 355, 667_000, 1e7].map((count) => (count * Math.PI) / 2);
    // Of all doubles, the last is the nearest to a multiple of π/2.
    const angles = Float64Array.of(...sizes, ...quarters, 6381956970095103 * 2 ** 797);
    expectWithinUlps(strew.sin(angles), angles.map(Math.sin), 3);
    expectWithinUlps(strew.cos(angles), angles.map(Math.cos), 3);
  });

  checked('atan2 holds at any slope', () =>
    expectWithinUlps(
      strew.atan2(sizes, -3),
      sizes.map((y) => Math.atan2(y, -3)),
      4,
    ),
  );

  checked('mod is exact', () => {
    const positive = sizes.map(Math.abs);
    for (const divisor of [0.1, 86_400_000, 1e-300, 5e-324, 1e300])
      expect(mod(positive, divisor).data()).toEqual(positive.map((x) => x % divisor));
  });

  checked('no square of norm overflows or underflows', () => {
    const scales = [5e-324, 1e-200, 1, 1e200, 3e307];
    const rows = scales.map((scale) => Float64Array.of(3 * scale, 4 * scale));
    const lengths = scales.map((scale) => 5 * scale);
    expectWithinUlps(norm(rows), lengths, 2);
  });
});

checked('the gradient of norm holds for subnormals, and its own gradient at 0 is 0', () => {
  const slopes = (x) => strew.grad(norm)(x)[0];
  expectTensor(slopes(Float32Array.of(0, -(2 ** -140))), [0, -1]);
  expectTensor(
    strew
      .grad((x) => slopes(x).sum())([0, 0])[0]
      .abs(),
    [0, 0],
  );
  // The length is past the range of float16.
  expectTensor(slopes(strew.full([4], 40_000, { dtype: 'float16' })), [0.5, 0.5, 0.5, 0.5]);
});

checked('mod of 64-bit integers is exact', () =>
  expectTensor(mod(BigInt64Array.of(2n ** 63n - 1n, -(2n ** 63n)), 10), [7n, 2n], 'int64'),
);

describe('axis', () => {
  test.each(['sum', 'mean', 'max', 'min'])('of %s means axes', (op) =>
    expectNoLeak(() => {
      for (const axis of [0, -1, [0, 1], []]) {
        const expected = strew[op](SQUARE, { axes: axis }).toArray();
        expectTensor(strew[op](SQUARE, { axis }), expected);
        expectTensor(strew[op](SQUARE, { axis, axes: undefined }), expected);
      }
    }),
  );

  checked('serves in a Graph', () => {
    const graph = new strew.Graph();
    graph.input('x', { shape: [null, 2], dtype: 'float32' });
    graph.op('expandDims', ['x'], 'wide', { axis: 1 });
    graph.op('sum', ['wide'], 'sums', { axis: -1 });
    expectTensor(graph.compile({ outputs: ['sums'] }).run({ x: SQUARE }).sums, [[3], [7]]);
  });
});

checked('each element of randomInt is what its own high gives as a number', () => {
  const highs = [1, 5, 1000];
  const drawn = randomInt([50, 3], highs, { seed: 4 });
  for (const [at, high] of highs.entries()) {
    const column = (x) => x.gather(at, { axis: 1 }).toArray();
    expect(column(drawn)).toEqual(column(randomInt([50, 3], high, { seed: 4 })));
  }
});

checked('a formula of angles and lengths on narrow rows is one fused step', () => {
  const polar = compile((points) => {
    const [x, y] = [0, 1].map((column) => points.gather(column, { axis: 1 }));
    const angle = y.atan2(x).mod(2 * Math.PI);
    return stack([angle.cos(), angle.sin()], { axis: 1 }).mul(points.norm().expandDims(1));
  });
  const points = strew.randomNormal([5000, 2], { seed: 1 });
  expect(polar(points).sub(points).abs().max().item()).toBeLessThan(1e-5);
  expect(polar.explain().map(({ op }) => op)).toEqual(['fused']);
});

test.each([
  [() => sum(SQUARE, { axis: 0, axes: 0 }), 'argument', 'axis and axes are the same option'],
  [() => sum(SQUARE, { axis: 'rows' }), 'argument', 'sum: axis '],
  [() => mod(Int32Array.of(1), 0), 'argument', 'mod: '],
  [() => stack([]), 'argument', 'at least one tensor'],
  [() => stack([[1], [1, 2]]), 'shape', 'list[1] has shape [2]'],
  [() => stack([[1]], { axis: 2 }), 'shape', 'axis is 2, but the result has rank 2'],
  [() => stack([[[[[[[[[1]]]]]]]]]), 'shape', 'rank'],
  [() => expandDims([1], 2), 'shape', 'no axis 2 in a shape of rank 2'],
  [() => expandDims([1], [0, 0]), 'shape', '[0, 0] names axis 0 twice'],
  [() => expandDims([1]), 'argument', 'axis is undefined, but must be an integer, or a list'],
  [() => expandDims([1], 0.5), 'argument', 'axis is 0.5,'],
  [() => sum([1], { dim: 0 }), 'argument', 'axis, axes'],
  [() => norm(3), 'shape', 'axis'],
  [() => randomInt([2], [3, 0], { seed: 1 }), 'argument', 'element 1 of high'],
  [() => randomInt([2], [3, 3, 3], { seed: 1 }), 'shape', 'does not broadcast to [2]'],
  [() => randomInt([2], Float32Array.of(3, 3), { seed: 1 }), 'dtype', 'high'],
])('%s is an error', (call, code, words) => expectNoLeak(() => expectError(call, code, words)));
