import * as strew from 'strew';
import { add, gather, grad, memory, mul, scatter, scope, sum, tensor, valueAndGrad } from 'strew';
import { expectError, expectTensor } from '../support/expect.js';

beforeAll(() => strew.init());

/** Expects the gradients of `sum(op(...args))`. */
function expectGradients(op, args, expected) {
  const gradients = grad((...given) => sum(op(...given)))(...args.map((arg) => tensor(arg)));
  expect(gradients.map((gradient) => gradient.toArray())).toEqual(expected);
}

describe('indexing', () => {
  test('duplicates add up', () => {
    expectGradients((x) => gather(x, [1, 1, 2]), [[5, 6, 7]], [[0, 2, 1]]);
    const points = [
      [0, 1],
      [0, 1],
      [1, 0],
    ];
    expectGradients(
      (x) => strew.gatherNd(x, points),
      [
        [
          [1, 2],
          [3, 4],
        ],
      ],
      [
        [
          [0, 2],
          [1, 0],
        ],
      ],
    );
  });

  test('a skipped entry gets 0', () => {
    const op = (x) => strew.segmentReduce(x, [0, -1, 1], 2, { bounds: 'skip' });
    expectGradients(op, [[1, 2, 3]], [[1, 0, 1]]);
  });

  test.each(['sum', 'mean', 'max', 'prod'])('a skipped NaN spoils no gradient of %s', (reduce) => {
    const options = { reduce, bounds: 'skip' };
    expectGradients((x) => strew.segmentReduce(x, [0, -1], 1, options), [[2, NaN]], [[1, 0]]);
    const op = (x, weights) => strew.gatherReduce(x, [0, 1], [0, -1], 1, { ...options, weights });
    expectGradients(
      op,
      [
        [2, NaN],
        [3, NaN],
      ],
      [
        [3, 0],
        [2, 0],
      ],
    );
  });

  test.each(['replace', 'sum', 'mean', 'max', 'prod'])(
    'a cell that %s does not touch passes its gradient on, whatever it holds',
    (reduce) => {
      const untouched = (x) => strew.slice(scatter(x, [0], [2], { reduce }), [1]);
      expectGradients(untouched, [[1, NaN, Infinity, 0]], [[0, 1, 1, 1]]);
    },
  );

  test('what is overwritten gets 0', () => {
    expectGradients(
      (x, u) => scatter(x, [0, 0], u),
      [
        [1, 2],
        [3, 4],
      ],
      [
        [0, 1],
        [0, 1],
      ],
    );
  });

  test('ties share equally, but not with an old value that is left out', () => {
    const op = (includeSelf) => (x, u) =>
      scatter(x, [0, 0, 0, 0], u, { reduce: 'max', includeSelf });
    expectGradients(op(true), [[3], [3, 3, 3, 1]], [[0.25], [0.25, 0.25, 0.25, 0]]);
    expectGradients(op(false), [[3], [3, 3, 1, 1]], [[0], [0.5, 0.5, 0, 0]]);
    expectGradients((x) => strew.min(x), [[1, 2, 1]], [[0.5, 0, 0.5]]);
    expectGradients(
      strew.maximum,
      [
        [1, 2],
        [1, 0],
      ],
      [
        [0.5, 1],
        [0.5, 0],
      ],
    );
  });

  test('products with zeros have exact gradients', () => {
    const op = (x) => strew.segmentReduce(x, [0, 0, 0, 1, 1, 1], 2, { reduce: 'prod' });
    expectGradients(op, [[2, 0, 3, 0, 5, 0]], [[0, 6, 0, 0, 0, 0]]);
  });

  test('indices are taken as they were at the call', () => {
    const op = (x) => {
      const [plain, held] = [[0], tensor([1], { dtype: 'int32' })];
      const result = add(gather(x, plain), gather(x, held));
      plain[0] = 2;
      strew.scatterInPlace(held, [0], [2]);
      held.dispose();
      return result;
    };
    expectGradients(op, [[5, 6, 7]], [[1, 1, 0]]);
  });
});

