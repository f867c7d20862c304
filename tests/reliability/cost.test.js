// Reading or differentiating a few rows of a large table fits in a small fraction of the table.

import * as strew from 'strew';
import { DTYPES, isFloat } from '../reference/dtypes.js';

const { grad, sum, tensor } = strew;

const SHAPE = [200_000, 8];
/** Less than a byte for each row. */
const ROOM = 2 ** 17;
const IDS = [7, SHAPE[0] - 1, 7];
const POINTS = IDS.map((id) => [id]);
const CELLS = IDS.map((id) => Array(SHAPE[1]).fill(id));
const NUMBERS = DTYPES.filter((dtype) => dtype !== 'bool');
const FLOATS = DTYPES.filter(isFloat);
const REDUCERS = ['sum', 'mean', 'max', 'min', 'prod'];

beforeAll(() => strew.init());

/** Runs each of `calls` on a table, with room for `tables` more of its size, and little else. */
async function expectToFit(dtype, calls, tables = 0) {
  const before = strew.memory().bytes;
  const table = strew.full(SHAPE, 1, { dtype });
  const { bytes } = strew.memory();
  await strew.init({ maxMemoryBytes: bytes + tables * (bytes - before) + ROOM });
  const failures = Object.entries(calls).flatMap(([name, call]) => {
    try {
      strew.scope(() => void call(table));
      return [];
    } catch (error) {
      return [`${name}: ${error.message}`];
    }
  });
  await strew.init({ maxMemoryBytes: Infinity });
  table.dispose();
  expect(failures).toEqual([]);
}

const mapCalls = (calls, wrap) =>
  Object.fromEntries(Object.entries(calls).map(([name, call]) => [name, wrap(call)]));

const READS = {
  gather: (table) => strew.gather(table, IDS),
  gatherNd: (table) => strew.gatherNd(table, POINTS),
  gatherElements: (table) => strew.gatherElements(table, CELLS),
  slice: (table) => strew.slice(table, [7], [9]),
};

/** Calls `(table, three)` that combine rows of the table with three numbers. */
function weighted(reducers) {
  const calls = reducers.flatMap((reduce) => [
    [
      `gatherReduce, ${reduce}`,
      (table, weights) => strew.gatherReduce(table, IDS, [0, 1, 1], 2, { reduce, weights }),
    ],
    [
      `embeddingBag, ${reduce}`,
      (table, weights) =>
        strew.embeddingBag(table, IDS, { offsets: [0, 1], reduce, weights, paddingIndex: 3 }),
    ],
  ]);
  const rowsOf = (three) =>
    strew.gather(strew.reshape(three, [3, 1]), Array(8).fill(0), { axis: 1 });
  return {
    ...Object.fromEntries(calls),
    gatherDot: (table, three) => strew.gatherDot(table, IDS, rowsOf(three), [0, 1, 2]),
  };
}

test.each(DTYPES)('rows of %s are read alone', (dtype) => expectToFit(dtype, READS));

describe.each(NUMBERS)('rows of %s', (dtype) => {
  const combinesWith = (other) => {
    try {
      return strew.scope(
        () => strew.mul(tensor([1], { dtype }), tensor([1], { dtype: other })).dtype,
      );
    } catch {
      return undefined;
    }
  };

  test('are weighted alone, by every dtype', async () => {
    for (const other of NUMBERS.filter(combinesWith)) {
      const reducers = REDUCERS.filter((how) => how !== 'mean' || isFloat(combinesWith(other)));
      const withWeights = (call) => (table) => call(table, tensor([1, 2, 3], { dtype: other }));
      await expectToFit(dtype, mapCalls(weighted(reducers), withWeights));
    }
  });

  test.each(FLOATS)('give a gradient to %s weights alone', (other) => {
    const forWeights = (call) => (table) =>
      grad((weights) => sum(call(table, weights)))(tensor([1, 2, 3], { dtype: other }));
    return expectToFit(dtype, mapCalls(weighted(REDUCERS), forWeights));
  });

  test('are updated in place alone', () => {
    const reducers = ['replace', ...REDUCERS].filter((how) => how !== 'mean' || isFloat(dtype));
    const calls = reducers.flatMap((reduce) =>
      [true, false].map((includeSelf) => [
        `${reduce}, includeSelf ${includeSelf}`,
        (table) =>
          strew.scatterInPlace(table, IDS, strew.full([3, 8], 1, { dtype }), {
            reduce,
            includeSelf,
          }),
      ]),
    );
    return expectToFit(dtype, Object.fromEntries(calls));
  });
});

