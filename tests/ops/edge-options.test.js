import * as strew from 'strew';
import { expectError, expectTensor } from '../support/expect.js';

const { embeddingBag, gather, gatherDot, gatherReduce, grad, sum, tensor, zeros } = strew;

const ROWS = [
  [1, 2],
  [3, 4],
  [5, 6],
];

beforeAll(() => strew.init());

const scoped = (name, body) => test(name, () => void strew.scope(body));

scoped("'edge' never wraps, as 'clamp' does", () => {
  expectTensor(gather([10, 20, 30], [-1, -4, 3], { bounds: 'edge' }), [10, 10, 30]);
  expectTensor(gather([10, 20, 30], [-1, -4, 3], { bounds: 'clamp' }), [30, 10, 30]);
  const empty = zeros([0]);
  expectError(() => gather(empty, [0], { bounds: 'edge' }), 'index');
});

describe('embeddingBag', () => {
  scoped('takes offsets that end with the number of ids', () => {
    const bags = (offsets) => embeddingBag(ROWS, [0, 2, 1], { offsets, includeLastOffset: true });
    expectTensor(bags([0, 2, 3]), [
      [6, 8],
      [3, 4],
    ]);
    expectError(() => bags([0, 2]), 'index', 'offsets', '3');
    expectError(() => bags([]), 'shape', 'offsets');
  });

  scoped('leaves padding out of means and gradients', () => {
    const mean = (table) =>
      embeddingBag(table, [[0, 2, 1, 2]], { reduce: 'mean', paddingIndex: -1 });
    expectTensor(mean(ROWS), [[2, 3]]);
    expectTensor(grad((table) => sum(mean(table)))(tensor(ROWS))[0], [
      [0.5, 0.5],
      [0.5, 0.5],
      [0, 0],
    ]);
    expectError(() => embeddingBag(ROWS, [[0]], { paddingIndex: 3 }), 'index', 'paddingIndex');
  });
});

describe('a lone update', () => {
  scoped('stands for every entry', () => {
    expectTensor(strew.segmentReduce(1, [2, 0, 2], 3), [1, 0, 2]);
    expectTensor(strew.segmentArgmax(1, [2, 0, 2], 3), [1, -1, 0]);
    expectTensor(strew.segmentSoftmax(1, [2, 0, 2], 3), [0.5, 1, 0.5]);
    expectTensor(strew.scatterNd([[1], [1]], 2, [2, 2]), [
      [0, 0],
      [4, 4],
    ]);
  });

  scoped('has the sum of their gradients', () => {
    const loss = (update) => sum(strew.scatter(ROWS, [0, 0, 2], update, { reduce: 'sum' }));
    expect(grad(loss)(tensor(1))[0].item()).toBe(6);
  });
});

scoped('weights that follow no leading axes of a row are refused', () => {
  const [x, weights] = [zeros([3, 2, 4]), zeros([1, 4])];
  expectError(() => gatherReduce(x, [0], [0], 1, { weights }), 'shape', 'weights', '[1, 4]');
});

scoped('gatherDot names the argument at fault', () => {
  expectError(() => gatherDot(ROWS, [0], [[1, 2, 3]], [0]), 'shape', '[3, 2]', '[1, 3]');
  expectError(() => gatherDot(ROWS, [0], ROWS, [3]), 'index', 'bIds');
  expectError(() => gatherDot(ROWS, [0, 1], ROWS, [0, 1, 2]), 'shape', '[2]', '[3]');
});
