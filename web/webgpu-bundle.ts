// All the code that only the GPU needs. It is built as a file of its own, `strew/webgpu`, which
// web/load/webgpu.ts imports on first use. A program may import it too, to have it from the start.
import { assumedCosts, measuredCosts } from './graph/gpu/costs.js';
import { GpuRun } from './graph/gpu/driver.js';
import { provideWebGpu } from './load/webgpu.js';
import { bytesInUse } from './webgpu/backing.js';
import { adapterInUse, connect, copyToGpu } from './webgpu/index.js';
import { copyFromBuffer, copyToBuffer, deviceInUse } from './webgpu/interop.js';

const provided = {
  adapterInUse,
  assumedCosts,
  bytesInUse,
  connect,
  copyFromBuffer,
  copyToBuffer,
  copyToGpu,
  deviceInUse,
  GpuRun,
  measuredCosts,
};

/** @internal */
export type Provided = typeof provided;

provideWebGpu(provided);
