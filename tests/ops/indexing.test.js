// Small cases with answers worked out by hand, many of which other libraries get wrong.

import * as strew from 'strew';
import {
  embeddingBag,
  gather,
  gatherElements,
  gatherGrad,
  gatherNd,
  gatherReduce,
  reshape,
  scatter,
  scatterElements,
  scatterInPlace,
  scatterNd,
  scatterNdUpdate,
  segmentReduce,
  segmentSoftmax,
  tensor,
  zeros,
} from 'strew';
import { expectError, expectTensor } from '../support/expect.js';

beforeAll(() => strew.init());

const ROWS = [
  [1, 2],
  [3, 4],
  [5, 6],
];
const TENS = [10, 20, 30];

describe('indices', () => {
  test('a bad one is named with its position, axis and size', () => {
    const message = /^gather: indices\[3\] is 7, outside axis 0 of size 5/;
    expectError(() => gather([1, 2, 3, 4, 5], [0, 1, 2, 7]), 'index', message);
  });

  test('are checked coordinate by coordinate', () => {
    expectError(() => scatterNd([[70]], [7], [64]), 'index', /^scatterNd/, /70/, /64/);
    expectError(() => scatterNd([[0, 4]], [1], [2, 3]), 'index', /is 4/, /axis 1 of size 3/);
    expectError(() => gatherNd(ROWS, [[1, -1]]), 'index', /is -1/);
  });

  test('are checked at full width', () => {
    for (const index of [2n ** 32n, -(2n ** 63n), 2n ** 53n + 1n]) {
      expectError(() => gather(TENS, [index]), 'index', `${index}`);
    }
    const greatest = BigUint64Array.of(2n ** 64n - 1n);
    expectError(() => gather(TENS, greatest, { bounds: 'fromEnd' }), 'index', `${greatest[0]}`);
    expectError(() => gather(TENS, [2 ** 32]), 'index', /4294967296/);
    expectTensor(gather(TENS, [2 ** 32, -(2 ** 40)], { bounds: 'clamp' }), [30, 10]);
  });

  test('follow bounds', () => {
    expectError(() => gather(TENS, [-1]), 'index', /is -1/);
    expectTensor(gather(TENS, [-1], { bounds: 'fromEnd' }), [30]);
    expectError(() => gather(TENS, [-4], { bounds: 'fromEnd' }), 'index', /is -4/);
    expectTensor(gather(TENS, [-4, -1, 3], { bounds: 'clamp' }), [10, 30, 30]);
    expectTensor(gather(TENS, [-1, 1, 3], { bounds: 'skip' }), [0, 20, 0]);
    expectError(() => gather([], [0], { bounds: 'clamp' }), 'index');
  });

  test('must be integers', () => {
    for (const indices of [[1.7], [NaN], [Infinity], tensor([1]), Float32Array.of(1), [true]]) {
      expectError(() => gather(TENS, indices), ['index', 'dtype'], /^gather/);
    }
  });

  test('are checked again for each table and bounds mode that they are used with', () => {
    const ids = tensor(Int32Array.from({ length: 5000 }, (_, i) => (i % 4) - 1));
    const ones = strew.full([5000, 16], 1);
    const totals = (count, bounds) =>
      gather(segmentReduce(ones, ids, count, { bounds }), 0, { axis: 1 });
    for (let use = 0; use < 3; use++) {
      expectTensor(totals(3, 'fromEnd'), [1250, 1250, 2500]);
      expectTensor(totals(3, 'skip'), [1250, 1250, 1250]);
      expectTensor(totals(4, 'fromEnd'), [1250, 1250, 1250, 1250]);
      expectTensor(totals(2, 'clamp'), [1250, 3750]);
      expectError(() => segmentReduce(ones, ids, 3), 'index');
      expectError(() => segmentReduce(ones, ids, 2, { bounds: 'fromEnd' }), 'index');
    }
  });

  test('may be one storage read as points of different depths', () => {
    const flat = tensor(Int32Array.from({ length: 6000 }, (_, i) => i % 2));
    const ones = (count) => strew.full([count], 1);
    for (let use = 0; use < 3; use++) {
      expectTensor(scatterNd(reshape(flat, [-1, 1]), ones(6000), [4]), [3000, 3000, 0, 0]);
      expectTensor(scatterNd(reshape(flat, [-1, 2]), ones(3000), [2, 2]), [
        [0, 3000],
        [0, 0],
      ]);
    }
  });

  test('are checked again after scatterInPlace has changed them', () => {
    const ids = zeros([5000], { dtype: 'int32' });
    const ones = strew.full([5000, 16], 1);
    for (let use = 0; use < 3; use++) segmentReduce(ones, ids, 2);
    scatterInPlace(ids, [7], [1]);
    expectTensor(gather(segmentReduce(ones, ids, 2), 0, { axis: 1 }), [4999, 1]);
    scatterInPlace(ids, [7], [1_000_000]);
    expectError(() => segmentReduce(ones, ids, 2), 'index', /1000000/);
    expectError(() => gather(TENS, ids), 'index', /1000000/);
  });
});

