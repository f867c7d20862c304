// An asynchronous run: each step goes where it is placed, and wasm takes over if the GPU fails.
import type { RunForecast } from '#glue';
import { StrewError } from '../errors.js';
import { unscoped } from '../runtime/lifetime.js';
import { bindings, checked } from '../runtime/wasm.js';
import type { Tensor } from '../tensor.js';
import { gpuEpoch, probeGpu } from '../webgpu/index.js';
import { listSteps, type Place } from './explain.js';
import type { FeedList, Machine } from './machine.js';
import { runMixed } from './mixed-run.js';
import { place } from './placement.js';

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
  let forecast: RunForecast;
  try {
    machine.feed(feeds);
    forecast = checked(undefined, bindings.foreseeRun(machine.handle));
  } catch (error) {
    // A plain run meets the mistake too, or an earlier one, and says which op it is in.
    return machine.run(feeds, () => `it could not be placed: ${(error as Error).message}`);
  }
  let placeAt: (step: number) => Place;
  let obstacle: string | undefined;
  let hasFailed = false;
  try {
    if (machine.residentEpoch !== gpuEpoch()) machine.dropResidents();
    machine.residentEpoch = gpuEpoch();
    machine.asyncRuns++;
    const places = place(machine, forecast, isForced);
    placeAt = (step) => places[step] as Place;
    const wantsGpu = places.some(({ onGpu }) => onGpu);
    if (wantsGpu) obstacle = await findObstacle(machine, isForced);
    if (wantsGpu && !obstacle) {
      try {
        const outputs = await runMixed(machine, forecast, places);
        machine.gpuFailure = undefined;
        machine.explain = () => listSteps(machine.layout, placeAt);
        return outputs;
      } catch (error) {
        hasFailed = true;
        obstacle = `the GPU failed: ${(error as Error).message}`;
      }
    }
  } finally {
    bindings.releaseExecution(forecast.execution);
  }
  const outputs = machine.run(
    feeds,
    (step) => (placeAt(step).onGpu && obstacle) || placeAt(step).reason,
  );
  // Only now, because a mistake in the feeds fails on wasm too, and says nothing of the GPU.
  if (hasFailed) {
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
    if (device === 'wasm') return machine.run(held, () => "device is 'wasm'");
    return await runHeld(machine, held, device === 'webgpu');
  } finally {
    for (const feed of held) feed?.dispose();
    machine.release();
  }
}
