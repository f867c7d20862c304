// How long work takes on each device. C++ adds these costs up to place a program's steps.
import { zeros } from '../../create.js';
import { info } from '../../init.js';
import { matmul } from '../../ops/matmul.js';
import { disposeAll, scope } from '../../runtime/lifetime.js';
import type { Tensor } from '../../tensor.js';
import type { GpuBackend } from '../../webgpu/backend.js';

/** In microseconds. These are the fields of `Costs` in src/graph/placement.h. */
export interface Costs {
  /** One wait for the GPU, however little it brings back. */
  readonly roundTrip: number;
  /** Moving one byte between the devices, in either direction. */
  readonly transferByte: number;
  /** One floating-point operation on each device. */
  readonly gpuFlop: number;
  readonly wasmFlop: number;
}

const microseconds = (): number => 1e3 * performance.now();

/**
 * The costs of a fast GPU beside a good laptop's CPU. They serve before there is a device to
 * measure: a program that would not gain even from such a GPU never asks for one.
 */
export function assumedCosts(): Costs {
  // Each further thread adds about 40% of the speed of the first.
  const wasmFlop = 5e-5 / (1 + 0.4 * (info().threads - 1));
  return { roundTrip: 300, transferByte: 1e-4, gpuFlop: 2e-7, wasmFlop };
}

/** The shorter of two timings, since the first may include compiling the kernel. */
async function timeOf(work: () => unknown, finish?: () => Promise<unknown>): Promise<number> {
  let best = Infinity;
  for (let turn = 0; turn < 2; turn++) {
    const start = microseconds();
    scope(() => void work());
    await finish?.();
    best = Math.min(best, microseconds() - start);
  }
  return best;
}

async function measure(backend: GpuBackend): Promise<Costs> {
  const [rows, side] = [128, 512];
  const upload = (tensor: Tensor): Tensor => backend.put('runAsync', tensor);
  const tensors = scope(() => {
    const [left, right] = [zeros([rows, side]), zeros([side, side])];
    return [left, right, upload(left), upload(right), upload(zeros([1]))] as const;
  });
  const [left, right, gpuLeft, gpuRight, marker] = tensors;
  // The GPU's queue keeps its order, so reading any tensor waits for all the work before it.
  const waitForGpu = () => marker.read();
  try {
    const roundTrip = await timeOf(() => {}, waitForGpu);
    const transfer = (await timeOf(() => upload(right), waitForGpu)) - roundTrip;
    const gpuProduct = (await timeOf(() => matmul(gpuLeft, gpuRight), waitForGpu)) - roundTrip;
    const wasmProduct = await timeOf(() => matmul(left, right));
    const flops = 2 * rows * side * side;
    // Browsers coarsen their clocks, so a time can come out as zero. The assumed costs are the
    // floor.
    const floor = assumedCosts();
    return {
      roundTrip,
      transferByte: Math.max(floor.transferByte, transfer / (4 * right.size)),
      gpuFlop: Math.max(floor.gpuFlop, gpuProduct / flops),
      wasmFlop: Math.max(floor.wasmFlop, wasmProduct / flops),
    };
  } finally {
    disposeAll(tensors);
  }
}

const measurements = new WeakMap<GpuBackend, Promise<Costs>>();

/** Times the device on the first call for it, and again only if that failed. */
export function measuredCosts(backend: GpuBackend): Promise<Costs> {
  const costs = measurements.get(backend) ?? measure(backend);
  measurements.set(backend, costs);
  costs.catch(() => measurements.delete(backend));
  return costs;
}
