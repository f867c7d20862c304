import { assertEqual, assertFails, assertHolds, overriding } from './harness.js';

/** Turns to a device that can be told to fail; while `broken.memory` is set, no buffer is valid. */
async function useBreakableDevice(s) {
  const broken = { memory: false, shaders: false, host: false };
  const scopes = [];
  await s.useDevice((device) => ({
    createShaderModule: ({ code }) =>
      device.createShaderModule({ code: broken.shaders ? '?' : code }),
    createBuffer(descriptor) {
      if (broken.host) throw new RangeError('the host gave up');
      if (!broken.memory) return device.createBuffer(descriptor);
      scopes.findLast(({ filter }) => filter === 'out-of-memory').error = { message: 'no room' };
      return device.createBuffer({ ...descriptor, usage: 0 });
    },
    pushErrorScope(filter) {
      scopes.push({ filter });
      device.pushErrorScope(filter);
    },
    popErrorScope() {
      const { error } = scopes.pop();
      return device.popErrorScope().then((caught) => error ?? caught);
    },
  }));
  return broken;
}

/** Turns to a `GPU` whose devices are listed as it makes them. */
async function useListedDevices(s) {
  const devices = [];
  async function requestAdapter(options) {
    const adapter = await s.gpu.requestAdapter(options);
    async function requestDevice(descriptor) {
      devices.push(await adapter.requestDevice(descriptor));
      return devices.at(-1);
    }
    return overriding(adapter, { requestDevice });
  }
  await s.init({ gpu: { requestAdapter } });
  return devices;
}

export const faults = {
  async 'a gpu option that is no GPU is an error on first use'(s) {
    await s.init({ gpu: {} });
    await assertFails(() => s.put([1]), 'device', 'GPU or GPUDevice');
  },

  async 'a refused adapter or device is an error, and may be asked for again'(s) {
    const refuse = () => Promise.reject(new Error('blocked'));
    const none = async () => null;
    const answers = [none, none, refuse, async () => ({ limits: {}, requestDevice: refuse })];
    const requestAdapter = () => answers.shift()?.() ?? s.gpu.requestAdapter();
    await s.init({ gpu: { requestAdapter } });
    for (const reason of ['no adapter', 'blocked', 'blocked']) {
      await assertFails(() => s.put([1]), 'device', 'WebGPU is not available', reason);
      assertEqual(s.info().webgpu, null);
    }
    await assertHolds(await s.put([1]), [1]);
  },

  async 'running out of memory fails the move, the op or the read, and nothing else'(s) {
    const broken = await useBreakableDevice(s);
    const x = await s.move(s.full([1000], 2), 'webgpu');
    broken.memory = true;
    await assertFails(() => s.put(new Float32Array(5000)), 'memory', 'to:', 'out of memory');
    await assertFails(() => x.read(), 'memory', 'read:', 'no room');
    const spoiled = s.mul(x, 2);
    broken.memory = false;
    const derived = s.neg(spoiled);
    for (const t of [derived, spoiled]) await assertFails(() => t.read(), 'memory', 'no room');
    await assertFails(() => s.neg(spoiled), 'memory', 'neg:');
    for (const t of [derived, spoiled]) t.dispose();
    await assertHolds(s.mul(x, 2), () => 4);
  },

  async 'a validation error fails the read, and the op works once its cause is gone'(s) {
    const broken = await useBreakableDevice(s);
    const [x, ids] = [await s.put([1, 2, 3]), await s.put(Int32Array.of(2, 0))];
    broken.shaders = true;
    await assertFails(() => s.gather(x, ids).read(), 'device', 'the GPU refused the work');
    broken.shaders = false;
    await assertHolds(s.gather(x, ids), [3, 1]);
  },

  async 'an update in place that the device refuses leaves the table as it was'(s) {
    const broken = await useBreakableDevice(s);
    const x = await s.put([1, 2, 3]);
    broken.shaders = true;
    s.scatterInPlace(x, [0], [9]);
    await assertFails(() => x.read(), 'device', 'refused');
    broken.shaders = false;
    await assertHolds(s.scatterInPlace(x, [1], [9]), [1, 9, 3]);
  },

  async 'an update in place whose updates found no memory leaves the table as it was'(s) {
    const broken = await useBreakableDevice(s);
    const x = await s.put([1, 2, 3]);
    broken.memory = true;
    const updates = s.neg(x);
    broken.memory = false;
    const reading = x.read();
    s.scatterInPlace(x, [0, 1, 2], updates);
    await reading;
    await assertFails(() => x.read(), 'memory', 'no room');
    await assertHolds(x, [1, 2, 3]);
  },

  async 'what the host throws reaches the caller as a StrewError'(s) {
    const broken = await useBreakableDevice(s);
    const x = await s.put([1, 2, 3]);
    broken.host = true;
    for (const use of [() => s.put([1]), () => s.neg(x), () => x.read()]) {
      await assertFails(use, 'device', 'the host gave up');
    }
    broken.host = false;
    await assertHolds(s.neg(x), [-1, -2, -3]);
  },

  async 'after a loss GPU tensors fail, wasm tensors are intact, and a move gets a new device'(s) {
    const devices = await useListedDevices(s);
    const host = s.tensor([1, 2, 3]);
    const ids = s.tensor(new Int32Array(2000));
    const x = await s.move(host, 'webgpu');
    const pending = s.gather(x, ids);
    devices[0].destroy();
    await assertFails(() => pending.read(), 'device');
    await devices[0].lost;
    for (const use of [() => x.read(), () => x.to('webgpu'), () => s.neg(x)]) {
      await assertFails(use, 'device', 'was lost');
    }
    assertEqual([s.info().webgpu, host.toArray()], [null, [1, 2, 3]]);

    const fresh = await s.move(host, 'webgpu');
    await assertHolds(s.gather(fresh, ids), () => 1);
    await assertFails(() => s.add(fresh, x), 'device', 'was lost');
    assertEqual(devices.length, 2);
    devices[1].destroy();
  },

  async 'a move right after a loss does not land on the dead device'(s) {
    const devices = await useListedDevices(s);
    await s.put([1]);
    devices[0].destroy();
    await assertHolds(s.neg(await s.put([2])), [-2]);
    devices[1].destroy();
  },

  async 'after the loss of a device given to init, another can be given'(s) {
    const device = await s.useDevice();
    const x = await s.put([1]);
    const reading = s.neg(x);
    device.destroy();
    await assertFails(() => reading.read(), 'device');
    await s.useDevice();
    await assertHolds(await s.put([2]), [2]);
  },
};
