// The connection to a device. It is made on first use, and made again after the device is lost or
// `init` names another GPU.
import type { Tensor } from '../tensor.js';
import { acquire, deviceError } from './acquire.js';
import type { AdapterInfo } from './adapter-info.js';
import { GpuBackend } from './backend.js';
import { storageOf } from './backing.js';
import { Gpu } from './gpu.js';
import { gpuSource } from './source.js';
import { upload } from './transfer.js';

interface Connection {
  /** The `GPU` or `GPUDevice` that it came from. */
  readonly source: object | undefined;
  readonly ready: Promise<GpuBackend>;
  /** Present once `ready` has resolved. */
  backend?: GpuBackend;
}

let connection: Connection | undefined;

/** The present connection, unless its device was lost or a later `init` has replaced it. */
function liveConnection(): Connection | undefined {
  const isStale = connection?.source !== gpuSource() || connection?.backend?.gpu.loss !== undefined;
  if (isStale) connection = undefined;
  return connection;
}

export function connect(op: string): Promise<GpuBackend> {
  const live = liveConnection();
  if (live !== undefined) return live.ready;
  const source = gpuSource();
  const ready = acquire(op, source).then((acquired) => {
    fresh.backend = new GpuBackend(new Gpu(acquired));
    return fresh.backend;
  });
  const fresh: Connection = { source, ready };
  connection = fresh;
  ready.catch(() => {
    if (connection === fresh) connection = undefined;
  });
  return ready;
}

/** A copy of a wasm or GPU tensor on the device in use. `tensor` must live until this settles. */
export async function copyToGpu(tensor: Tensor, mayRetry = true): Promise<Tensor> {
  storageOf(tensor)?.gpu.requireAlive('to');
  const backend = await connect('to');
  try {
    const storage = await upload(backend.gpu, tensor);
    try {
      return backend.wrap('to', tensor.dtype, tensor.dims, storage);
    } finally {
      storage.release();
    }
  } catch (cause) {
    // The device may have been lost earlier, with the news arriving only now. A new one will serve.
    if (mayRetry && backend.gpu.loss !== undefined) return copyToGpu(tensor, false);
    throw deviceError('to', cause);
  }
}

export const backendInUse = (): GpuBackend | undefined => liveConnection()?.backend;

export function adapterInUse(): AdapterInfo | null {
  const adapter = backendInUse()?.gpu.adapter;
  return adapter ? { ...adapter } : null;
}
