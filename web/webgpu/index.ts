import { StrewError } from '../errors.js';
import type { GpuPort } from '../runtime/backend.js';

/** `source` gives the `gpu` option of `init`, if there was one. */
export function createGpuPort(_source: () => object | undefined): GpuPort {
  return {
    upload: () => Promise.reject(new StrewError('device', 'to: this build has no WebGPU path')),
    adapter: () => null,
    bytesInUse: () => 0,
  };
}
