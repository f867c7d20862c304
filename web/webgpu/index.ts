// The WebGPU path's way in. It gets a device on first use, and a new one after a loss.
import { unscoped } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { acquire, deviceError } from './acquire.js';
import type { AdapterInfo } from './adapter-info.js';
import { GpuBackend } from './backend.js';
import { Gpu } from './gpu.js';
import { storageOf } from './holding.js';
import { upload } from './transfer.js';

interface Connection {
  /** The `gpu` option of `init` that it came from. */
  readonly source: object | undefined;
  readonly ready: Promise<GpuBackend>;
  backend?: GpuBackend;
}

let givenGpu: object | undefined;
let connection: Connection | undefined;
let epoch = 0;

/** Forgets a device that was lost, or that a later `init` has replaced. */
function liveConnection(): Connection | undefined {
  if (
    connection &&
    (connection.source !== givenGpu || connection.backend?.gpu.loss !== undefined)
  ) {
    connection = undefined;
    epoch++;
  }
  return connection;
}

export function connect(op = 'to'): Promise<GpuBackend> {
  const live = liveConnection();
  if (live !== undefined) return live.ready;
  const source = givenGpu;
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

async function copyToGpu(tensor: Tensor, mayRetry: boolean): Promise<Tensor> {
  storageOf(tensor)?.gpu.requireAlive('to');
  const backend = await connect();
  try {
    const storage = await upload(backend.gpu, tensor);
    try {
      return backend.wrap('to', tensor.dtype, tensor.dims, storage);
    } finally {
      storage.release();
    }
  } catch (error) {
    // News of an earlier loss may arrive only now.
    if (mayRetry && backend.gpu.loss !== undefined) return copyToGpu(tensor, false);
    throw error;
  }
}

/** Takes the `gpu` option of `init`. Nothing touches it before a tensor moves there. */
export function useGpu(gpu: object): void {
  if (gpu !== givenGpu) epoch++;
  givenGpu = gpu;
}

/** A GPU copy of a wasm or GPU tensor, which may be disposed as soon as this returns its promise. */
export async function toGpu(tensor: Tensor): Promise<Tensor> {
  const held = unscoped(() => tensor.alias('to'));
  try {
    return await copyToGpu(held, true);
  } catch (cause) {
    throw deviceError('to', cause);
  } finally {
    held.dispose();
  }
}

export const backendInUse = (): GpuBackend | undefined => liveConnection()?.backend;

export function adapterInUse(): AdapterInfo | null {
  const adapter = backendInUse()?.gpu.adapter;
  return adapter ? { ...adapter } : null;
}

/** Changes when the tensors uploaded so far can no longer join new ones, as after a device loss. */
export function gpuEpoch(): number {
  liveConnection();
  return epoch;
}
