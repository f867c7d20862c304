// Skipped indices, NaN, infinities and extreme magnitudes. WebGPU runs the shared checks too.
import * as strew from 'strew';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';
import { GEOMETRY } from '../support/geometry-checks.js';
import { eagerAndCompiled } from '../support/on-any-device.js';
import { FILLS, GRADIENTS, SEARCHES } from '../support/special-values.js';

const { compile, gather, gatherDot, grad, nearest, quantize, sum, tensor, where } = strew;

beforeAll(() => strew.init());

/** Runs a shared check on wasm, and frees what it made. */
async function onWasm(check) {
  const tensors = [];
  const own = (result) => {
    tensors.push(...[result].flat());
    return result;
  };
  const s = {
    own,
    compile,
    scope: (fn) => own(strew.scope(fn)),
    put: (...args) => own(tensor(...args)),
    move: (x) => x,
    reshape: (...args) => own(strew.reshape(...args)),
  };
  try {
    await eagerAndCompiled(s, check);
  } finally {
    for (const each of tensors) each.dispose();
  }
}

describe.each(
  Object.entries({ fill: FILLS, nearest: SEARCHES, gradients: GRADIENTS, geometry: GEOMETRY }),
)('%s', (_, checks) => test.each(Object.keys(checks))('%s', (title) => onWasm(checks[title])));

test.each([
  ['uint8', -1],
  ['int32', 0.5],
  ['int32', NaN],
  ['int64', 2n ** 63n],
  ['bool', -1],
  ['float16', 1e5],
  ['float32', 1e39],
])('a gather of %s refuses the fill %s', (dtype, fill) =>
  expectNoLeak(() => {
    const x = tensor([0], { dtype });
    expectError(() => gather(x, [0], { bounds: 'skip', fill }), 'dtype', 'fill', dtype);
  }),
);

test('a gather in a Graph takes a fill', () =>
  expectNoLeak(() => {
    const graph = new strew.Graph();
    graph.input('ids', { shape: [null], dtype: 'int32' });
    graph.constant('map', [5n, 6n]);
    graph.op('gather', ['map', 'ids'], 'mapped', { bounds: 'skip', fill: 2n ** 62n + 1n });
    const { mapped } = graph.compile({ outputs: ['mapped'] }).run({ ids: [1, -1] });
    expectTensor(mapped, [6n, 2n ** 62n + 1n], 'int64');
  }));

describe('nearest in float64', () => {
  const searches = [
    nearest,
    (table, query, k, options) => compile((t, q) => nearest(t, q, k, options))(table, query),
  ];

  test.each([
    ['float64', 5400000, 5400000.2, 5400000.19],
    ['int32', 20000000, 20000001, 20000000.75],
    ['uint32', 4000000000, 4000000001, 4000000001],
    ['int64', 2 ** 52, 2 ** 52 + 1, 2 ** 52 + 2],
  ])('tells near rows of %s apart, far from the origin', (dtype, low, high, query) =>
    expectNoLeak(() => {
      for (const search of searches) {
        const table = tensor([[low], [high]], { dtype });
        const { values, indices } = search(table, [query], 2, { metric: 'l2' });
        expectTensor(indices, [1, 0]);
        expectTensor(values, [Math.abs(high - query), query - low], 'float64');
      }
    }),
  );

  test.each([5e-324, 1e-300, 1e-160, 1, 1e160, 1e307])('holds at %d', (size) =>
    expectNoLeak(() => {
      const wide = (...values) => Float64Array.from(values, (value) => value * size);
      const table = [wide(NaN, 0), wide(-3, 4), wide(0, 0), wide(3, 4), wide(0, 1)];
      const near = nearest(table, wide(0, 0), 5, { metric: 'l2' });
      expectTensor(near.indices, [2, 4, 1, 3, -1]);
      expect(near.values.data()[2] / size).toBeCloseTo(5, 12);
      const narrow = tensor([0, 0, -3, 4, 0, 1, 3, 4], { shape: [4, 2] });
      expectTensor(nearest(narrow, wide(3, 4), 4, { metric: 'cosine' }).indices, [3, 2, 1, 0]);
      const aligned = nearest(table, wide(3, 4), 4, { metric: 'cosine' });
      expectTensor(aligned.indices, [3, 4, 1, 2]);
      expect(aligned.values.data()[0]).toBe(1);
      expect(aligned.values.data()[2]).toBeCloseTo(0.28, 12);
    }),
  );
});

test('rows that are further than float32 can say keep their order', () =>
  expectNoLeak(() => {
    const table = [[3e38], [2e38]];
    expectTensor(nearest(table, [-3e38], 2, { metric: 'l2' }).indices, [1, 0]);
    expectTensor(nearest([[1e20, 1e20]], [1e20, 1e20], 1, { metric: 'cosine' }).values, [1]);
  }));

test('a gradient leaves out masked heads and quantised rows', () =>
  expectNoLeak(() => {
    const masked = (keeps, fn, x) => grad((v) => sum(where(keeps, fn(v), 0)))(x)[0];
    const heads = tensor([1, 2, NaN, NaN], { shape: [1, 2, 2] });
    const ones = strew.full([1, 2, 2], 1, { dtype: 'float16' });
    const scores = (v) => gatherDot(v, [0], heads, [0]);
    expect([...masked([true, false], scores, ones).data()]).toEqual([1, 2, 0, 0]);
    const weighted = (v) => strew.gatherReduce(v, [0], [0], 1, { weights: [[3, Infinity]] });
    expect([...masked([[true], [false]], weighted, ones).data()]).toEqual([3, 3, 0, 0]);
    const table = quantize([
      [127, 0],
      [NaN, 0],
    ]);
    const coded = (v) => gatherDot(v, [0, 0], table, [0, 1]);
    expectTensor(masked([true, false], coded, [[1, 1]]), [[127, 0]]);
  }));
