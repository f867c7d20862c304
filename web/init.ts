// `init`, which loads the wasm, and `info` and `memory`, which report on the running library.
import { assign } from './assign.js';
import { StrewError } from './errors.js';
import { copyTo, toGpu } from './gpu.js';
import { load, mostThreads } from './load/index.js';
import { loadedWebGpu } from './load/webgpu.js';
import { addMethods } from './methods.js';
import { badArgument, checkOptions } from './runtime/options.js';
import { attach, bindings, heap, requireInit } from './runtime/wasm.js';
import { countTensors, provide } from './tensor.js';
import type { AdapterInfo } from './webgpu/adapter-info.js';
import { useGpu } from './webgpu/source.js';

/** Options of {@link init}. */
export interface InitOptions {
  /** A count (default 1), or `'auto'`: all cores where the host allows shared memory, else 1. */
  threads?: number | 'auto' | undefined;
  /** The wasm binary, if it is not beside the script: its URL, bytes or compiled module. */
  wasm?: string | URL | ArrayBuffer | ArrayBufferView | WebAssembly.Module | undefined;
  /** A `GPU` or `GPUDevice`; the default is `navigator.gpu`. It is touched only on first use. */
  gpu?: object | undefined;
  /** The most that `memory().bytes` may reach; an op that would pass it is a `memory` error. */
  maxMemoryBytes?: number | undefined;
  /** Makes the heap at least this large at once, so that it need not grow in steps. */
  initialMemoryBytes?: number | undefined;
}

/** What {@link info} returns. */
export interface Info {
  /** The name of Highway's target. */
  simd: string;
  /** The threads in use, the calling one included. */
  threads: number;
  /** The WebGPU adapter in use, or `null`. */
  webgpu: AdapterInfo | null;
}

/** What {@link memory} returns. */
export interface MemoryUsage {
  /** Live tensors on both devices. */
  tensors: number;
  /** Wasm memory held by tensors, constants and index caches; shared storage counts once. */
  bytes: number;
  /** The size of the wasm heap, which never shrinks. */
  heapBytes: number;
  /** GPU memory held by tensors. */
  gpuBytes: number;
}

/** The load that is under way or done. A failed one is forgotten, so that `init` can be retried. */
let starting: Promise<void> | undefined;
let threadCount = 1;

async function start(threads: number | 'auto', wasm: InitOptions['wasm']): Promise<void> {
  const loaded = await load({ threads, wasm });
  threadCount = loaded.bindings.startThreads(loaded.threads);
  attach(loaded.bindings);
  provide({ toGpu, assign, copyTo });
  addMethods();
}

function checkBytes(name: string, bytes: unknown): void {
  if (bytes === undefined || (typeof bytes === 'number' && bytes >= 0)) return;
  throw badArgument('init', name, bytes, 'a number of bytes');
}

/**
 * Loads the library; await it once before anything else. It is safe to call twice or concurrently,
 * and may be retried after a failure. The first call fixes `threads` and `wasm`.
 */
export async function init(options?: InitOptions): Promise<void> {
  checkOptions('init', options, ['threads', 'wasm', 'gpu', 'maxMemoryBytes', 'initialMemoryBytes']);
  const { threads, wasm, gpu, maxMemoryBytes, initialMemoryBytes } = options ?? {};
  const isCount = typeof threads === 'number' && Number.isInteger(threads);
  if (
    threads !== undefined &&
    threads !== 'auto' &&
    !(isCount && threads >= 1 && threads <= mostThreads)
  ) {
    throw badArgument('init', 'threads', threads, `'auto' or an integer from 1 to ${mostThreads}`);
  }
  checkBytes('maxMemoryBytes', maxMemoryBytes);
  checkBytes('initialMemoryBytes', initialMemoryBytes);
  if (gpu !== undefined && (typeof gpu !== 'object' || gpu === null)) {
    throw badArgument('init', 'gpu', gpu, 'a GPU or GPUDevice');
  }

  starting ??= start(threads ?? 1, wasm).catch((error: unknown) => {
    starting = undefined;
    throw error;
  });
  await starting;
  if (isCount && threads !== threadCount) {
    const advice = 'only the first call to init sets the count';
    throw new StrewError('init', `init: threads is ${threads}, but ${threadCount} run; ${advice}`);
  }
  if (initialMemoryBytes !== undefined && !bindings.growHeap(initialMemoryBytes)) {
    const cause = 'the heap cannot grow that far (4 GiB at most)';
    throw new StrewError(
      'memory',
      `init: initialMemoryBytes is ${initialMemoryBytes}, but ${cause}`,
    );
  }
  if (maxMemoryBytes !== undefined) bindings.setMemoryLimit(Math.min(maxMemoryBytes, 2 ** 53));
  if (gpu !== undefined) useGpu(gpu);
}

/** The SIMD target, threads and WebGPU adapter in use. */
export function info(): Info {
  requireInit('info');
  const webgpu = loadedWebGpu()?.adapterInUse() ?? null;
  return { simd: bindings.simdTarget(), threads: threadCount, webgpu };
}

/** How much memory the library holds. */
export function memory(): MemoryUsage {
  requireInit('memory');
  return {
    tensors: countTensors(),
    bytes: bindings.bytesInUse(),
    heapBytes: heap().byteLength,
    gpuBytes: loadedWebGpu()?.bytesInUse() ?? 0,
  };
}