describe('grad', () => {
  test('valueAndGrad gives the value too', () => {
    const [value, [dx, dy]] = valueAndGrad(mul)(tensor(2), 3);
    expect([value.item(), dx.item(), dy.item()]).toEqual([6, 3, 2]);
  });

  test('an unused argument gets zeros', () => {
    expectGradients((x, _) => x, [[1], [2, 3]], [[1], [0, 0]]);
    expectGradients(() => tensor(1), [[2]], [[0]]);
  });

  test('stopGradient blocks', () => {
    expectGradients((x) => mul(x, strew.stopGradient(x)), [[3]], [[3]]);
  });

  test('what the function closes over is constant, even if it is also an argument', () => {
    const x = tensor(3);
    expectTensor(grad((y) => mul(y, x))(x)[0], 3);
    expect(grad((a, b) => mul(a, mul(b, b)))(x, x).map((t) => t.item())).toEqual([9, 18]);
  });

  test('each gradient has its argument’s dtype', () => {
    const args = ['float16', 'float64'].map((dtype) => tensor([3], { dtype }));
    const [half, double] = grad(mul)(...args);
    expectTensor(half, [3], 'float16');
    expectTensor(double, [3], 'float64');
  });

  test('passes through scopes and disposed intermediates', () => {
    const fourthPower = (x) => {
      const square = scope(() => mul(mul(x, 1), x));
      const result = mul(square, square);
      square.dispose();
      return result;
    };
    expectGradients(fourthPower, [2], [32]);
  });

  test('can be nested', () => {
    const slope = (x) => grad((y) => mul(y, mul(y, y)))(x)[0];
    expectTensor(grad(slope)(tensor(2))[0], 12);
  });

  test('refuses a result that is not one float', () => {
    const x = tensor([1, 2]);
    expectError(() => grad((y) => mul(y, 2))(x), 'shape', /^grad/, /\[2\]/);
    expectError(() => grad((y) => strew.argmax(y))(x), 'dtype', /^grad/);
    expectError(() => grad(async (y) => sum(y))(x), 'argument', /^grad/);
    expectError(() => grad(() => {})(x), 'argument', /^grad/);
  });

  test('frees its intermediates when the function throws, and works on', () => {
    const x = tensor([1, 2]);
    expectError(() => grad((y) => gather(mul(y, y), 2))(x), 'index');
    expectTensor(grad((y) => gather(mul(y, y), 1))(x)[0], [0, 4]);
  });

  test('does not recurse on a chain of 50,000 ops', () => {
    const chain = (x) => {
      let y = x;
      for (let i = 0; i < 50_000; i++) y = add(y, x);
      return y;
    };
    expectGradients(chain, [1], [50_001]);
  });

  test('visits a value once, however many paths lead to it', () => {
    const doublings = (x) => Array.from({ length: 100 }).reduce((y) => add(y, y), x);
    expectGradients(doublings, [1], [2 ** 100]);
  });

  test('memory() is flat over 10,000 training steps', () => {
    const [table, target] = [strew.zeros([50, 4]), tensor([1, 2, 3, 4])];
    const loss = (rows) => sum(mul(strew.sub(rows, target), strew.sub(rows, target)));
    // No scope: what `grad` itself leaves behind must show.
    const step = (i) => {
      const batch = [i % 50, (i * 7) % 50];
      const rows = gather(table, batch);
      const [value, [gradient]] = valueAndGrad(loss)(rows);
      const change = mul(gradient, -0.1);
      strew.scatterInPlace(table, batch, change, { reduce: 'sum' });
      for (const t of [rows, value, gradient, change]) t.dispose();
    };
    step(0);
    const before = memory();
    for (let i = 1; i < 10_000; i++) step(i);
    expect(memory()).toEqual(before);
    expect(loss(table).item()).toBeLessThan(1e-6);
  });
});
