// The kernels for thin products, short axes and narrow sums, at every edge of their blocks.
import * as strew from 'strew';
import { sizeOf } from '../reference/plain.js';
import { seededRandom } from '../support/draw.js';

const { matmul, mul, sum } = strew;

beforeAll(() => strew.init());

// Under Jest, each use of a global is slow.
const { floor, max } = Math;
const random = seededRandom(7);
/** Small integers, whose sums are exact in any order. */
const whole = (shape) => new Float32Array(sizeOf(shape)).map(() => floor(random() * 9) - 4);
const valuesOf = (call) => strew.scope(() => [...call().data()]);

function product(a, b, [rows, depth, columns], { transposeA, transposeB }) {
  const out = [];
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < columns; j++) {
      let total = 0;
      for (let k = 0; k < depth; k++) {
        const left = a[transposeA ? k * rows + i : i * depth + k];
        const right = b[transposeB ? j * depth + k : k * columns + j];
        // In a gradient, the operand that is not transposed flows back, and its zeros add nothing.
        const isCutOff = (transposeA && right === 0) || (transposeB && left === 0);
        if (!isCutOff) total += left * right;
      }
      out.push(total);
    }
  }
  return out;
}

describe.each([
  [false, false],
  [true, false],
  [false, true],
])('matmul with transposeA %s and transposeB %s', (transposeA, transposeB) => {
  const options = { transposeA, transposeB };
  // Only gradients have transposed operands.
  function multiply(a, b, shape) {
    if (!transposeA && !transposeB) return matmul(a, b);
    const loss = (u) => sum(transposeA ? mul(matmul(a, u), b) : mul(matmul(u, b), a));
    return strew.grad(loss)(strew.zeros(shape, { dtype: a.dtype }))[0];
  }
  function check(sizes, dtype, batches = 1) {
    const [rows, depth, columns] = sizes;
    const shapes = [
      [batches, ...(transposeA ? [depth, rows] : [rows, depth])],
      [batches, ...(transposeB ? [columns, depth] : [depth, columns])],
    ];
    const [a, b] = shapes.map(whole);
    // Neighbours that a kernel reads past a row's end must not reach its result.
    if (dtype !== 'int32') a[a.length - 1] = b[b.length - 1] = Infinity;
    const expected = Array.from({ length: batches }, (_, at) =>
      product(a.subarray(at * rows * depth), b.subarray(at * depth * columns), sizes, options),
    ).flat();
    const [x, y] = [a, b].map((data, at) => strew.tensor(data, { shape: shapes[at], dtype }));
    expect(`${valuesOf(() => multiply(x, y, [batches, rows, columns]))}`).toBe(`${expected}`);
  }

  test.each([
    [1, 1, 1],
    [7, 3, 1],
    [263, 13, 1],
    [6, 1031, 1],
    [1, 6, 2051],
    [1, 1031, 6],
    [1, 9001, 1],
    [5, 8195, 3],
    [131, 3, 3],
    [133, 2, 4],
    [41, 130, 13],
    [3, 67, 75],
    [9, 515, 70],
  ])('is exact for %i × %i × %i', (...sizes) => {
    strew.scope(() => {
      check(sizes, 'float32');
      check(sizes, 'float32', 3);
      check(sizes, 'float64');
      if (!transposeA && !transposeB) check(sizes, 'int32');
    });
  });
});

describe('along a short axis', () => {
  const total = (run) => run.reduce((a, b) => a + b, 0);
  const REFERENCES = {
    sum: total,
    mean: (run) => Math.fround(total(run) / run.length),
    max: (run) => Math.max(...run),
    min: (run) => Math.min(...run),
    argmax: (run) => run.map(String).indexOf(`${max(...run)}`),
  };
  const LENGTHS = [1, 2, 3, 4, 5, 7, 8, 9, 31, 33, 64, 67];

  function runsOf(data, [outer, length, inner]) {
    return Array.from({ length: outer * inner }, (_, at) => {
      const first = Math.floor(at / inner) * length * inner + (at % inner);
      return Array.from({ length }, (_, k) => data[first + k * inner]);
    });
  }

  test.each(Object.keys(REFERENCES))('%s is exact, and keeps NaN to its own run', (op) => {
    const shapes = [1, 2, 3, 5, 8].flatMap((inner) =>
      LENGTHS.map((length, at) => [4 + ((at + inner) % 4), length, inner]),
    );
    for (const shape of [...shapes, [1, 3, 1], [70, 6, 1], [5, 512, 1], [5, 513, 1]]) {
      const data = whole(shape);
      for (const odd of [NaN, Infinity, -Infinity]) data[Math.floor(random() * data.length)] = odd;
      const options = op === 'argmax' ? { axis: 1 } : { axes: 1 };
      const actual = valuesOf(() => strew[op](strew.tensor(data, { shape }), options));
      expect([shape, actual]).toEqual([shape, runsOf(data, shape).map(REFERENCES[op])]);
    }
  });

  test.each([
    ['normalize', (run) => run.map((x) => x / Math.max(Math.hypot(...run), 1e-12))],
    ['softmax', (run) => run.map((x) => Math.exp(x) / total(run.map(Math.exp)))],
  ])('%s gives each row its own scale', (op, reference) => {
    for (const length of [...LENGTHS, 515]) {
      const shape = [13 + (length % 4), length];
      const data = whole(shape);
      const expected = runsOf(data, [...shape, 1]).flatMap(reference);
      const actual = valuesOf(() => strew[op](strew.tensor(data, { shape })));
      const errors = expected.map((x, at) => Math.abs(actual[at] - x) - 1e-6 * Math.abs(x));
      expect(Math.max(...errors)).toBeLessThanOrEqual(0);
    }
  });
});

// These narrow rows are added in float64, which is exact for so few multiples of 2^-24.
test.each([1, 2, 3, 4])('sums of rows %i wide are rounded only once', (width) => {
  strew.scope(() => {
    const count = 20_000;
    const rows = strew.random([count, width], { seed: width });
    const ids = new Int32Array(count).map(() => Math.floor(random() ** 3 * 300) - 1);
    for (const given of [ids, BigInt64Array.from(ids, BigInt)]) {
      const sums = (x) => strew.segmentReduce(x, given, 299, { bounds: 'skip' });
      expect(sums(rows).data()).toEqual(
        sums(strew.cast(rows, 'float64')).data({ dtype: 'float32' }),
      );
    }
  });
});
