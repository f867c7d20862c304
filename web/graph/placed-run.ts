// An asynchronous run: each step goes where it is placed, and wasm takes over if the GPU fails.
import { StrewError } from '../errors.js';
import { disposeAll, unscoped } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { GpuBackend } from '../webgpu/backend.js';
import { connect, gpuEpoch } from '../webgpu/index.js';
import { costsOf, estimatesOf, History, microseconds } from './cost-model.js';
import { stateOf } from './gpu-state.js';
import type { FeedList, Machine } from './machine.js';
import { MixedRun } from './mixed-run.js';
import { runResident } from './resident-run.js';
import type { Stage } from './steps.js';

/** Where a run may go: `'auto'` weighs the costs, and the others force a device. */
export type RunDevice = 'auto' | 'wasm' | 'webgpu';

const op = 'runAsync';
const mostShapesRemembered = 32;

/** Gets the history its device and costs, or says why the GPU cannot be used. */
async function findObstacle(history: History, isForced: boolean): Promise<string | undefined> {
  const backend = await connect().catch(() => undefined);
  const absence = 'there is no WebGPU adapter';
  if (!backend && isForced)
    throw new StrewError('device', `${op}: device is 'webgpu', but ${absence}`);
  if (!backend) return absence;
  if (backend.gpu.adapter.isFallbackAdapter && !isForced) return 'the WebGPU adapter is software';
  if (!isForced) history.costs = await costsOf(backend);
  history.backend = backend;
  return undefined;
}

/** Gives the outputs and whether all ran on wasm; or nothing, if it needs a `backend` and has none. */
async function attempt(
  machine: Machine,
  feeds: FeedList,
  history: History,
  isForced: boolean,
  backend?: GpuBackend,
): Promise<[Tensor[], boolean] | undefined> {
  const run = new MixedRun(machine, feeds);
  const { runs } = history;
  const isAlone = history.underWay++ === 0;
  const estimate = { gpu: 0, wasm: 0 };
  const start = microseconds();
  let onWasm = 0;
  try {
    let stage: Stage;
    do {
      stage = run.nextStage({
        estimate: (steps) => estimatesOf(steps, history, isForced),
        placed(gpu, wasm) {
          estimate.gpu += gpu;
          estimate.wasm += wasm;
        },
      });
      if (!backend && stage.steps.some((step) => step.isOnGpu)) return undefined;
      for (const step of stage.steps) {
        if (!step.isOnGpu) await run.fetch(step.inputs.map((port) => port?.slot));
        const before = microseconds();
        run.take(step, backend as GpuBackend);
        if (!step.isOnGpu) onWasm += microseconds() - before;
      }
      await run.fetch(stage.results);
    } while (!stage.isLast);
    // Runs that overlap wait for each other.
    if (isAlone && runs === history.runs && !isForced) {
      history.wasm.learn(onWasm, estimate.wasm);
      history.gpu.learn(microseconds() - start - onWasm, estimate.gpu);
    }
    return [run.finish(), estimate.gpu === 0];
  } finally {
    history.underWay--;
    run.free();
  }
}

async function runHeld(machine: Machine, feeds: FeedList, isForced: boolean): Promise<Tensor[]> {
  if (stateOf(machine).history?.epoch !== gpuEpoch()) {
    stateOf(machine).free();
    stateOf(machine).history = new History(gpuEpoch());
  }
  const history = stateOf(machine).history as History;
  const { staysOnWasm } = history;
  // What runs have shown, and constants that cost less with each, count whenever their number doubles.
  if ((++history.runs & (history.runs - 1)) === 0 || staysOnWasm.size > mostShapesRemembered) {
    staysOnWasm.clear();
  }
  const shapes = feeds.map((feed) => feed?.dims).join(' ');
  let obstacle = isForced ? undefined : (history.failure ?? staysOnWasm.get(shapes));
  if (obstacle) return machine.run(feeds, obstacle);

  let result = history.backend ? undefined : await attempt(machine, feeds, history, isForced);
  try {
    if (!result) obstacle = await findObstacle(history, isForced);
    if (!obstacle) result ??= await attempt(machine, feeds, history, isForced, history.backend);
  } catch (error) {
    if (isForced && !history.backend) throw error;
    const failure = `the GPU failed: ${(error as Error).message}`;
    const outputs = machine.run(feeds, failure);
    // Only now, because a mistake in the feeds fails on wasm too, and says nothing of the GPU.
    history.failure = failure;
    stateOf(machine).free();
    return outputs;
  }
  history.failure = undefined;
  if (!isForced && result?.[1] !== false) {
    staysOnWasm.set(shapes, obstacle ?? 'no step is estimated to be faster on WebGPU');
  }
  return result?.[0] ?? machine.run(feeds, obstacle);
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
    // What follows is then outside any scope of the caller's.
    await undefined;
    if (device === 'wasm') return machine.run(held, "device is 'wasm'");
    return await runHeld(machine, held, device === 'webgpu');
  } finally {
    disposeAll(held);
    machine.release();
  }
}

/**
 * @internal Runs a program of which some feed is on the GPU, and returns at once. `outputs` says
 * which results eager calls would leave on the GPU.
 */
export function runOnGpu(
  machine: Machine,
  feeds: FeedList,
  outputs: readonly { readonly isOnGpu?: boolean }[],
): Tensor[] {
  const backend = feeds.find((feed) => feed?.backing)?.backing?.backend as GpuBackend;
  return runResident(machine, feeds, backend, outputs);
}
