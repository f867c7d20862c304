import { describeIf } from '../support/describe-if.js';
import { gpu, NO_ADAPTER } from '../support/webgpu.js';
import { assertInBounds, watchingBounds } from './bounds.js';
import * as hosted from './hosted.js';
import { defineSuite } from './suite.js';

describeIf(gpu, NO_ADAPTER)('WebGPU in Node', () => {
  beforeAll(() => {
    if (gpu === undefined) throw new Error(NO_ADAPTER);
    return hosted.start(watchingBounds(gpu));
  });

  defineSuite((name, ...args) => hosted[name](...args), 0.3);

  test.each([
    ['read', '_ = words[at];'],
    ['write', 'words[at] = 1;'],
  ])('the check of bounds sees a %s past the end', async (_, access) => {
    const device = await (await watchingBounds(gpu).requestAdapter()).requestDevice();
    function touch(at) {
      const code = `@group(0) @binding(0) var<storage, read_write> words: array<u32>;
        @compute @workgroup_size(1) fn main() { let at = ${at}u; ${access} }`;
      const compute = { module: device.createShaderModule({ code }) };
      const pipeline = device.createComputePipeline({ layout: 'auto', compute });
      const resource = { buffer: device.createBuffer({ size: 16, usage: 0x80 }) };
      const group = { layout: pipeline.getBindGroupLayout(0), entries: [{ binding: 0, resource }] };
      const encoder = device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, device.createBindGroup(group));
      pass.dispatchWorkgroups(1);
      pass.end();
      device.queue.submit([encoder.finish()]);
      return assertInBounds();
    }
    await touch(3);
    await expect(touch(4)).rejects.toThrow('index 4 of 4');
    device.destroy();
  });
});
