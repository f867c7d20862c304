// The runs of a program that may use the GPU. This file decides which device to use, and what to do
// when the GPU fails. The code that does the running is in ./gpu, and loads with the rest of
// WebGPU.
import { type ErrorCode, StrewError } from '../errors.js';
import { loadedWebGpu, loadWebGpu, type WebGpu } from '../load/webgpu.js';
import { disposeAll, scope, unscoped } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { GpuBackend } from '../webgpu/backend.js';
import { gpuSource } from '../webgpu/source.js';
import type { Costs } from './gpu/costs.js';
import type { RunResult } from './gpu/driver.js';
import { type GpuChoice, GpuState } from './gpu-state.js';
import type { FeedList, Machine } from './machine.js';

/** Where a run may go: `'auto'` weighs the costs, and the others force a device. */
export type RunDevice = 'auto' | 'wasm' | 'webgpu';

const op = 'runAsync';
const noAdapter = 'there is no WebGPU adapter';
const noGain = 'no step is estimated to be faster on WebGPU';
/**
 * One slow run may be chance, or may have compiled the kernels. Two in a row call for a comparison.
 */
const slowRunsToCompare = 2;

/**
 * Repeats a failed run in a plainer way. If the caller is at fault, as with a bad index, `rerun`
 * fails too, and its error names the caller's own op. If `rerun` succeeds, its outputs are used
 * only after an error with one of the `recoverable` codes. Any other error is a fault of ours, and
 * is not hidden.
 */
function recover(
  machine: Machine,
  error: unknown,
  recoverable: readonly ErrorCode[],
  rerun: (reason: string) => Tensor[],
): Tensor[] {
  // A failed upload leaves a constant that every later use would fail on.
  GpuState.of(machine).free();
  if (!(error instanceof StrewError)) throw error;
  const outputs = rerun(`the GPU failed: ${error.message}`);
  if (recoverable.includes(error.code)) return outputs;
  disposeAll(outputs);
  throw error;
}

/**
 * @internal Runs a program of which some feed is on the GPU. Like eager calls, it returns at once,
 * and what follows from a GPU tensor stays there. `outputs` says which results eager calls would
 * leave on the GPU.
 */
export function runOnGpu(
  machine: Machine,
  feeds: FeedList,
  outputs: readonly { readonly isOnGpu?: boolean }[],
): Tensor[] {
  const { runWithoutWaiting } = loadedWebGpu() as WebGpu;
  const backend = feeds.find((feed) => feed?.backing)?.backing?.backend as GpuBackend;
  const run = (isUnfused: boolean) =>
    runWithoutWaiting(machine, feeds, backend, { rule: 'byInputs', isUnfused });
  const runUnfused = () => run(true) as Tensor[];
  return scope(() => {
    let results: Tensor[] | undefined;
    try {
      results = run(false);
    } catch (error) {
      // A fused op binds more buffers than any one of its parts, and may pass the device's limit.
      results = recover(machine, error, ['memory'], runUnfused);
    }
    // There are no results if a step has no kernel. The ops that it stands for may each have one.
    return (results ?? runUnfused()).map((result, at) =>
      outputs[at]?.isOnGpu && !result.backing ? backend.put('compile', result) : result,
    );
  });
}

async function runForced(machine: Machine, feeds: FeedList): Promise<Tensor[]> {
  const { connect, runAndDownload } = loadedWebGpu() ?? (await loadWebGpu(op));
  const backend = await connect(op).catch((cause: unknown) => {
    throw new StrewError('device', `${op}: device is 'webgpu', but ${noAdapter}`, { cause });
  });
  return runAndDownload(machine, feeds, backend, { rule: 'byKernel' }).then(
    (run) => (run as RunResult).outputs,
    (error) => recover(machine, error, ['device', 'memory'], (why) => machine.run(feeds, why)),
  );
}

/** Chooses a device on the first run with these shapes. Wasm, once chosen, is kept. */
async function runAuto(machine: Machine, feeds: FeedList): Promise<Tensor[]> {
  if (gpuSource() === undefined) return machine.run(feeds, noAdapter);
  const state = GpuState.of(machine);
  state.dropStaleChoices();
  const shapes = feeds.map((feed) => feed?.dims).join(' ');
  const known = state.choices.get(shapes);
  if (typeof known === 'string') return machine.run(feeds, known);
  if (known && known.slowTimes.length >= slowRunsToCompare) {
    const start = performance.now();
    const outputs = machine.run(feeds, 'the GPU was slow, so this run was timed on wasm');
    known.wasmTime = 1e3 * (performance.now() - start);
    if (known.wasmTime < Math.min(...known.slowTimes.splice(0))) {
      state.choose(shapes, 'the GPU proved slower than wasm');
    }
    return outputs;
  }

  function stayOnWasm(reason: string, outputs = machine.run(feeds, reason)): Tensor[] {
    state.choose(shapes, reason);
    return outputs;
  }
  try {
    const { assumedCosts, connect, measuredCosts, runAndDownload } = await loadWebGpu(op);
    const runBy = (costs: Costs, backend?: GpuBackend) =>
      runAndDownload(machine, feeds, backend, { rule: 'byCost', costs });
    if (!state.backend) {
      // Given no device, this run gives up as soon as a step would gain from one.
      const run = await runBy(assumedCosts());
      if (run) return stayOnWasm(noGain, run.outputs);
    }
    const backend = await connect(op).catch(() => undefined);
    if (!backend) return stayOnWasm(noAdapter);
    if (backend.gpu.adapter.isFallbackAdapter) return stayOnWasm('the WebGPU adapter is software');
    state.backend = backend;
    const choice: GpuChoice = known ?? { costs: await measuredCosts(backend), slowTimes: [] };
    const { outputs, usedGpu, time, wasmEstimate } = (await runBy(
      choice.costs,
      backend,
    )) as RunResult;
    if (!usedGpu && !known) return stayOnWasm(noGain, outputs);
    if (!known) state.choose(shapes, choice);
    if (time !== undefined) {
      const isSlow = time > (choice.wasmTime ?? wasmEstimate);
      choice.slowTimes = isSlow ? [...choice.slowTimes, time] : [];
    }
    return outputs;
  } catch (error) {
    return recover(machine, error, ['device', 'memory'], stayOnWasm);
  }
}

/** @internal The feeds, and the machine, may be disposed as soon as this returns its promise. */
export async function runPlaced(
  machine: Machine,
  feeds: FeedList,
  device: RunDevice,
): Promise<Tensor[]> {
  const held: (Tensor | undefined)[] = [];
  machine.hold();
  try {
    for (const feed of feeds) held.push(unscoped(() => feed?.alias(op)));
    // After this the caller's scopes have ended, so they do not free the tensors that the run
    // makes.
    await undefined;
    if (device === 'wasm') return machine.run(held, "device is 'wasm'");
    return await (device === 'auto' ? runAuto : runForced)(machine, held);
  } finally {
    disposeAll(held);
    machine.release();
  }
}
