// Gradients of float16 add up in float32, and round once.
import * as strew from 'strew';
import { cast as castPlain } from '../reference/dtypes.js';
import { outputsIn } from '../reference/plain.js';
import { validCall } from '../reliability/valid-calls.js';
import { DIFFERENTIABLE_OPS } from '../support/calls.js';
import { assertClose, explaining } from '../support/compare.js';
import { mapTensors } from '../support/device.js';
import { expectTensor, toPlain } from '../support/expect.js';

const { add, cast, gather, grad, mean, mul, sum } = strew;

const LIMIT = 2 ** 30;
beforeAll(() => strew.init());
afterEach(() => strew.init({ maxMemoryBytes: LIMIT }));

const halves = (shape, value) => strew.full(shape, value, { dtype: 'float16' });
const gradientOf = (fn, x) => grad(fn)(x)[0];
const largest = (x) => strew.max(strew.abs(x)).item();

test.each([
  ['itself', (x) => x],
  ['a product', (x) => mul(x, 1)],
  ['a cast', (x) => cast(x, 'float32')],
  ['a gather', (x) => gather(x, [0])],
  ['a slice', (x) => strew.slice(x, [0], [1])],
  ['a bag', (x) => strew.embeddingBag(x, [[0]])],
])('a tensor that is used 3,000 times, as %s, has a gradient of 3000', (_, use) => {
  const loss = (x) => Array.from({ length: 3000 }, () => sum(use(x))).reduce((a, b) => add(a, b));
  const gradient = gradientOf(loss, halves([9], 0));
  expect([gradient.dtype, gradient.data()[0]]).toEqual(['float16', 3000]);
});

test.each(DIFFERENTIABLE_OPS)('the gradient of %s is that of float32, rounded', async (op) => {
  for (let seed = 1; seed <= 12; seed++) {
    const { call, tensors } = validCall(strew, op, seed, { dtypes: ['float16'], style: 'smooth' });
    const variables = [...tensors.keys()].filter(({ dtype }) => dtype === 'float16');
    const gradientsIn = (dtype) =>
      grad((...watched) => {
        const args = mapTensors(call.args, (t) => watched[variables.indexOf(t)] ?? tensors.get(t));
        const [y] = outputsIn(strew[op](...args));
        return sum(mul(y, strew.random(y.shape, { seed })));
      })(...variables.map((t) => cast(tensors.get(t), dtype))).map(toPlain);
    await explaining(call, () =>
      strew.scope(() => {
        const [narrow, wide] = ['float16', 'float32'].map(gradientsIn);
        for (const [i, gradient] of narrow.entries()) {
          assertClose('gradient', gradient, castPlain(wide[i], 'float16'), 2);
        }
      }),
    );
  }
});

test('sums within a rule do not overflow', () => {
  const x = halves([100_000], 0.5);
  expect(largest(gradientOf((t) => sum(strew.logSoftmax(t)), x))).toBeLessThan(1e-5);
  // Each half of the gradient is past the largest float16, and they cancel but for 100.
  const [plus, minus] = [halves([100_100], 1), halves([100_000], -1)];
  const loss = (scale) => add(sum(mul(plus, scale)), sum(mul(minus, scale)));
  expectTensor(gradientOf(loss, halves([], 0)), 100, 'float16');
  const product = (w) => add(strew.matmul(strew.reshape(plus, [-1, 1]), w), 0);
  expectTensor(
    gradientOf((w) => sum(mul(sum(product(w)), 2 ** -10)), halves([1], 0)),
    [97.75],
  );
});

test.each([
  ['a broadcast', (x, ids) => strew.broadcastTo(x, ids.shape)],
  ['a gather', (x, ids) => gather(x, ids)],
  [
    'a scatter',
    (x, ids) => strew.scatter(halves(ids.shape, 0), strew.arange(ids.size), gather(x, ids)),
  ],
  [
    'a segment sum',
    (x, ids) => strew.segmentReduce(gather(x, ids), strew.arange(ids.size), ids.size),
  ],
])('the tiny shares of a long mean survive %s', (_, spread) => {
  // As a float16, the share of each would be 2% out.
  const ids = strew.zeros([685_000], { dtype: 'int32' });
  const gradient = gradientOf((x) => mean(spread(x, ids)), halves([1], 1));
  expect(Math.abs(gradient.item() - 1)).toBeLessThan(0.01);
});

test('a rule does not work from a result that has rounded to 1', () => {
  const slopeAt = (op, x) => gradientOf(op, halves([], x)).item();
  expect(slopeAt(strew.sigmoid, 9) / (Math.exp(-9) / (1 + Math.exp(-9)) ** 2)).toBeCloseTo(1, 2);
  expect(slopeAt(strew.tanh, 5) * Math.cosh(5) ** 2).toBeCloseTo(1, 2);
});

test.each([
  ['a gather', 1, (table) => gather(table, [5, 5])],
  ['a gather of a view', 1, (table) => gather(strew.reshape(table, [-1, 32]), [10, 10])],
  ['a slice', 1, (table) => mul(strew.slice(table, [5], [6]), 2)],
  ['a bag', 1, (table) => strew.embeddingBag(table, [[5, 5]])],
  ['two gathers', 3, (table) => add(gather(table, [5]), gather(table, [5]))],
])('%s needs no float32 table', async (_, tables, pick) => {
  const table = halves([20_000, 64], 1);
  await strew.init({ maxMemoryBytes: strew.memory().bytes + (tables + 0.25) * 2 * table.size });
  const gradient = gradientOf((t) => sum(pick(t)), table);
  expect([gradient.dtype, strew.gatherNd(gradient, [5, 0]).item()]).toEqual(['float16', 2]);
  for (const t of [table, gradient]) t.dispose();
});
