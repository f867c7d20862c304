// The runs of a program that may use the GPU. This file decides which device to use, and what to do
// when the GPU fails. The code that does the running is in ./gpu, and loads with the rest of
// WebGPU.
import { StrewError } from '../errors.js';
import { loadedWebGpu, loadWebGpu, type WebGpu } from '../load/webgpu.js';
import { disposeAll, scope, unscoped } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { GpuBackend } from '../webgpu/backend.js';
import { gpuSource } from '../webgpu/source.js';
import type { Executable, FeedList } from './executable.js';
import { type GpuChoice, GpuState } from './gpu-state.js';

/** Where a run may go: `'auto'` weighs the costs, and the others force a device. */
export type RunDevice = 'auto' | 'wasm' | 'webgpu';

const op = 'runAsync';
const noAdapter = 'there is no WebGPU adapter';
const noGain = 'no step is estimated to be faster on WebGPU';
/**
 * One slow run may be chance, or may have compiled the kernels. Two in a row call for a comparison.
 */
const slowRunsToCompare = 2;

const microseconds = (): number => 1e3 * performance.now();

/**
 * Repeats a failed run in a plainer way. If the caller is at fault, as with a bad index, `rerun`
 * fails too, and its error names the caller's own op. If `rerun` succeeds, its outputs are used
 * only if the device was the obstacle. Any other error is a fault of ours, and is not hidden.
 */
function recover(
  executable: Executable,
  error: unknown,
  rerun: (reason: string) => Tensor[],
): Tensor[] {
  // A failed upload leaves a copy that every later use would fail on.
  GpuState.of(executable).free();
  if (!(error instanceof StrewError)) throw error;
  const outputs = rerun(`the GPU failed: ${error.message}`);
  if (error.code === 'device' || error.code === 'memory') return outputs;
  disposeAll(outputs);
  throw error;
}

/**
 * @internal Runs a program of which some feed is on the GPU. Like eager calls, it returns at once,
 * and what follows from a GPU tensor stays there. `isOnGpu` says which results eager calls would
 * leave on the GPU.
 */
export function runOnGpu(
  executable: Executable,
  feeds: FeedList,
  isOnGpu: readonly boolean[],
): Tensor[] {
  const { GpuRun } = loadedWebGpu() as WebGpu;
  const backend = feeds.find((feed) => feed?.backing)?.backing?.backend as GpuBackend;
  const state = GpuState.of(executable);
  const place = (result: Tensor, at: number): Tensor =>
    isOnGpu[at] && !result.backing ? backend.put('compile', result) : result;
  const run = (placement: 'byInputs' | 'unfused'): Tensor[] =>
    scope(() => new GpuRun(executable, feeds, placement, backend).now().map(place));
  try {
    return run(state.runsUnfused ? 'unfused' : 'byInputs');
  } catch (error) {
    // A `device` error with a cause wraps an exception, which may be ours, so it is passed on.
    if (state.runsUnfused || (error as Error).cause !== undefined) throw error;
    // A fused op may lack a kernel, or need more bindings than the device has, where its parts do
    // not.
    const results = recover(executable, error, () => run('unfused'));
    state.runsUnfused = true;
    return results;
  }
}

async function runForced(executable: Executable, feeds: FeedList): Promise<Tensor[]> {
  const { connect, GpuRun } = loadedWebGpu() ?? (await loadWebGpu(op));
  const backend = await connect(op).catch((cause: unknown) => {
    throw new StrewError('device', `${op}: device is 'webgpu', but ${noAdapter}`, { cause });
  });
  const outputs = new GpuRun(executable, feeds, 'byKernel', backend).andDownload();
  return outputs.catch((error) => recover(executable, error, (why) => executable.run(feeds, why)));
}

/** Runs that overlap wait for each other on the GPU, so their times say nothing. */
let runsUnderWay = 0;

/** Chooses a device on the first run with these shapes. Wasm, once chosen, is kept. */
async function runAuto(executable: Executable, feeds: FeedList): Promise<Tensor[]> {
  if (gpuSource() === undefined) return executable.run(feeds, noAdapter);
  const state = GpuState.of(executable);
  state.dropStaleChoices();
  const shapes = feeds.map((feed) => feed?.dims).join(' ');
  const choice: GpuChoice | string = state.choices.get(shapes) ?? { slowTimes: [] };
  if (typeof choice === 'string') return executable.run(feeds, choice);
  function stayOnWasm(reason: string, outputs = executable.run(feeds, reason)): Tensor[] {
    state.choose(shapes, reason);
    return outputs;
  }
  if (choice.slowTimes.length >= slowRunsToCompare) {
    const start = microseconds();
    const outputs = executable.run(feeds, 'the GPU was slow, so this run was timed on wasm');
    choice.wasmTime = microseconds() - start;
    const isFaster = choice.wasmTime < Math.min(...choice.slowTimes.splice(0));
    return isFaster ? stayOnWasm('the GPU proved slower than wasm', outputs) : outputs;
  }
  const startsAlone = runsUnderWay++ === 0;
  try {
    const { assumedCosts, connect, GpuRun, measuredCosts } = await loadWebGpu(op);
    if (!state.backend) {
      // With no device, this run stops as soon as a step would gain from one.
      const trial = new GpuRun(executable, feeds, assumedCosts());
      const outputs = await trial.andDownload();
      if (!trial.wantsGpu) return stayOnWasm(noGain, outputs);
    }
    const backend = await connect(op).catch(() => undefined);
    if (!backend) return stayOnWasm(noAdapter);
    if (backend.gpu.adapter.isFallbackAdapter) return stayOnWasm('the WebGPU adapter is software');
    state.backend = backend;
    // A device's costs are measured once, so every run with these shapes is placed in the same way.
    const run = new GpuRun(executable, feeds, await measuredCosts(backend), backend);
    const start = microseconds();
    const outputs = await run.andDownload();
    const time = microseconds() - start;
    if (!run.wantsGpu) return stayOnWasm(noGain, outputs);
    if (!state.choices.has(shapes)) state.choose(shapes, choice);
    if (startsAlone && runsUnderWay === 1) {
      const isSlow = time > (choice.wasmTime ?? run.wasmEstimate);
      choice.slowTimes = isSlow ? [...choice.slowTimes, time] : [];
    }
    return outputs;
  } catch (error) {
    return recover(executable, error, stayOnWasm);
  } finally {
    runsUnderWay--;
  }
}

/** @internal The feeds, and the executable, may be disposed as soon as this returns its promise. */
export async function runPlaced(
  executable: Executable,
  feeds: FeedList,
  device: RunDevice,
): Promise<Tensor[]> {
  const held: (Tensor | undefined)[] = [];
  executable.hold();
  try {
    for (const feed of feeds) held.push(unscoped(() => feed?.alias(op)));
    // After this the caller's scopes have ended, so they do not free the tensors that the run
    // makes.
    await undefined;
    if (device === 'wasm') return executable.run(held, "device is 'wasm'");
    return await (device === 'auto' ? runAuto : runForced)(executable, held);
  } finally {
    disposeAll(held);
    executable.release();
  }
}