describe('gathers', () => {
  test('pick rows, points and elements', () => {
    expectTensor(gather(ROWS, [2, 0]), [
      [5, 6],
      [1, 2],
    ]);
    expectTensor(gather(ROWS, 1, { axis: -1 }), [2, 4, 6]);
    expectTensor(gather(ROWS, [1, 0, 1], { axis: 1, batchDims: 1 }), [2, 3, 6]);
    expectTensor(
      gatherNd(ROWS, [
        [2, 1],
        [0, 0],
      ]),
      [6, 1],
    );
    expectTensor(gatherElements(ROWS, [[2, 0]]), [[5, 2]]);
    expect(gather(ROWS, []).shape).toEqual([0, 2]);
  });

  test('refuse shapes and axes that do not fit', () => {
    expectError(() => gather(ROWS, [0], { axis: 2 }), 'shape', /^gather: axis.* 2/);
    expectError(() => gather(ROWS, [0], { axis: 0.5 }), 'argument', /axis/);
    expectError(() => gather(1, [0]), 'shape', /^gather/);
    expectError(() => gather(ROWS, [0, 0], { axis: 1, batchDims: 1 }), 'shape', /^gather/);
    expectError(() => gather(ROWS, [0, 0, 0], { batchDims: 1 }), 'shape', /batchDims/);
    expectError(() => gatherNd(ROWS, [[0, 0, 0]]), 'shape', /^gatherNd/);
    expectError(() => gatherElements(ROWS, [0]), 'shape', /^gatherElements/);
    expectError(() => gatherElements(ROWS, [[0, 0, 0]]), 'shape', /^gatherElements/);
  });
});

describe('scatters', () => {
  test('sum duplicates', () => {
    expectTensor(gatherGrad([1, 10, 100], [2, 0, 2], [3]), [10, 0, 101]);
    expectTensor(scatterNd([[1], [1], [3]], [10, 20, 5], [4]), [0, 30, 0, 5]);
    expectTensor(scatterNd([[1], [1]], [true, true], [2]), [false, true]);
    expectTensor(scatterNd([[0], [0]], Int8Array.of(127, 1), [1]), [-128]);
  });

  test('give zeros for no updates', () => {
    expectTensor(scatterNd(zeros([0, 1], { dtype: 'int32' }), [], [3]), [0, 0, 0]);
    expectTensor(scatterNd([], [], [3]), [0, 0, 0]);
    expectTensor(scatterNd([], new Int8Array(0), [1, 2]), [[0, 0]], 'int8');
    expectTensor(gatherGrad([], [], [2]), [0, 0]);
  });

  test('take a shape from an integer tensor', () => {
    expectTensor(scatterNd([[0, 1]], [7], tensor([1n, 2n])), [[0, 7]]);
  });

  test('let the last duplicate replace a whole row', () => {
    expectTensor(
      scatter(
        zeros([1, 2]),
        [0, 0],
        [
          [1, 2],
          [3, 4],
        ],
      ),
      [[3, 4]],
    );
    expectTensor(
      scatterNdUpdate(
        zeros([1, 2]),
        [[0], [0]],
        [
          [1, 2],
          [3, 4],
        ],
      ),
      [[3, 4]],
    );
  });

  test('leave the old value out of addressed cells only', () => {
    const mean = (includeSelf) => scatter([9, 9], [0, 0], [1, 2], { reduce: 'mean', includeSelf });
    expectTensor(mean(undefined), [4, 9]);
    expectTensor(mean(false), [1.5, 9]);
  });

  test.each(['min', 'max'])('propagate NaN through %s in either order', (reduce) => {
    expectTensor(scatter([0, 0], [0, 0, 1, 1], [NaN, 2, 2, NaN], { reduce }), [NaN, NaN]);
  });

  test('accumulate float16 in float32', () => {
    const ones = strew.full([3000], 1, { dtype: 'float16' });
    expectTensor(segmentReduce(ones, new Int32Array(3000), 1), [3000], 'float16');
  });

  test('need updates of the right dtype and shape', () => {
    const x = tensor([1, 2], { dtype: 'int32' });
    const floats = tensor([1]);
    expectTensor(scatter(x, [0], [7]), [7, 2], 'int32');
    expectError(() => scatter(x, [0], floats), 'dtype', /^scatter/, /float32/, /int32/);
    expectError(() => scatter(x, [0], [1.5]), 'dtype', /1\.5/);
    expectError(() => scatter(x, [0], [7], { reduce: 'mean' }), 'dtype', /mean/);
    expectError(() => scatter(x, [0], [7, 8]), 'shape', /\[2\]/, /\[1\]/);
    expectError(() => scatterElements(x, [0], [7, 8]), 'shape', /^scatterElements/);
    expectError(() => scatterNd([[0]], [[1, 2]], [2, 3]), 'shape', /^scatterNd/);
    expectError(() => gatherGrad([1, 2], [0], [3]), 'shape', /^gatherGrad/);
  });
});

