import * as strew from 'strew';
import { seededRandom } from '../support/draw.js';
import { expectTensor } from '../support/expect.js';
import { assertLongSums, TERMS } from '../support/long-sums.js';

const { grad, segmentReduce, segmentSoftmax, sum, tensor } = strew;

beforeAll(() => strew.init());

const scoped = (name, body) => test(name, () => void strew.scope(body), 60_000);

function expectNear(actual, expected) {
  expect(Math.abs(actual - expected)).toBeLessThanOrEqual(1e-5 * Math.abs(expected));
}

describe.each(Object.keys(TERMS))('long sums of %s', (name) => {
  test.each([
    [300_000, 1],
    [100_000, 2],
    [100_000, 3],
    [50_000, 4],
    [50_000, 5],
    [20_000, 33],
    [129, 16],
  ])('meet the bounds for %i rows of %i', async (count, width) => {
    const made = [];
    const owning =
      (call) =>
      (...args) => {
        const result = call(...args);
        if (result instanceof strew.Tensor) made.push(result);
        return result;
      };
    const s = Object.fromEntries(Object.entries(strew).map(([op, call]) => [op, owning(call)]));
    await assertLongSums(s, s.tensor, TERMS[name], count, width);
    for (const each of made) each.dispose();
  });
});

describe('past 2²⁴ terms', () => {
  const COUNT = 2e7;
  const ones = (...shape) => strew.full(shape, 1);
  const firsts = (...shape) => strew.zeros(shape, { dtype: 'uint8' });
  const adding = { reduce: 'sum' };

  for (const [name, total] of Object.entries({
    segmentReduce: () => segmentReduce(ones(COUNT), firsts(COUNT), 1),
    'a lone update': () => strew.scatter([0.0], firsts(COUNT), 1, adding),
    scatterNd: () => strew.scatterNd(firsts(COUNT, 1), ones(COUNT), [1]),
    scatterElements: () => strew.scatterElements(tensor([0]), firsts(COUNT), ones(COUNT), adding),
    scatterInPlace() {
      const bin = strew.zeros([1]);
      strew.scatterInPlace(bin, firsts(COUNT), ones(COUNT), adding);
      return bin;
    },
    embeddingBag: () => strew.embeddingBag(ones(1, 1), firsts(1, COUNT)),
    gatherReduce: () => strew.gatherReduce(ones(1), firsts(COUNT), firsts(COUNT), 1),
    gatherDot: () => strew.gatherDot(ones(1, COUNT), [0], ones(1, COUNT), [0]),
    matmul: () => strew.matmul(ones(1, COUNT), ones(COUNT, 1)),
    sum: () => sum(ones(COUNT)),
    addGrad: () => strew.addGrad(ones(COUNT), [1], [COUNT])[0],
  })) {
    scoped(`${name} goes on counting`, () => expect(total().data()[0]).toBe(COUNT));
  }

  scoped('segmentSoftmax totals 1', () => {
    expectNear(sum(segmentSoftmax(ones(2.5e7), firsts(2.5e7), 1)).item(), 1);
  });

  for (const reduce of ['mean', 'max']) {
    scoped(`the gradient of a ${reduce} totals 1`, () => {
      const loss = (x) => sum(segmentReduce(x, firsts(2.5e7), 1, { reduce }));
      expectNear(sum(grad(loss)(ones(2.5e7))[0]).item(), 1);
    });
  }
});

scoped('the mean of equal latitudes is that latitude', () => {
  const latitudes = strew.full([100_000], 47.6);
  const ids = strew.zeros([100_000], { dtype: 'int32' });
  expectTensor(segmentReduce(latitudes, ids, 1, { reduce: 'mean' }), [Math.fround(47.6)]);
  expect(strew.mean(latitudes).item()).toBe(Math.fround(47.6));
});

