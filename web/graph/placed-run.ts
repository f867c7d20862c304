// An asynchronous run: each step goes where it is placed, and wasm takes over if the GPU fails.
import { StrewError } from '../errors.js';
import { unscoped } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { gpuEpoch, probeGpu } from '../webgpu/index.js';
import type { FeedList, Machine } from './machine.js';
import { MixedRun } from './mixed-run.js';

/** Where a run may go: `'auto'` weighs the costs, and the others force a device. */
export type RunDevice = 'auto' | 'wasm' | 'webgpu';

const op = 'runAsync';

/** Why the GPU cannot be used, if it cannot. */
async function findObstacle(machine: Machine, isForced: boolean): Promise<string | undefined> {
  if (!isForced && machine.gpuFailure) return machine.gpuFailure;
  const adapter = await probeGpu();
  const absence = 'there is no WebGPU adapter';
  if (!adapter && isForced)
    throw new StrewError('device', `${op}: device is 'webgpu', but ${absence}`);
  if (!adapter) return absence;
  return adapter.isFallbackAdapter && !isForced ? 'the WebGPU adapter is software' : undefined;
}

async function runHeld(machine: Machine, feeds: FeedList, isForced: boolean): Promise<Tensor[]> {
  if (machine.residentEpoch !== gpuEpoch()) machine.dropResidents();
  machine.residentEpoch = gpuEpoch();
  machine.asyncRuns++;
  const run = new MixedRun(machine, feeds, isForced);
  let obstacle: string | undefined;
  let usesGpu = false;
  try {
    let errand = run.advance();
    if (errand.isDone) return run.finish();
    obstacle = await findObstacle(machine, isForced);
    usesGpu = obstacle === undefined;
    if (usesGpu) {
      while (!errand.isDone) {
        errand = run.advance();
        await run.do(errand);
      }
      machine.gpuFailure = undefined;
      return run.finish();
    }
  } catch (error) {
    if (!usesGpu) throw error;
    obstacle = `the GPU failed: ${(error as Error).message}`;
  } finally {
    run.free();
  }
  const outputs = machine.run(feeds, obstacle);
  // Only now, because a mistake in the feeds fails on wasm too, and says nothing of the GPU.
  if (usesGpu) {
    machine.gpuFailure = obstacle;
    machine.dropResidents();
  }
  return outputs;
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
    for (const feed of held) feed?.dispose();
    machine.release();
  }
}