describe.each(FLOATS)('a table of %s', (dtype) => {
  test('needs room for its gradient, and no more', async () => {
    const forTable = (call) => (table) => grad((rows) => sum(call(rows)))(table);
    await expectToFit(dtype, mapCalls(READS, forTable), 1);
    for (const other of FLOATS) {
      const withWeights = (call) =>
        forTable((rows) => call(rows, tensor([1, 2, 3], { dtype: other })));
      await expectToFit(dtype, mapCalls(weighted(REDUCERS), withWeights), 1);
    }
  });

  test('needs room for the result of a scatter, and no more', () => {
    const updates = () => strew.full([3, 8], 1, { dtype });
    const calls = ['replace', ...REDUCERS].flatMap((reduce) => [
      [`scatter, ${reduce}`, (table) => strew.scatter(table, IDS, updates(), { reduce })],
      [
        `elements, ${reduce}`,
        (table) => strew.scatterElements(table, CELLS, updates(), { reduce }),
      ],
      [`segments, ${reduce}`, () => strew.segmentReduce(updates(), IDS, SHAPE[0], { reduce })],
    ]);
    return expectToFit(dtype, Object.fromEntries(calls), 1);
  });

  test('is not held for a softmax over a few of its segments', () =>
    expectToFit(dtype, {
      segmentSoftmax: () =>
        grad((x) => sum(strew.segmentSoftmax(x, IDS, SHAPE[0])))(strew.full([3, 8], 1, { dtype })),
    }));
});

test('an empty result takes no memory, however long its other axes are', async () => {
  const MANY = 2e8;
  const none = (...shape) => strew.zeros(shape, { dtype: 'int32' });
  await expectToFit('int8', {
    embeddingBag: () => strew.embeddingBag(strew.zeros([1, 0]), none(MANY, 0)),
    'a mean of bags': () =>
      strew.embeddingBag(strew.zeros([1, 0]), none(MANY, 0), { reduce: 'mean' }),
    gatherReduce: () => strew.gatherReduce(strew.zeros([1, 0]), [0], [0], MANY, { reduce: 'max' }),
    segmentReduce: () => strew.segmentReduce(strew.zeros([1, 0]), [0], MANY, { reduce: 'mean' }),
    segmentSoftmax: () => strew.segmentSoftmax(strew.zeros([1, 0]), [0], MANY),
    gather: () => strew.gather(strew.zeros([MANY, 1, 0]), [0], { axis: 1 }),
    gatherNd: () => strew.gatherNd(strew.zeros([1, 0]), none(MANY, 0)),
    gatherElements: () => strew.gatherElements(strew.zeros([MANY, 0]), none(MANY, 0)),
    scatterNd: () => strew.scatterNd(none(MANY, 0), strew.zeros([MANY, 0]), [0]),
    gatherDot: () =>
      strew.gatherDot(strew.zeros([1, 4]), none(MANY, 1, 0), strew.zeros([1, 4]), [0]),
    'the gradient of bags': () =>
      grad((table) => sum(strew.embeddingBag(table, none(MANY, 0))))(strew.zeros([1, 0])),
  });
});

test('attention and its gradients hold no gathered rows', async () => {
  const [edges, shape] = [20_000, [100, 4, 64]];
  const inputs = strew.scope(() => [
    strew.full(shape, 1),
    ...[1, 2].map((seed) => strew.randomInt([edges], shape[0], { seed })),
  ]);
  const [x, from, to] = inputs;
  const attend = (nodes) => {
    const weights = strew.segmentSoftmax(strew.gatherDot(nodes, from, nodes, to), to, shape[0]);
    return sum(strew.gatherReduce(nodes, from, to, shape[0], { weights }));
  };
  const gatheredBytes = edges * shape[1] * shape[2] * 4;
  await strew.init({ maxMemoryBytes: strew.memory().bytes + gatheredBytes / 5 });
  try {
    strew.scope(() => expect(grad(attend)(x)[0].shape).toEqual(shape));
  } finally {
    await strew.init({ maxMemoryBytes: Infinity });
    for (const input of inputs) input.dispose();
  }
});
