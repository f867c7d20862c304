import { assertLongSums, TERMS } from '../../support/long-sums.js';
import { assertHolds } from './harness.js';

const longSums = Object.entries(TERMS).map(([name, term]) => [
  `long sums of ${name} meet the bounds`,
  async (s) => {
    await assertLongSums(s, s.put, term, 50_000, 2);
    await assertLongSums(s, s.put, term, 10_000, 8);
  },
]);

export const accuracy = {
  ...Object.fromEntries(longSums),

  async 'a segment that is all masked has no attention'(s) {
    const scores = await s.put([2, -Infinity, -Infinity, -Infinity]);
    await assertHolds(s.segmentSoftmax(scores, [0, 0, 1, 1], 2), [1, 0, 0, 0]);
  },
};
