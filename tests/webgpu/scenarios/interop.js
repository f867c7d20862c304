import { assertEqual, assertFails, assertHolds } from './harness.js';

const [MAP_READ, COPY_SRC, COPY_DST] = [1, 4, 8];

function bufferOf(device, values, usage = COPY_SRC | COPY_DST) {
  const buffer = device.createBuffer({ size: values.byteLength, usage });
  device.queue.writeBuffer(buffer, 0, values);
  return buffer;
}

export const interop = {
  async 'values come from a buffer and go to one, with no readback'(s) {
    let stagings = 0;
    const device = await s.useDevice((device) => ({
      createBuffer(descriptor) {
        stagings += descriptor.usage & MAP_READ;
        return device.createBuffer(descriptor);
      },
    }));
    assertEqual((await s.gpuDevice()).queue === device.queue, true);
    const source = bufferOf(device, Float32Array.of(1, 2, 3, 4, 5));
    const x = s.own(await s.fromGpuBuffer(source, { shape: [2, 2] }));
    device.queue.writeBuffer(source, 0, Float32Array.of(9, 9, 9, 9, 9));
    const sums = s.sum(x, { axes: 1 });
    const copying = sums.copyTo(source, { offset: 8 });
    sums.dispose();
    // What is submitted next sees the copy, though nothing was awaited.
    const shown = device.createBuffer({ size: 20, usage: MAP_READ | COPY_DST });
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(source, 0, shown, 0, 20);
    device.queue.submit([encoder.finish()]);
    await Promise.all([copying, shown.mapAsync(MAP_READ)]);
    assertEqual(
      [new Float32Array(shown.getMappedRange()), stagings],
      [Float32Array.of(9, 9, 3, 7, 9), 0],
    );
    assertEqual([x.device, x.shape], ['webgpu', [2, 2]]);
    await assertHolds(x, [1, 2, 3, 4]);
  },

  async 'a buffer is copied at the call, and may then change or go'(s) {
    const device = await s.gpuDevice();
    const buffer = bufferOf(device, Float32Array.of(1, 2));
    const copying = s.fromGpuBuffer(buffer, { shape: [2] });
    device.queue.writeBuffer(buffer, 0, Float32Array.of(8, 9));
    buffer.destroy();
    await assertHolds(s.own(await copying), [1, 2]);
  },

  async 'the device that is given just after a loss is a new one'(s) {
    (await s.gpuDevice()).destroy();
    const buffer = bufferOf(await s.gpuDevice(), Float32Array.of(0));
    await (await s.put([5])).copyTo(buffer);
    await assertHolds(s.own(await s.fromGpuBuffer(buffer, { shape: [1] })), [5]);
  },

  async 'every width of element crosses, and so does nothing'(s) {
    const buffer = bufferOf(await s.gpuDevice(), new Uint8Array(24));
    for (const dtype of ['bool', 'int8', 'float16', 'uint32', 'float64']) {
      for (const values of [[1, 0, 1], []]) {
        await (await s.put(values, { dtype })).copyTo(buffer);
        await assertHolds(
          s.own(await s.fromGpuBuffer(buffer, { shape: [values.length], dtype })),
          values,
        );
      }
    }
    await (await s.put(Uint8Array.of(2, 0, 255))).copyTo(buffer);
    await assertHolds(
      s.own(await s.fromGpuBuffer(buffer, { shape: [3], dtype: 'bool' })),
      [1, 0, 1],
    );
  },

  async 'a buffer of the wrong device, size or usage is an error that harms nothing'(s) {
    const foreign = bufferOf(await s.gpuDevice(), new Float32Array(2));
    const device = await s.useDevice();
    const x = await s.put([1, 2]);
    const fitting = bufferOf(device, new Float32Array(2));
    const destroyed = bufferOf(device, new Float32Array(2));
    destroyed.destroy();
    const wrong = [
      [foreign, 'device', 'another device'],
      [destroyed, 'device', 'destroyed'],
      [bufferOf(device, new Float32Array(1)), 'shape', 'has 4 bytes, but needs 8'],
      [device.createBuffer({ size: 8, usage: 0x80 }), 'argument', 'usage COPY_'],
      [device.createBuffer({ size: 8, usage: 12, mappedAtCreation: true }), 'argument', 'unmapped'],
      [new ArrayBuffer(8), 'argument', 'GPUBuffer'],
    ];
    for (const [buffer, code, words] of wrong) {
      const pending = s.neg(x);
      await assertFails(() => x.copyTo(buffer), code, 'copyTo', words);
      await assertFails(
        () => s.fromGpuBuffer(buffer, { shape: [2] }),
        code,
        'fromGpuBuffer',
        words,
      );
      await assertHolds(pending, [-1, -2]);
    }
    await assertFails(() => x.copyTo(fitting, { offset: 4 }), 'shape', 'needs 12');
    for (const offset of [2, -4, Number.NaN, '0']) {
      await assertFails(() => x.copyTo(fitting, { offset }), 'argument', 'offset');
    }
    await assertFails(() => s.tensor([1]).copyTo(fitting), 'device', "to('webgpu')");
    await assertFails(() => s.fromGpuBuffer(fitting, { shape: [-1] }), 'shape', 'fromGpuBuffer');
    await assertFails(() => s.fromGpuBuffer(fitting), 'argument', 'shape');
    const spoiled = s.gather(x, await s.put(Int32Array.of(5)));
    await assertFails(() => spoiled.copyTo(fitting), 'index', 'indices[0] is 5');
  },
};
