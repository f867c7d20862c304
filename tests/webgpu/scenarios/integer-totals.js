import * as strew from 'strew';
import { TOTAL_CALLS } from '../../support/total-calls.js';
import { checkTotals } from '../../support/total-properties.js';
import { webgpuDevice } from '../devices.js';
import { assertEqual, assertFails, assertHolds, errorOf } from './harness.js';

const agreesWithBigints = (op) => async () => {
  const device = webgpuDevice(op);
  const dtypes = ['int32', 'int32', 'int32', 'uint32', 'uint32', 'int8', 'bool'];
  const tally = await checkTotals(strew, device, op, { runs: 90, dtypes, counts: [1, 2, 7, 130] });
  assertEqual([tally.fitted > 20, tally.overflowed > 2], [true, true]);
  await checkTotals(strew, device, op, { runs: 6, dtypes: ['int32'], counts: [4500] });
};

export const integerTotals = {
  ...Object.fromEntries(
    Object.keys(TOTAL_CALLS).map((op) => [`${op} agrees with bigints`, agreesWithBigints(op)]),
  ),

  async 'a fill is no part of a total'(s) {
    const a = await s.put([[2e9, -2e9, 3]], { dtype: 'int32' });
    const b = await s.put([[2e9, 2e9, 2]], { dtype: 'int32' });
    await assertHolds(s.gatherDot(a, [0, -1], b, [0], { bounds: 'skip', fill: -7 }), [6, -7]);
  },

  async 'an overflow fails each read of what is computed from it, with the message of wasm'(s) {
    const values = Int32Array.of(2e9, 2e9);
    const { message } = await errorOf(() => s.sum(values));
    const x = await s.put(values);
    const derived = s.add(s.sum(x), 1);
    await assertFails(() => derived.read(), 'dtype', message);
    await assertHolds(s.sum(x, { dtype: 'int32' }), [-294967296]);

    const bags = strew.compile((table) => strew.sum(strew.gather(table, [[0, 1]]), { axes: 1 }));
    try {
      await assertFails(() => s.own(bags(x)).read(), 'dtype', 'a total does not fit int32');
    } finally {
      bags.dispose();
    }
  },
};