describe.each([1, 3, 16, 50])('a hot row, %i wide,', (width) => {
  for (const reduce of ['sum', 'mean']) {
    scoped(`has one ${reduce}, to the bit, on every path`, () => {
      const random = seededRandom(width);
      const count = 10_000;
      const noise = new Float32Array(count * width).map(() => random() * 100);
      const values = tensor(noise, { shape: [count, width] });
      const at = (rows) => strew.full([count], rows - 1, { dtype: 'int32' });
      const lastOf = (result) => result.data().slice(-width);
      const into = (rows) => strew.zeros([rows, width]);
      const how = { reduce, includeSelf: false };
      const [each, reused] = [strew.arange(count), at(300)];
      const inPlace = into(300);
      strew.scatterInPlace(inPlace, at(300), values, how);
      const results = [
        ...[1, 300, 200_000].map((rows) => segmentReduce(values, at(rows), rows, { reduce })),
        ...[1, 2, 3].map(() => segmentReduce(values, reused, 300, { reduce })),
        strew.scatter(into(300), at(300), values, how),
        inPlace,
        strew.gatherReduce(values, each, at(2), 2, { reduce }),
        strew.gatherReduce(values, each, at(2), 2, { reduce, weights: strew.full([count], 1) }),
        strew.embeddingBag(values, each, { offsets: [0], reduce }),
        strew.embeddingBag(values, strew.reshape(each, [1, count]), { reduce }),
      ].map(lastOf);
      expect(results).toEqual(results.map(() => results[0]));
    });
  }
});

describe('segmentSoftmax', () => {
  const masked = [2, -Infinity, -Infinity, -Infinity];

  scoped('gives no attention in a segment that is all masked', () => {
    expectTensor(segmentSoftmax(masked, [0, 0, 1, 1], 2), [1, 0, 0, 0]);
  });

  scoped('passes finite gradients through a mask', () => {
    const loss = (shared) =>
      sum(strew.mul(segmentSoftmax(strew.add(masked, shared), [0, 0, 1, 1], 2), [1, 2, 3, 4]));
    expect(grad(loss)(tensor(0.5))[0].item()).toBe(0);
  });

  scoped('gives a skipped row no gradient', () => {
    const attention = (x) => segmentSoftmax(x, [0, 0, 7], 1, { bounds: 'skip' });
    const loss = (x) => sum(strew.gather(strew.log(attention(x)), [0]));
    expectTensor(grad(loss)(tensor([1, 1, 5]))[0], [0.5, -0.5, 0]);
  });
});

describe.each(
  Object.entries({
    segmentReduce: (x) => segmentReduce(x, [0, 0], 1, { reduce: 'prod' }),
    scatter: (x) => strew.scatter(tensor([1]), [0, 0], x, { reduce: 'prod' }),
    scatterElements: (x) => strew.scatterElements(tensor([1]), [0, 0], x, { reduce: 'prod' }),
    gatherReduce: (x) => strew.gatherReduce(x, [0, 1], [0, 0], 1, { reduce: 'prod' }),
    'the weights of gatherReduce': (weights) =>
      strew.gatherReduce(tensor([1]), [0, 0], [0, 0], 1, { reduce: 'prod', weights }),
  }),
)('the gradient of a product, by %s,', (_, product) => {
  const gradientAt = (x) => grad((factors) => sum(product(factors)))(x)[0];

  scoped('does not underflow with the product', () => {
    for (const value of gradientAt(tensor([1e-30, 1e-30])).data()) expectNear(value, 1e-30);
  });

  scoped('is the other factor beside an infinity or a zero', () => {
    expectTensor(gradientAt(tensor([2, Infinity])), [Infinity, 2]);
    expectTensor(gradientAt(tensor([3, 0])), [0, 3]);
  });
});

scoped('the second derivative of a product holds at a zero', () => {
  const product = (x) => sum(segmentReduce(x, [0, 0], 1, { reduce: 'prod' }));
  const firstOf = (x) => sum(strew.gather(grad(product)(x)[0], [0]));
  expectTensor(grad(firstOf)(tensor([3, 0]))[0], [0, 1]);
});

scoped('exp is within two units in the last place, from underflow to overflow', () => {
  const { abs, exp, fround, max } = Math;
  const x = new Float32Array(20_001).map((_, i) => (i - 10_500) / 99.7);
  const errors = strew
    .exp(x)
    .data()
    .map((y, i) => (y === fround(exp(x[i])) ? 0 : abs(y - exp(x[i])) / max(y, 2 ** -126)));
  expect(max(...errors)).toBeLessThanOrEqual(2 ** -23);
  expectTensor(strew.exp([0, NaN, Infinity, -Infinity, 3e38, -3e38]), [
    1,
    NaN,
    Infinity,
    0,
    Infinity,
    0,
  ]);
});
