// Copies between the wasm heap and the GPU.
import { StrewError } from '../errors.js';
import { tensorFromBytes } from '../runtime/raw.js';
import type { Tensor } from '../tensor.js';
import { deviceError } from './acquire.js';
import { storageOf } from './backing.js';
import { type Check, type Fault, firstFault } from './checks.js';
import { copies } from './commands.js';
import type { Gpu } from './gpu.js';
import { usages } from './pool.js';
import { Storage } from './storage.js';

/** The error to throw when `op` comes upon a fault. */
export function errorOf(op: string, { code, message, isBadInput }: Fault): StrewError {
  return new StrewError(code, isBadInput ? message : `${op}: ${message}`);
}

/** Throws if the device is lost, or if one of `checks` has failed. They must all be settled. */
export function throwIfFailed(op: string, gpu: Gpu, checks: readonly Check[]): void {
  gpu.requireAlive(op);
  const fault = firstFault(checks);
  if (fault === undefined) return;
  if (fault.valuesIntact) fault.reported = true;
  throw errorOf(op, fault);
}

/**
 * Copies a tensor to `gpu`, and waits to see that this succeeded. The caller releases the storage.
 */
export async function upload(gpu: Gpu, tensor: Tensor): Promise<Storage> {
  const present = storageOf(tensor);
  if (present !== undefined && present.gpu !== gpu) {
    const copy = await download('to', tensor);
    return upload(gpu, copy).finally(() => copy.dispose());
  }
  // The upload gets a batch of its own, so that if it fails it spoils no other result.
  void gpu.submit();
  const bytes = present ? undefined : tensor.storage('to');
  const storage = present?.retain() ?? new Storage('to', gpu, bytes?.length as number, bytes);
  const checks = [...storage.checks, gpu.batch.accepted];
  try {
    await Promise.all([gpu.submit(), gpu.detectLoss()]);
    throwIfFailed('to', gpu, checks);
    return storage;
  } catch (error) {
    storage.release();
    throw error;
  }
}

/**
 * Copies a wasm tensor to `gpu` without waiting. If that fails, reading the values throws. The
 * caller releases the storage.
 */
export function startUpload(op: string, gpu: Gpu, tensor: Tensor): Storage {
  const bytes = tensor.storage(op);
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

/**
 * Reads a GPU tensor back and, if its checks pass, calls `use` with a buffer that starts with its
 * values.
 */
export async function lend<T>(
  op: string,
  tensor: Tensor,
  use: (contents: ArrayBuffer) => T,
): Promise<T> {
  const { gpu, buffer, bytes, checks } = storageOf(tensor) as Storage;
  gpu.requireAlive(op);
  // The copy gets a batch of its own, so that a lack of memory for it spoils no other result.
  void gpu.submit();
  const { commands, accepted } = gpu.batch;
  const checkOutcome = () => throwIfFailed(op, gpu, [...checks, accepted]);
  let settled: Promise<void> | undefined;
  try {
    const staging = gpu.pool.take(bytes, usages.staging);
    commands.push(...copies(buffer, staging.buffer, bytes));
    settled = gpu.submit();
    return await gpu.map(staging, async (contents) => {
      await settled;
      checkOutcome();
      return use(contents);
    });
  } catch (cause) {
    // A failed mapping does not say why it failed. The checks may know the real cause.
    await settled;
    if (!(cause instanceof StrewError)) checkOutcome();
    throw deviceError(op, cause);
  }
}
