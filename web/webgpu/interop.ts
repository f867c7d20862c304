// Copies between tensors and the buffers of other code on the same device, such as a renderer.

import { tensor } from '../create.js';
import { bytesPerElement, type DType } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { gather } from '../ops/gather.js';
import { scope } from '../runtime/lifetime.js';
import { badArgument } from '../runtime/options.js';
import { sizeOf } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import { storageOf } from './backing.js';
import type { Check } from './checks.js';
import { type Copy, copies } from './commands.js';
import type { Gpu } from './gpu.js';
import { backendInUse, connect } from './index.js';
import { Storage } from './storage.js';
import { throwIfFailed } from './transfer.js';

/** Bits of `GPUBufferUsage`. Node has no such global. */
const copyUsages = { COPY_SRC: 4, COPY_DST: 8 };

/** WebGPU copies whole 4-byte words. */
const roundUpToWords = (bytes: number): number => Math.ceil(bytes / 4) * 4;

function checkBuffer(
  op: string,
  value: unknown,
  use: keyof typeof copyUsages,
  end: number,
): GPUBuffer {
  const buffer = value as GPUBuffer;
  if (!buffer?.mapAsync) throw badArgument(op, 'buffer', value, 'a GPUBuffer');
  if (!(buffer.usage & copyUsages[use]) || buffer.mapState !== 'unmapped') {
    throw new StrewError('argument', `${op}: buffer must have the usage ${use}, and be unmapped`);
  }
  if (buffer.size < end) {
    throw new StrewError('shape', `${op}: buffer has ${buffer.size} bytes, but needs ${end}`);
  }
  return buffer;
}

/**
 * Submits `copy` at once, in a batch of its own. JavaScript cannot see that a buffer is destroyed
 * or belongs to another device; the only sign is that the device refuses this batch.
 */
async function copyAlone(
  op: string,
  gpu: Gpu,
  checks: readonly Check[],
  copy: readonly Copy[],
): Promise<void> {
  const { commands, accepted } = gpu.batch;
  commands.push(...copy);
  await gpu.submit();
  throwIfFailed(op, gpu, checks);
  if (accepted.fault?.code === 'device') {
    const cause = 'buffer is destroyed, or of another device than gpuDevice()';
    throw new StrewError('device', `${op}: ${cause}; ${accepted.fault.message}`);
  }
  throwIfFailed(op, gpu, [accepted]);
}

export async function deviceInUse(op: string): Promise<GPUDevice> {
  // If the device has been lost without our hearing of it yet, `connect` must get a new one.
  await backendInUse()?.gpu.detectLoss();
  return (await connect(op)).gpu.device;
}

export async function copyFromBuffer(
  op: string,
  buffer: unknown,
  dtype: DType,
  shape: readonly number[],
): Promise<Tensor> {
  const length = sizeOf(shape) * bytesPerElement(dtype);
  const source = checkBuffer(op, buffer, 'COPY_SRC', roundUpToWords(length));
  // If there is a device already, nothing is awaited before the copy is submitted, so the caller's
  // next write to the buffer does not reach the tensor.
  const backend = backendInUse() ?? (await connect(op));
  const { gpu } = backend;
  void gpu.submit();
  const storage = new Storage(op, gpu, Math.max(length, 0));
  try {
    await copyAlone(op, gpu, [], copies(source, storage.buffer, roundUpToWords(storage.length)));
    if (dtype !== 'bool') return backend.wrap(op, dtype, shape, storage);
    // In the caller's buffer any byte but 0 is true, but our kernels need true to be 1. Looking
    // each byte up in [false, true], with larger ones held to the last entry, makes it so.
    return scope(() => {
      const truths = tensor([false, true]);
      return gather(backend.put(op, truths), backend.wrap(op, 'uint8', shape, storage), {
        bounds: 'edge',
      });
    });
  } finally {
    storage.release();
  }
}

/** `tensor` is on the GPU, and `offset` is a multiple of 4. */
export function copyToBuffer(
  op: string,
  tensor: Tensor,
  buffer: unknown,
  offset: number,
): Promise<void> {
  const storage = storageOf(tensor) as Storage;
  const { gpu, checks } = storage;
  const bytes = roundUpToWords(storage.length);
  const target = checkBuffer(op, buffer, 'COPY_DST', offset + bytes);
  gpu.requireAlive(op);
  void gpu.submit();
  return copyAlone(op, gpu, checks, copies(storage.buffer, target, bytes, offset));
}