describe('scatterInPlace', () => {
  test('is all or nothing', () => {
    const x = tensor(TENS);
    expectError(() => scatterInPlace(x, [0, 1, 3], [1, 2, 3]), 'index', /^scatterInPlace/);
    expectTensor(x, TENS);
  });

  test('is never seen by other tensors', async () => {
    const x = tensor(TENS);
    const others = [
      reshape(x, [3]),
      strew.cast(x, 'float32'),
      strew.stopGradient(x),
      await x.to('wasm'),
    ];
    others.push(...strew.addGrad(x, [3], [3]), strew.sum(x, { axes: [] }), strew.transpose(x));
    scatterInPlace(x, [0], [1]);
    scatterInPlace(others[0], [1], [2]);
    expectTensor(x, [1, 20, 30]);
    expectTensor(others[0], [10, 2, 30]);
    for (const other of others.slice(1)) expectTensor(other, TENS);
  });

  test('reads updates and indices as they were, when they are x itself', () => {
    const x = tensor([1, 2, 0], { dtype: 'int32' });
    scatterInPlace(x, x, x);
    expectTensor(x, [0, 1, 2]);
    scatterInPlace(x, [1, 2, 0], x, { reduce: 'sum' });
    expectTensor(x, [2, 1, 3]);
  });

  test('needs a tensor to write into', () => {
    expectError(() => scatterInPlace([1, 2], [0], [3]), 'argument', /^scatterInPlace/);
  });
});

describe('segments and bags', () => {
  test('skip entries, and fill empty segments', () => {
    expectTensor(segmentReduce([1, 2, 3], [0, -1, 1], 2, { bounds: 'skip' }), [1, 3]);
    expectTensor(segmentReduce([-5], [1], 2, { reduce: 'max' }), [0, -5]);
    expectTensor(segmentReduce([5], [1], 2, { reduce: 'max', fill: -Infinity }), [-Infinity, 5]);
    expectTensor(segmentReduce([5n], [1], 2, { fill: 2n ** 62n + 1n }), [2n ** 62n + 1n, 5n]);
  });

  test('segmentSoftmax is stable, and gives masked entries 0', () => {
    expectTensor(segmentSoftmax([1000, -1000, 1000, -Infinity], [0, 1, 0, 0], 3), [0.5, 1, 0.5, 0]);
  });

  test('gatherReduce ignores an edge with either end skipped', () => {
    const options = { weights: [2, 100, 100, 4], reduce: 'mean', bounds: 'skip', fill: -1 };
    expectTensor(gatherReduce(TENS, [0, 9, 1, 2], [0, 1, 9, 0], 2, options), [70, -1]);
  });

  test('embeddingBag takes even and ragged bags', () => {
    expectTensor(embeddingBag(ROWS, [[0, 2]]), [[6, 8]]);
    const ragged = embeddingBag(ROWS, [0, 2, 1], { offsets: [0, 2, 2], reduce: 'max' });
    expectTensor(ragged, [
      [5, 6],
      [0, 0],
      [3, 4],
    ]);
  });

  test.each([[[0, 3, 2]], [[0, 4]], [[-1, 0]]])('embeddingBag refuses offsets %j', (offsets) => {
    const call = () => embeddingBag(ROWS, [0, 1, 2], { offsets, bounds: 'skip' });
    expectError(call, 'index', /^embeddingBag: offsets/);
  });

  test('refuse lists of the wrong length', () => {
    expectError(() => segmentReduce(TENS, [0, 1], 2), 'shape', /^segmentReduce/);
    expectError(() => segmentReduce(TENS, [0, 0, 0], -1), 'argument', /count/);
    expectError(() => gatherReduce(TENS, [0, 1], [0], 2), 'shape', /^gatherReduce/);
    expectError(() => gatherReduce(TENS, [0], [0], 2, { weights: [1, 2] }), 'shape', /weights/);
    expectError(() => embeddingBag(ROWS, [0, 1]), 'shape', /offsets/);
  });
});
