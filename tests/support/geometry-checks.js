// Angles, remainders and lengths at extreme magnitudes, as checks for on-any-device.js.

import * as strew from 'strew';
import { reference } from '../reference/index.js';
import { assertNear } from './on-any-device.js';

const { atan2, cos, grad, mod, norm, sin, stack, sum } = strew;

const floats = (values) => Float32Array.from(values);
const rounded = (values) => [...floats(values)];
const pairsOf = (values) => values.flatMap((a) => values.map((b) => [a, b]));
const SPECIAL = [0, -0, 1, -2.5, 1e-30, -3e38, Infinity, -Infinity, NaN];

export const GEOMETRY = {
  async 'sin and cos hold for an angle of any size'({ put, run }) {
    const powers = Array.from({ length: 160 }, (_, at) => 1.37 * (-2) ** (at - 33));
    // Results are tiny beside a multiple of π/2, so a poor reduction shows there.
    const quarters = [1, 2, 3, 22, 355, 1e4, 667_000, 1e7].map((count) => (count * Math.PI) / 2);
    const angles = rounded([...powers, ...quarters, ...SPECIAL]);
    const x = await put(floats(angles));
    await assertNear(run(sin, x), angles.map(Math.sin), 'sin');
    await assertNear(run(cos, x), angles.map(Math.cos), 'cos');
  },

  async 'sin and cos read every digit of an integer'({ put, run }) {
    const sizes = [0, 1, 355, 2 ** 24 + 1, 1_700_000_001, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1];
    for (const angles of [Int32Array.from(sizes, (size) => -size), Uint32Array.from(sizes)]) {
      const x = await put(angles);
      await assertNear(run(sin, x), Array.from(angles, Math.sin), 'sin');
      const doubled = run((given) => cos(given).mul(2), x);
      await assertNear(
        doubled,
        Array.from(angles, (angle) => 2 * Math.cos(angle)),
        'cos',
      );
    }
  },

  async 'atan2 has the signs and limits of Math.atan2'({ put, run }) {
    const pairs = pairsOf(rounded(SPECIAL));
    const [y, x] = [0, 1].map((side) => floats(pairs.map((pair) => pair[side])));
    const expected = rounded(pairs.map(([a, b]) => Math.atan2(a, b)));
    await assertNear(run(atan2, await put(y), await put(x)), expected);
  },

  async 'mod is exact, however large the quotient'({ put, run }) {
    const pairs = pairsOf(rounded([...SPECIAL, 0.1, 7, -7, 1e20, 2 ** 24]));
    const [x, y] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
    const plain = (data) => ({ dtype: 'float32', shape: [data.length], data });
    const { data } = reference.mod(plain(x), plain(y));
    await assertNear(run(mod, await put(floats(x)), await put(floats(y))), data);
    const ints = await put(Int32Array.of(-7, 7, -(2 ** 31)));
    const remainders = (v) => stack([mod(v, 3), mod(v, -3), mod(v, -1)]);
    await assertNear(run(remainders, ints), [2, 1, 1, -1, -2, -2, 0, 0, 0]);
  },

  async 'norm and its gradient hold at any magnitude, and at 0'({ put, run }) {
    for (const axis of [0, 1]) {
      const lengths = (v) => norm(axis === 1 ? v : v.transpose(), { axis });
      const slopes = (v) => grad((u) => sum(lengths(u)))(v)[0];
      for (const size of [1e-30, 1, 1e20, 1e37]) {
        const x = await put(floats([3 * size, -4 * size, 0, 0]), { shape: [2, 2] });
        await assertNear(run(lengths, x), [5 * size, 0], `norm at ${size}`);
        await assertNear(run(slopes, x), [0.6, -0.8, 0, 0], `its gradient at ${size}`);
      }
      const wild = await put([1, -Infinity, NaN, 1, Infinity, NaN], { shape: [3, 2] });
      await assertNear(run(lengths, wild), [Infinity, NaN, NaN]);
    }
  },

  async 'the gradient of atan2 holds at any magnitude, and is 0 at the origin'({ put, run }) {
    for (const size of [1e-30, 1, 1e30]) {
      const [y, x] = [await put(floats([3 * size, 0])), await put(floats([4 * size, 0]))];
      const slopes = (...sides) => stack(grad((a, b) => sum(atan2(a, b)))(...sides));
      await assertNear(run(slopes, y, x), [0.16 / size, 0, -0.12 / size, 0]);
    }
  },
};
