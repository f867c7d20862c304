// An asynchronous run. This build has no WebGPU path, so every step is on wasm.
import { StrewError } from '../errors.js';
import type { Tensor } from '../tensor.js';
import type { FeedList, Machine } from './machine.js';

/** Where a run may go: `'auto'` weighs the costs, and the others force a device. */
export type RunDevice = 'auto' | 'wasm' | 'webgpu';

export async function runPlaced(
  machine: Machine,
  feeds: FeedList,
  device: RunDevice,
): Promise<Tensor[]> {
  if (device === 'webgpu')
    throw new StrewError('device', 'runAsync: this build has no WebGPU path');
  return machine.run(feeds, () => 'there is no WebGPU adapter');
}
