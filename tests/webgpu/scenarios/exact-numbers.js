import {
  assertExact,
  COMPARISONS,
  everyPair,
  nearTies,
  randomPair,
} from '../../support/exact-numbers.js';
import { assertEqual, assertFails, assertHolds } from './harness.js';

const check = (s, op, args) => assertExact(s, (x) => x.to('webgpu'), op, args);
const INTEGERS = ['int32', 'uint32'];

export const exactNumbers = {
  async 'comparisons of two dtypes are exact'(s) {
    const dtypes = [...INTEGERS, 'float32', 'int64', 'uint64', 'float64', 'bool'];
    for (const [i, a] of dtypes.entries()) {
      for (const [j, b] of dtypes.slice(i).entries())
        await check(s, COMPARISONS[(i + j) % 6], j % 2 ? everyPair(a, b) : everyPair(b, a));
    }
  },

  async 'plain numbers beside integers are not rounded, eagerly or compiled'(s) {
    const ids = await s.put(Int32Array.of(20000000, 20000001, -5));
    const select = (x) => s.where(s.less(x, 20000000.5), 0, s.clip(x, 0, Infinity));
    const compiled = s.compile(select);
    for (const run of [select, compiled]) await assertHolds(s.own(run(ids)), [0, 20000001, 0]);
    compiled.dispose();
    await assertHolds(s.equal(ids, [20000001, 20000001, 0.1]), [0, 1, 0]);
    await assertHolds(s.greater(2n ** 63n + 1n, ids), [1, 1, 1]);
    await assertHolds(s.concat([ids, [7]]), [20000000, 20000001, -5, 7]);
  },

  async 'the quotient of integers is rounded once'(s) {
    for (const a of INTEGERS) {
      for (const b of INTEGERS) {
        await check(s, 'div', everyPair(a, b));
        await check(s, 'div', randomPair(a, b));
      }
    }
    await check(s, 'div', nearTies());
    const share = s.compile((mask) => s.mul(s.div(s.sum(mask), 4), 100));
    await assertHolds(s.own(share(await s.put([true, false, true, true]))), [75]);
    share.dispose();
  },

  async 'quotients round towards zero or down'(s) {
    for (const dtype of [...INTEGERS, 'float32']) {
      const pair = everyPair(dtype, dtype, (value) => dtype === 'float32' || value !== 0);
      await check(s, 'div', [...pair, { rounding: 'trunc' }]);
      // A float quotient past 2^24 is whole already, and the devices may round it differently.
      const isSmall = (value) => !(Math.abs(value) > 2 ** 23) || Math.abs(value) === Infinity;
      const data = pair[0].data.filter((value) => dtype !== 'float32' || isSmall(value));
      await check(s, 'floorDiv', [{ dtype, shape: [data.length, 1], data }, pair[1]]);
    }
    const x = await s.put(Int32Array.of(-7, 0));
    await assertFails(() => s.floorDiv(1, x).read(), 'argument', 'floorDiv', 'element 1');
  },

  async 'a tensor on the GPU is no number'(s) {
    const x = await s.put([1]);
    await assertFails(() => x < 9, 'device', 'read()');
    assertEqual(`${x}`, x.toString());
  },
};
