// Copies between tensors and the buffers of other code on the same device, such as a renderer.

import { tensor } from '../create.js';
import { bytesPerElement, type DType } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { gather } from '../ops/gather.js';
import { scope } from '../runtime/lifetime.js';
import { badArgument } from '../runtime/options.js';
import { sizeOf } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import type { Check } from './checks.js';
import type { Gpu } from './gpu.js';
import { storageOf } from './holding.js';
import { backendInUse, connect } from './index.js';
import { Storage } from './storage.js';
import { requireSound } from './transfer.js';

const copyUsages = { COPY_SRC: 4, COPY_DST: 8 };

/** WebGPU copies whole words. */
const inWords = (bytes: number): number => Math.ceil(bytes / 4) * 4;

function checkBuffer(
  op: string,
  given: unknown,
  use: keyof typeof copyUsages,
  end: number,
): GPUBuffer {
  const buffer = given as GPUBuffer;
  if (!buffer?.mapAsync) throw badArgument(op, 'buffer', given, 'a GPUBuffer');
  if (!(buffer.usage & copyUsages[use]) || buffer.mapState !== 'unmapped') {
    throw new StrewError('argument', `${op}: buffer must have the usage ${use}, and be unmapped`);
  }
  if (buffer.size < end) {
    throw new StrewError('shape', `${op}: buffer has ${buffer.size} bytes, but needs ${end}`);
  }
  return buffer;
}

/** Submits `copy` at once. Only the device can tell whose a buffer is, by refusing this batch. */
async function copyAlone(
  op: string,
  gpu: Gpu,
  checks: readonly Check[],
  copy: (encoder: GPUCommandEncoder) => void,
): Promise<void> {
  const { commands, accepted } = gpu.batch;
  commands.push(copy);
  await gpu.submit();
  requireSound(op, gpu, checks);
  if (accepted.fault?.code === 'device') {
    const cause = 'buffer is destroyed, or of another device than gpuDevice()';
    throw new StrewError('device', `${op}: ${cause}; ${accepted.fault.message}`);
  }
  requireSound(op, gpu, [accepted]);
}

export async function deviceInUse(op: string): Promise<GPUDevice> {
  // If the device has been lost without our hearing of it yet, `connect` must get a new one.
  await backendInUse()?.gpu.catchUp();
  return (await connect(op)).gpu.device;
}

export async function copyFromBuffer(
  op: string,
  buffer: unknown,
  dtype: DType,
  shape: readonly number[],
): Promise<Tensor> {
  const length = sizeOf(shape) * bytesPerElement(dtype);
  const source = checkBuffer(op, buffer, 'COPY_SRC', inWords(length));
  // With a device, the copy is submitted before the caller can write to the buffer again.
  const backend = backendInUse() ?? (await connect(op));
  const { gpu } = backend;
  void gpu.submit();
  const storage = new Storage(op, gpu, Math.max(length, 0));
  try {
    await copyAlone(op, gpu, [], (encoder) =>
      encoder.copyBufferToBuffer(source, 0, storage.buffer, 0, inWords(storage.length)),
    );
    if (dtype !== 'bool') return backend.wrap(op, dtype, shape, storage);
    // Any byte but 0 is true, and kernels count on its being 1.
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
  const bytes = inWords(storage.length);
  const target = checkBuffer(op, buffer, 'COPY_DST', offset + bytes);
  gpu.requireAlive(op);
  void gpu.submit();
  return copyAlone(op, gpu, checks, (encoder) =>
    encoder.copyBufferToBuffer(storage.buffer, 0, target, offset, bytes),
  );
}
