import { assertEqual, assertFails, assertHolds, filled, overriding } from './harness.js';

const DEFAULT_BINDING = 2 ** 27;
const DEFAULT_BUFFER = 2 ** 28;

/** The device claims these limits, so small tensors take the paths of huge ones. */
const claiming = (limits) => (device) => ({ limits: overriding(device.limits, limits) });

export const limits = {
  async "a device is asked for the adapter's own limits"(s) {
    let adapter;
    let device;
    const requestDevice = async (options) => {
      device = await adapter.requestDevice(options);
      return device;
    };
    const requestAdapter = async (options) => {
      adapter = await s.gpu.requestAdapter(options);
      return overriding(adapter, { requestDevice });
    };
    await s.init({ gpu: { requestAdapter } });
    await s.put([1]);
    for (const name of ['maxBufferSize', 'maxStorageBufferBindingSize']) {
      assertEqual(device.limits[name], adapter.limits[name]);
    }
    device.destroy();
  },

  async 'work past one dispatch dimension is all done'(s) {
    // One more than 65,535 workgroups of 128 threads reach, and twice 4,194,241.
    const count = 65_535 * 128 + 1;
    const x = await s.put(Int32Array.of(5, 6, 7));
    const picked = s.gather(
      x,
      filled(Int32Array, count, (i) => i % 3),
    );
    await assertHolds(s.add(picked, 1), (i) => 6 + (i % 3));
    await assertHolds(s.sum(picked), [6 * count - 1]);
  },

  async 'a scatter of more than 4,194,241 updates loses none'(s) {
    const count = 4_194_241 + 59;
    const ones = await s.move(s.full([count], 1), 'webgpu');
    const ids = await s.put(filled(Uint8Array, count, (i) => i % 100));
    for (const values of [ones, s.cast(ones, 'int32')]) {
      await assertHolds(s.segmentReduce(values, ids, 100), () => count / 100);
    }
  },

  async 'the last row of a table past the binding size is read and written'(s) {
    const device = await s.useDevice();
    assertEqual(device.limits.maxStorageBufferBindingSize, DEFAULT_BINDING);
    const host = s.zeros([32_769, 1024]);
    const rows = s.tensor(
      filled(Float32Array, 3072, (i) => i + 1),
      { shape: [3, 1024] },
    );
    const ids = [0, 32_767, 32_768];
    const table = await s.move(s.scatterInPlace(host, ids, rows), 'webgpu');
    await assertHolds(s.gather(table, [32_768]), (i) => 2049 + i);
    await assertHolds(s.embeddingBag(table, [ids]), (i) => 3075 + 3 * i);
    s.scatterInPlace(table, ids, s.gather(table, ids), { reduce: 'sum' });
    await assertHolds(s.gather(table, await s.put(Int32Array.from(ids))), (i) => 2 * (i + 1));
  },

  async 'every kernel works across bindings and dispatch dimensions'(s) {
    const small = { maxStorageBufferBindingSize: 4096, maxComputeWorkgroupsPerDimension: 7 };
    await s.useDevice(claiming(small));
    const host = s.tensor(
      filled(Float32Array, 1500, (i) => i % 23),
      { shape: [125, 12] },
    );
    const moved = await s.move(host, 'webgpu');
    const ids = filled(Int32Array, 125, (i) => 124 - (i % 50));
    const many = filled(Int32Array, 700, (i) => (i * 31) % 125);
    const calls = [
      (x) => s.gather(x, ids),
      (x) => s.scatter(x, ids, x, { reduce: 'sum' }),
      (x) => s.gatherReduce(x, many, many.toReversed(), 125),
      (x) =>
        s.gatherReduce(
          x,
          many,
          many.map((id) => id % 3),
          3,
        ),
      (x) =>
        s.segmentReduce(
          s.cast(s.slice(x, [0, 0], [125, 3]), 'int32'),
          ids.map((id) => 4 * id),
          500,
        ),
      (x) => s.mul(x, s.sum(x, { axes: 0 })),
      (x) => s.matmul(s.transpose(x), x),
      (x) => s.concat([x, x], { axis: 1 }),
    ];
    for (const call of calls) await assertHolds(call(moved), call(host).data());
  },

  async 'an op that needs more bindings than the device has is refused'(s) {
    await s.useDevice(claiming({ maxStorageBufferBindingSize: 256 }));
    const x = await s.move(s.full([1024], 2), 'webgpu');
    await assertFails(() => s.neg(x), 'memory', 'neg', 'bindings');
    await assertFails(() => s.scatterInPlace(x, [0], [1]), 'memory', 'bindings');
    await assertHolds(x, () => 2);
  },

  async 'a result past the buffer limit is refused at the call'(s) {
    const device = await s.useDevice();
    assertEqual(device.limits.maxBufferSize, DEFAULT_BUFFER);
    const row = await s.move(s.full([1, 1024], 3), 'webgpu');
    const ids = new Int32Array(DEFAULT_BUFFER / 4096 + 1);
    await assertFails(() => s.gather(row, ids), 'memory', 'gather', `${DEFAULT_BUFFER}`);
    await assertHolds(s.gather(row, [0]), () => 3);
  },

  async 'a tensor past the buffer limit is not moved, and one at the limit is'(s) {
    await s.useDevice(claiming({ maxBufferSize: 4000 }));
    await assertFails(
      () => s.put(new Float32Array(1001)),
      'memory',
      'to:',
      '4004',
      'maxBufferSize',
    );
    await assertHolds(s.add(await s.put(new Float32Array(1000)), 1), () => 1);
  },

  async 'empty tensors move, and take part in ops'(s) {
    const [none, x] = [await s.put([], { shape: [0, 4] }), await s.put([[1, 2, 3, 4]])];
    const noIds = await s.put(new Int32Array(0));
    const results = [
      [none, [0, 4], []],
      [s.gather(x, noIds), [0, 4], []],
      [s.add(none, x), [0, 4], []],
      [s.gather(none, [3], { bounds: 'skip' }), [1, 4], [0, 0, 0, 0]],
      [s.scatter(x, noIds, none), [1, 4], [1, 2, 3, 4]],
      [s.segmentReduce(none, noIds, 1, { fill: 9 }), [1, 4], [9, 9, 9, 9]],
      [s.sum(none, { axes: 0 }), [4], [0, 0, 0, 0]],
      [s.matmul(s.transpose(none), none), [4, 4], () => 0],
    ];
    for (const [result, shape, values] of results) {
      assertEqual([result.device, (await s.move(result, 'wasm')).shape], ['webgpu', shape]);
      await assertHolds(result, values);
    }
  },
};
