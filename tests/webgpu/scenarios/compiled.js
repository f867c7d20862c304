import { assertAsOnWasm, placesOf, useCounting, whole } from './compiling.js';
import { assertEqual, assertFails, assertHolds, errorOf, overriding } from './harness.js';

export const compiled = {
  async 'an element-wise region is one dispatch, with broadcasts, casts and several results'(s) {
    const counts = await useCounting(s);
    function fn(x, row, column) {
      const y = s.add(s.mul(x, row), column);
      const rounded = s.cast(s.cast(s.mul(y, 33), 'float16'), 'int32');
      return [y, s.where(s.less(y, 20), rounded, -1)];
    }
    const places = await assertAsOnWasm(s, fn, [
      whole(s, 0, 5, 7),
      whole(s, 1, 7),
      whole(s, 2, 5, 1),
    ]);
    assertEqual([places, counts.dispatches], [['fused webgpu'], 1]);
  },

  async 'a region with more tensors or numbers than one dispatch can have is split'(s) {
    const counts = await useCounting(s);
    const many = Array.from({ length: 12 }, (_, seed) => whole(s, seed, 9));
    await assertAsOnWasm(s, (...xs) => [xs.reduce((a, b) => s.add(a, b))], many);
    assertEqual(counts.dispatches, 2);
    const steps = Array.from({ length: 80 }, (_, i) => i + 1);
    await assertAsOnWasm(s, (x) => [steps.reduce((a, b) => s.add(a, b), x)], [many[0]]);
    assertEqual(counts.dispatches, 4);
  },

  async 'chains are fused, and gradients stay on the device'(s) {
    const ids = [2, 0, 2, 1];
    const pass = (x) => s.segmentReduce(s.gather(x, ids), [0, 0, 1, 1], 2);
    assertEqual(await assertAsOnWasm(s, (x) => [pass(x)], [whole(s, 0, 3, 4)]), [
      'gatherReduce webgpu',
    ]);
    const loss = (x, y, _unused) => s.add(s.sum(s.mul(pass(x), pass(x))), s.sum(y));
    await assertAsOnWasm(s, s.grad(loss), [whole(s, 0, 3, 4), whole(s, 1, 2), whole(s, 2, 3000)]);
  },

  async 'it sees the present values of what it closes over'(s) {
    let table = await s.put([1, 2, 3]);
    const f = s.compile((ids) => [s.gather(s.mul(table, 2), ids), s.add(ids, 1)]);
    const ids = Int32Array.of(2, 0);
    await assertHolds(s.own(f(ids))[0], [6, 2]);
    s.scatterInPlace(table, [0], [5]);
    const [picked, onWasm] = s.own(f(ids));
    await assertHolds(picked, [6, 10]);
    assertEqual(onWasm.toArray(), [3, 1]);
    table.dispose();
    table = await s.put([7, 8, 9]);
    await assertHolds(s.own(f(ids))[0], [18, 14]);
    await assertFails(() => f(Int32Array.of(0, 3)), 'index', 'gather: indices[1] is 3');
    await assertFails(() => s.own(f(s.cast(table, 'int32')))[0].read(), 'index', 'is 7');
    f.dispose();
  },

  async 'a wasm tensor that it closes over is seen as it is now, however it was changed'(s) {
    let weights = s.tensor([1, 2]);
    const x = await s.put([10, 100]);
    const f = s.compile((t) => s.mul(t, weights));
    const changes = [
      [() => {}, [10, 200]],
      [() => {}, [10, 200]],
      [() => s.scatterInPlace(weights, [0], [3]), [30, 200]],
      [() => weights.set([4, 5]), [40, 500]],
      [() => weights.set(s.tensor([6, 7])), [60, 700]],
      [() => (weights = s.tensor([8, 9])), [80, 900]],
    ];
    for (const [change, expected] of changes) {
      change();
      await assertHolds(s.own(f(x)), expected);
    }
    f.dispose();
  },

  async 'a dot of integers, whose products wrap, is no gatherDot'(s) {
    const dots = (x) => [s.sum(s.mul(s.gather(x, [0, 2]), s.gather(x, [1, 1])), { axes: 1 })];
    const table = whole(s, 0, 3, 4);
    assertEqual(await assertAsOnWasm(s, dots, [table]), ['gatherDot webgpu']);
    assertEqual(
      await assertAsOnWasm(s, dots, [s.cast(table, 'int32')]),
      ['fused', 'sum'].map((op) => `${op} webgpu`),
    );
  },

  async 'a fused op that needs too many bindings runs as its parts'(s) {
    // Each table is bound in five windows: the fused op reads both, and each gather only one.
    await s.useDevice(({ limits }) => ({
      limits: overriding(limits, { maxStorageBufferBindingSize: 1024 }),
    }));
    const dots = (x, y) => [
      s.sum(s.mul(s.gather(x, [0, 319]), s.gather(y, [300, 1])), { axes: 1 }),
    ];
    const places = await assertAsOnWasm(s, dots, [whole(s, 0, 320, 4), whole(s, 1, 320, 4)]);
    assertEqual(places[0], 'gather webgpu');
  },

  async 'a failure within a fused op has the message of the eager call'(s) {
    const pass = (x, from, to) => s.segmentReduce(s.gather(x, from), to, 2);
    const f = s.compile(pass);
    const [good, bad] = [Int32Array.of(0, 1), Int32Array.of(0, 7)];
    for (const [dtype, from, to] of [
      ['float32', bad, good],
      ['float32', good, bad],
      ['float32', bad, bad],
      ['float64', good, good],
      ['float64', bad, good],
    ]) {
      const x = await s.put([[1], [2]], { dtype });
      const { code, message } = await errorOf(() => pass(x, from, to));
      await assertFails(() => f(x, from, to), code, message);
    }
    f.dispose();
  },

  async 'it may update a tensor from outside, and keep state'(s) {
    const table = await s.put([1, 2, 3]);
    let total = await s.put([0]);
    const f = s.compile((ids) => {
      const rows = s.gather(table, ids);
      s.scatterInPlace(table, ids, s.mul(s.add(rows, 1), 2));
      total = s.add(total, s.sum(rows));
      assertEqual(total.device, 'webgpu');
      return total;
    });
    for (const expected of [4, 16]) await assertHolds(s.own(f([0, 2])), [expected]);
    await assertHolds(table, [10, 2, 18]);
    f.dispose();
  },

  async 'one function serves both devices, and fails as eager calls do'(s) {
    const f = s.compile((x) => s.neg(s.neg(x)));
    for (const device of ['wasm', 'webgpu', 'wasm']) {
      const y = s.own(f(await s.move(s.tensor([1, 2]), device)));
      assertEqual([y.device, placesOf(f)], [device, [`fused ${device}`]]);
    }
    const wide = await s.put([1], { dtype: 'float64' });
    await assertFails(() => f(wide), 'device', 'neg: x has dtype float64');
    f.dispose();
  },
};
