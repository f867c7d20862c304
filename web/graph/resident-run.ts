// A run whose feeds are on the GPU. As with eager calls, what follows from them stays there, and
// nothing waits.
import { withShape } from '../ops/reshape.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { GpuBackend } from '../webgpu/backend.js';
import { stateOf } from './gpu-state.js';
import type { FeedList, Machine } from './machine.js';
import { MixedRun } from './mixed-run.js';
import type { Stage } from './steps.js';

/** @internal `results` says which outputs an eager call would give on the GPU. */
export function runResident(
  machine: Machine,
  feeds: FeedList,
  backend: GpuBackend,
  results: readonly { isOnGpu?: boolean }[],
): Tensor[] {
  const [resident] = stateOf(machine).constants.values();
  if (resident?.backing?.backend !== backend) stateOf(machine).free();
  const run = new MixedRun(machine, feeds);
  try {
    let stage: Stage;
    do {
      stage = run.nextStage();
      for (const step of stage.steps) run.take(step, backend);
    } while (!stage.isLast);
    return scope(() =>
      run.finish().map((output, at) => {
        const slot = stage.results[at] as number;
        if (run.onlyOnGpu.has(slot)) return withShape(run.onGpu(slot) as Tensor, output.dims);
        return results[at]?.isOnGpu ? backend.put('compile', output) : output;
      }),
    );
  } catch (error) {
    stateOf(machine).free();
    throw error;
  } finally {
    run.free();
  }
}
