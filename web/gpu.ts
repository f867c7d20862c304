// The public ways to the GPU. Each checks its arguments, and then calls WebGPU's code, which it
// loads first if that has not been done.
import type { DType } from './dtypes.js';
import { StrewError } from './errors.js';
import type { BufferHandle, DeviceHandle } from './gpu-types.js';
import { loadedWebGpu, loadWebGpu } from './load/webgpu.js';
import type { ShapeLike } from './ops/types.js';
import { toIntegers } from './runtime/attrs.js';
import { unscoped } from './runtime/lifetime.js';
import { badArgument, checkDType, checkOptions } from './runtime/options.js';
import { requireInit } from './runtime/wasm.js';
import type { Tensor } from './tensor.js';

/** Options of {@link fromGpuBuffer}. */
export interface GpuBufferOptions {
  /** The shape of the tensor, whose elements lie at the start of the buffer, row-major. */
  shape: ShapeLike;
  /** The default is `'float32'`. */
  dtype?: DType | undefined;
}

/** The `GPUDevice` that tensors move to, got as by the first `to('webgpu')`. */
export async function gpuDevice(): Promise<DeviceHandle> {
  const op = 'gpuDevice';
  requireInit(op);
  return (loadedWebGpu() ?? (await loadWebGpu(op))).deviceInUse(op);
}

/**
 * A GPU tensor with a copy of the start of `buffer`, which is of {@link gpuDevice} and has the
 * usage `COPY_SRC`. Nothing is read back.
 */
export async function fromGpuBuffer(
  buffer: BufferHandle,
  options: GpuBufferOptions,
): Promise<Tensor> {
  const op = 'fromGpuBuffer';
  requireInit(op);
  checkOptions(op, options, ['shape', 'dtype']);
  const dtype = checkDType(op, options?.dtype ?? 'float32');
  const shape = toIntegers(op, 'shape', options?.shape);
  // Once the code is loaded nothing is awaited, so the copy is submitted before this returns.
  return (loadedWebGpu() ?? (await loadWebGpu(op))).copyFromBuffer(op, buffer, dtype, shape);
}

/** @internal {@link Tensor.copyTo}. */
export function copyTo(
  tensor: Tensor,
  buffer: unknown,
  options?: { offset?: unknown },
): Promise<void> {
  const op = 'copyTo';
  tensor.check(op);
  checkOptions(op, options, ['offset']);
  const offset = options?.offset ?? 0;
  if (typeof offset !== 'number' || offset < 0 || offset % 4 !== 0) {
    throw badArgument(op, 'offset', offset, 'a multiple of 4 bytes, from 0 up');
  }
  const webGpu = loadedWebGpu();
  if (!webGpu || tensor.device !== 'webgpu') {
    const advice = "move it with `await t.to('webgpu')`";
    throw new StrewError('device', `${op}: the tensor is on wasm; ${advice}`);
  }
  return webGpu.copyToBuffer(op, tensor, buffer, offset);
}

/** @internal A GPU copy of `tensor`, which may be disposed as soon as this returns its promise. */
export async function toGpu(tensor: Tensor): Promise<Tensor> {
  const held = unscoped(() => tensor.alias('to'));
  try {
    return await (loadedWebGpu() ?? (await loadWebGpu('to'))).copyToGpu(held);
  } finally {
    held.dispose();
  }
}
