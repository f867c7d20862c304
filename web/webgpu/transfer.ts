// Copies between the wasm heap and the GPU.
import { StrewError } from '../errors.js';
import { tensorBytes, tensorFromBytes } from '../runtime/raw.js';
import type { Tensor } from '../tensor.js';
import { deviceError } from './acquire.js';
import { type Check, type Fault, faultAmong } from './checks.js';
import type { Gpu } from './gpu.js';
import { storageOf } from './holding.js';
import { usages } from './pool.js';
import { Storage } from './storage.js';

export function errorOf(op: string, { code, message, flagged }: Fault): StrewError {
  return new StrewError(code, flagged ? message : `${op}: ${message}`);
}

/** Throws if the device is lost, or if any of `checks`, which are all settled, failed. */
export function requireSound(op: string, gpu: Gpu, checks: readonly Check[]): void {
  gpu.requireAlive(op);
  const fault = faultAmong(checks);
  if (fault === undefined) return;
  if (fault.once) fault.reported = true;
  throw errorOf(op, fault);
}

/** Resolves once the values are known to be sound on `gpu`. The caller releases them. */
export async function upload(gpu: Gpu, tensor: Tensor): Promise<Storage> {
  const present = storageOf(tensor);
  if (present !== undefined && present.gpu !== gpu) {
    const copy = await download('to', tensor);
    return upload(gpu, copy).finally(() => copy.dispose());
  }
  // In a batch of its own, a failure harms no other work.
  void gpu.submit();
  const bytes = present ? undefined : tensorBytes('to', tensor);
  const storage = present?.retain() ?? new Storage('to', gpu, bytes?.length as number, bytes);
  const checks = [...storage.checks, gpu.batch.accepted];
  try {
    await Promise.all([gpu.submit(), gpu.catchUp()]);
    requireSound('to', gpu, checks);
    return storage;
  } catch (error) {
    storage.release();
    throw error;
  }
}

/** The values of a wasm tensor, at once. A failure shows when they are read. The caller releases them. */
export function startUpload(op: string, gpu: Gpu, tensor: Tensor): Storage {
  const bytes = tensorBytes(op, tensor);
  void gpu.submit();
  try {
    const storage = new Storage(op, gpu, bytes.length, bytes);
    storage.checks = [gpu.batch.accepted];
    return storage;
  } catch (cause) {
    throw deviceError(op, cause);
  } finally {
    void gpu.submit();
  }
}

export function download(op: string, tensor: Tensor): Promise<Tensor> {
  return lend(op, tensor, (contents) =>
    tensorFromBytes(op, tensor.dtype, tensor.dims, (heap) =>
      heap.set(new Uint8Array(contents, 0, heap.length)),
    ),
  );
}

/** Gives `use` the values of a GPU tensor, once they are known to be sound. */
export async function lend<T>(
  op: string,
  tensor: Tensor,
  use: (contents: ArrayBuffer) => T,
): Promise<T> {
  const { gpu, buffer, bytes, checks } = storageOf(tensor) as Storage;
  gpu.requireAlive(op);
  // The copy is a batch of its own, so that no room for it spoils no result.
  void gpu.submit();
  const { commands, accepted } = gpu.batch;
  const verdict = () => requireSound(op, gpu, [...checks, accepted]);
  let settled: Promise<void> | undefined;
  try {
    const staging = gpu.pool.take(bytes, usages.staging);
    commands.push((encoder) => encoder.copyBufferToBuffer(buffer, 0, staging.buffer, 0, bytes));
    settled = gpu.submit();
    return await gpu.map(staging, async (contents) => {
      await settled;
      verdict();
      return use(contents);
    });
  } catch (cause) {
    // A mapping that fails does not say why.
    await settled;
    if (!(cause instanceof StrewError)) verdict();
    throw deviceError(op, cause);
  }
}
