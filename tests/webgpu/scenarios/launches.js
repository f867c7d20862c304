// How work reaches the device: on the least of devices, in bounded pieces, and through cached
// pipelines.
import { assertEqual, assertFails, assertHolds, filled, overriding } from './harness.js';

/**
 * Turns to a device that runs only dispatches of one workgroup, so that a large op costs nothing.
 * `submits` gets, for each submit, the workgroups of each of its dispatches. While `breaks` holds
 * for a shader's text, it does not compile.
 */
async function useIdleDevice(s, breaks = () => false) {
  const submits = [];
  const recorded = new Map();
  await s.useDevice((device) => ({
    createShaderModule: ({ code }) =>
      device.createShaderModule({ code: breaks(code) ? '?' : code }),
    createCommandEncoder() {
      const encoder = device.createCommandEncoder();
      const dispatches = [];
      function beginComputePass() {
        const pass = encoder.beginComputePass();
        function dispatchWorkgroups(x, y) {
          dispatches.push(x * y);
          if (x * y === 1) pass.dispatchWorkgroups(1);
        }
        return overriding(pass, { dispatchWorkgroups });
      }
      function finish() {
        const commands = encoder.finish();
        recorded.set(commands, dispatches);
        return commands;
      }
      return overriding(encoder, { beginComputePass, finish });
    },
    queue: overriding(device.queue, {
      submit(list) {
        const dispatches = list.flatMap((commands) => recorded.get(commands));
        if (dispatches.length > 0) submits.push(dispatches);
        device.queue.submit(list);
      },
    }),
  }));
  return submits;
}

const sum = (values) => values.reduce((a, b) => a + b, 0);
const zerosOnGpu = (s, shape) => s.move(s.zeros(shape), 'webgpu');

export const launches = {
  async 'a GPU with only the compatibility level is asked for that second'(s) {
    const levels = [];
    function requestAdapter(options) {
      levels.push(options.featureLevel ?? 'core');
      return options.featureLevel === 'compatibility' ? s.gpu.requestAdapter(options) : null;
    }
    await s.init({ gpu: { requestAdapter } });
    await assertHolds(s.sum(await s.put([1, 2, 3])), [6]);
    assertEqual(levels, ['core', 'compatibility']);
  },

  async 'two 4-bit tables meet within the default bindings'(s) {
    await s.useDevice();
    const rows = (salt) =>
      s.tensor(
        filled(Float32Array, 40, (i) => ((i * salt) % 16) + (i >> 3)),
        { shape: [5, 8] },
      );
    const hosted = [3, 5].map((salt) => s.quantize(rows(salt), { bits: 4 }));
    const moved = [];
    for (const { codes, scales, biases, bits } of hosted) {
      const tensors = s.own([codes, scales, biases]).map((part) => s.move(part, 'webgpu'));
      const [c, scale, bias] = await Promise.all(tensors);
      moved.push({ codes: c, scales: scale, biases: bias, bits });
    }
    const dots = ([a, b]) => s.gatherDot(a, [4, 0, 2], b, [1, 1, 3]);
    const expected = dots(hosted).data();
    const actual = await dots(moved).read();
    assertEqual(
      actual.map((value, i) => Math.abs(value / expected[i] - 1) < 1e-5),
      Float32Array.of(1, 1, 1),
    );
  },

  async 'a launch that takes several dispatches does all its work once'(s) {
    await s.useDevice((device) => ({
      limits: overriding(device.limits, { maxComputeWorkgroupsPerDimension: 2 }),
    }));
    const host = s.tensor(
      filled(Float32Array, 140 * 100, (i) => i % 11),
      { shape: [140, 100] },
    );
    const moved = await s.move(host, 'webgpu');
    const ids = filled(Int32Array, 140, (i) => (i * i) % 140);
    const calls = [
      (x) => s.scatter(x, ids, x, { reduce: 'sum' }),
      (x) => s.cumsum(x, { axis: 1 }),
      (x) => s.matmul(x, s.transpose(x)),
      (x) => s.own(Object.values(s.nearest(x, x, 2)))[1],
    ];
    for (const call of calls) await assertHolds(call(moved), call(host).data());
  },

  async 'no submit holds more than 20 GFLOP of a product or a search'(s) {
    const submits = await useIdleDevice(s);
    const marker = await s.put([0]);
    const [wide, table] = [await zerosOnGpu(s, [2048, 4096]), await zerosOnGpu(s, [30_000, 128])];
    const jobs = [
      [2 * 2048 * 4096 * 2048, () => s.matmul(wide, s.reshape(wide, [4096, 2048]))],
      [2 * 30_000 * 128 * 30_000, () => s.own(Object.values(s.nearest(table, table, 1)))],
    ];
    for (const [flops, run] of jobs) {
      submits.length = 0;
      run();
      await marker.read();
      assertEqual(submits.length >= flops / 20e9 && submits.length < flops / 2e9, true);
    }
  },

  async 'a row softmax is one dispatch, and a search of many queries is a few'(s) {
    const submits = await useIdleDevice(s);
    const [queries, table] = [
      await zerosOnGpu(s, [1000, 128]),
      await zerosOnGpu(s, [100_000, 128]),
    ];
    await s.softmax(queries).read();
    assertEqual(submits.splice(0).flat().length, 1);
    await s.own(Object.values(s.nearest(table, queries, 10)))[1].read();
    assertEqual(sum(submits.map(({ length }) => length)) <= 40, true);
  },

  async 'a batch of several submits is refused as a whole'(s) {
    let isBroken = false;
    const submits = await useIdleDevice(s, (code) => isBroken && code.includes('floor('));
    const [x, long] = [await s.put([1, 2, 3]), await zerosOnGpu(s, [1024, 16_384])];
    const tall = s.reshape(long, [16_384, 1024]);
    function step() {
      s.scatterInPlace(x, [0], [9]);
      s.matmul(long, tall);
      s.floor(x);
    }
    isBroken = true;
    step();
    await assertFails(() => x.read(), 'device', 'refused');
    assertEqual(submits.length > 1, true);
    await assertHolds(x, [1, 2, 3]);
    isBroken = false;
    step();
    await assertHolds(x, [9, 2, 3]);
  },
};
