// Getting a device, from the `gpu` option of `init` or from the host.
import { messageOf, StrewError } from '../errors.js';
import type { AdapterInfo } from './adapter-info.js';

/**
 * A device gets WebGPU's small default for each of these limits, unless we ask for the adapter's
 * own.
 */
const wantedLimits = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupsPerDimension',
] as const;

const wantedFeatures = ['subgroups'] as const;

export interface Acquired {
  readonly device: GPUDevice;
  readonly adapter: AdapterInfo;
}

const lostDevices = new WeakSet<object>();

export function markLost(device: GPUDevice): void {
  lostDevices.add(device);
}

/** Older hosts put `isFallbackAdapter` on the adapter itself, and newer ones on its `info`. */
function describe(info: GPUAdapterInfo | undefined, adapter?: object): AdapterInfo {
  const { vendor = '', architecture = '', device = '', description = '' } = info ?? {};
  const isFallbackAdapter =
    [info, adapter].some((each) => (each as GPUAdapterInfo | undefined)?.isFallbackAdapter) ||
    /swiftshader|llvmpipe|basic render/i.test(architecture + description);
  return { vendor, architecture, device, description, isFallbackAdapter };
}

/**
 * `source` is a `GPU` or a `GPUDevice`. A device that has been lost is replaced from
 * `navigator.gpu`.
 */
async function request(source: object | undefined): Promise<Acquired> {
  const wasLost = source !== undefined && lostDevices.has(source);
  if (source !== undefined && 'queue' in source && !wasLost) {
    const device = source as GPUDevice;
    return { device, adapter: describe(device.adapterInfo) };
  }
  const gpu = (wasLost ? undefined : (source as GPU | undefined)) ?? globalThis.navigator?.gpu;
  if (gpu?.requestAdapter === undefined) {
    const reason = source
      ? `the gpu given to init ${wasLost ? 'was lost' : 'is no GPU'}`
      : 'this host has none';
    throw new Error(`${reason}; pass a GPU or GPUDevice to init({ gpu })`);
  }
  const options = { powerPreference: 'high-performance' } as const;
  // A GPU that is driven through OpenGL ES or Direct3D 11 answers only to the second request.
  const adapter =
    (await gpu.requestAdapter(options)) ??
    (await gpu.requestAdapter({ ...options, featureLevel: 'compatibility' }));
  if (!adapter) throw new Error('the host gave no adapter');
  const requiredLimits = Object.fromEntries(
    wantedLimits.map((name) => [name, adapter.limits[name]]),
  );
  const requiredFeatures = wantedFeatures.filter((name) => adapter.features?.has(name));
  const device = await adapter.requestDevice({ requiredLimits, requiredFeatures });
  return { device, adapter: describe(adapter.info, adapter) };
}

/**
 * Wraps whatever the host has thrown in a `device` error of `op`. Our own errors pass unchanged.
 */
export function deviceError(op: string, cause: unknown, summary = 'WebGPU failed'): StrewError {
  if (cause instanceof StrewError) return cause;
  return new StrewError('device', `${op}: ${summary}: ${messageOf(cause)}`, { cause });
}

export function acquire(op: string, source: object | undefined): Promise<Acquired> {
  return request(source).catch((cause: unknown) => {
    throw deviceError(op, cause, 'WebGPU is not available');
  });
}
