// Getting a device, from the `gpu` option of `init` or from the host.
import { messageOf, StrewError } from '../errors.js';
import type { AdapterInfo } from './adapter-info.js';

/** A device gets only the defaults of these unless it asks. */
const wantedLimits = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupsPerDimension',
] as const;

export interface Acquired {
  readonly device: GPUDevice;
  readonly adapter: AdapterInfo;
}

const lostDevices = new WeakSet<object>();

export function markLost(device: GPUDevice): void {
  lostDevices.add(device);
}

/** `holder` is the adapter, where older hosts say whether it is a software one. */
function describe(info: GPUAdapterInfo | undefined, holder: object): AdapterInfo {
  const { vendor = '', architecture = '', device = '', description = '' } = info ?? {};
  const isFallbackAdapter =
    [info, holder].some((each) => (each as GPUAdapterInfo | undefined)?.isFallbackAdapter) ||
    /swiftshader|llvmpipe|basic render/i.test(architecture + description);
  return { vendor, architecture, device, description, isFallbackAdapter };
}

async function request(source: object | undefined): Promise<Acquired> {
  const wasLost = source !== undefined && lostDevices.has(source);
  if (source !== undefined && 'queue' in source && !wasLost) {
    const device = source as GPUDevice;
    return { device, adapter: describe(device.adapterInfo, device) };
  }
  const gpu = (wasLost ? undefined : (source as GPU | undefined)) ?? globalThis.navigator?.gpu;
  if (gpu?.requestAdapter === undefined) {
    const reason = source
      ? `the gpu given to init ${wasLost ? 'was lost' : 'is no GPU'}`
      : 'this host has none';
    throw new Error(`${reason}; pass a GPU or GPUDevice to init({ gpu })`);
  }
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Error('the host gave no adapter');
  const requiredLimits = Object.fromEntries(
    wantedLimits.map((name) => [name, adapter.limits[name]]),
  );
  const device = await adapter.requestDevice({ requiredLimits });
  return { device, adapter: describe(adapter.info, adapter) };
}

/** Whatever the host throws, as an error of `op`. */
export function deviceError(op: string, cause: unknown, summary = 'WebGPU failed'): StrewError {
  if (cause instanceof StrewError) return cause;
  return new StrewError('device', `${op}: ${summary}: ${messageOf(cause)}`, { cause });
}

export function acquire(op: string, source: object | undefined): Promise<Acquired> {
  return request(source).catch((cause: unknown) => {
    throw deviceError(op, cause, 'WebGPU is not available');
  });
}
