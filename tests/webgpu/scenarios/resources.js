import { assertEqual, assertFails, assertHolds, filled, overriding, scrambled } from './harness.js';

/** Turns to a device whose use is counted. `countsOf(run)` gives the counts for one stretch. */
async function useCountedDevice(s) {
  let counts = {};
  const counting = (target, names) => {
    const wrap =
      (name) =>
      (...args) => {
        counts[name] = (counts[name] ?? 0) + 1;
        return target[name](...args);
      };
    return Object.fromEntries(names.map((name) => [name, wrap(name)]));
  };
  await s.useDevice((device) => ({
    ...counting(device, ['createBuffer', 'createComputePipeline', 'createBindGroup']),
    queue: counting(device.queue, ['submit', 'writeBuffer']),
  }));
  return async (run) => {
    counts = {};
    run();
    await new Promise((resolve) => setTimeout(resolve));
    return counts;
  };
}

export const resources = {
  async 'nothing touches the GPU before it is asked for'(s) {
    const touched = [];
    const gpu = new Proxy(s.gpu, {
      get(_, name) {
        touched.push(name);
        return overriding(s.gpu, {})[name];
      },
    });
    await s.init({ gpu });
    await s.move(s.gather([1, 2], [0]), 'wasm');
    assertEqual([s.info().webgpu, s.memory().gpuBytes, touched], [null, 0, []]);
    await Promise.all([s.put([1]), s.put([2])]).then(([a, b]) => assertHolds(s.add(a, b), [3]));
    assertEqual(touched.includes('requestAdapter'), true);
  },

  async 'gpuBytes counts what tensors hold, and shared storage once'(s) {
    const expectBytes = (bytes) => assertEqual(s.memory().gpuBytes, bytes);
    const x = await s.put(new Float32Array(1000));
    const flags = await s.put([true, false, true]);
    const shared = s.reshape(x, [10, 100]);
    expectBytes(4003);
    s.scatterInPlace(x, [1], [1]);
    expectBytes(8003);
    s.scope(() => void s.segmentReduce(s.gather(x, [1, 2]), [0, 0], 1));
    s.own(s.grad((t) => s.sum(s.mul(t, t)))(x))[0].dispose();
    expectBytes(8003);
    for (const t of [x, x, flags]) t.dispose();
    expectBytes(4000);
    shared.dispose();
    expectBytes(0);
  },

  async 'a read needs no room in the wasm heap, and a move back fails without it'(s) {
    const x = await s.move(s.arange(10_000), 'webgpu');
    await s.init({ maxMemoryBytes: 0 });
    try {
      await assertHolds(s.add(x, x), (i) => 2 * i);
      await assertFails(() => x.to('wasm'), 'memory', 'to:');
    } finally {
      await s.init({ maxMemoryBytes: Infinity });
    }
    await assertHolds(await s.move(x, 'wasm'), (i) => i);
  },

  async 'a repeated step is one submission, with no new pipeline or buffer'(s) {
    const countsOf = await useCountedDevice(s);
    const x = await s.move(s.full([100, 8], 1), 'webgpu');
    const step = (length) => () =>
      s.scope(() => {
        const ids = filled(Int32Array, length, (i) => scrambled(i, 100));
        s.scatterInPlace(x, ids, s.mul(s.gather(x, ids), 0.5), { reduce: 'sum' });
      });
    assertEqual((await countsOf(step(64))).createComputePipeline > 0, true);
    const { submit, createBuffer, createComputePipeline } = await countsOf(step(63));
    assertEqual({ submit, createBuffer, createComputePipeline }, { submit: 1 });
  },

  async 'a reused index tensor is neither sent nor sorted again, at any row width'(s) {
    const countsOf = await useCountedDevice(s);
    const plain = filled(Int32Array, 1024, (i) => scrambled(i, 200));
    const wide = await s.move(s.zeros([1024, 8]), 'webgpu');
    const narrow = await s.move(s.zeros([1024, 3]), 'webgpu');
    for (const ids of [s.tensor(plain), await s.put(plain)]) {
      const first = await countsOf(() => s.segmentReduce(wide, ids, 200));
      const later = await countsOf(() => s.segmentReduce(narrow, ids, 200));
      // What is left: the uniforms, a pass over the blocks of hot rows, and one over the rows.
      assertEqual(
        [first.createBindGroup > 2, later.writeBuffer, later.createBindGroup],
        [true, 1, 2],
      );
    }
  },

  async 'narrow integer sums, which any order gives alike, are not sorted'(s) {
    const countsOf = await useCountedDevice(s);
    const integers = await s.put(Int32Array.of(1, 2, 3));
    const wrapping = await countsOf(() =>
      s.segmentReduce(integers, [1, 0, 1], 2, { dtype: 'int32' }),
    );
    const exact = await countsOf(() => s.segmentReduce(integers, [1, 0, 1], 2));
    // One dispatch adds to the cleared result. An exact sum then checks that the totals fit.
    assertEqual([wrapping.createBindGroup, exact.createBindGroup], [1, 2]);
  },

  async 'what is kept for a freed index tensor is used again'(s) {
    const countsOf = await useCountedDevice(s);
    const values = await s.move(s.zeros([5000]), 'webgpu');
    const step = () => s.scope(() => void s.segmentReduce(values, s.arange(5000), 5000));
    for (let warmUp = 0; warmUp < 3; warmUp++) await countsOf(step);
    assertEqual((await countsOf(step)).createBuffer, undefined);
  },
};
