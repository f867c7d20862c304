// A run whose feeds are on the GPU. As with eager calls, what follows from them stays there, and
// nothing waits.
import { withShape } from '../ops/reshape.js';
import { scope } from '../runtime/lifetime.js';
import { has, traits } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { GpuBackend } from '../webgpu/backend.js';
import { isIndexInput } from '../webgpu/ops/index.js';
import type { FeedList, Machine } from './machine.js';
import { MixedRun } from './mixed-run.js';
import type { Choice, Stage, Step } from './steps.js';

function follow(steps: readonly Step[], onGpu: Set<number | undefined>): Choice[] {
  const follows = steps.map(({ inputs, outputs }) => {
    const readsGpu = inputs.some((port) => onGpu.has(port?.slot));
    if (readsGpu) for (const { slot } of outputs) onGpu.add(slot);
    return readsGpu;
  });
  // Zeros and the like are made where they are read, rather than sent there.
  const wantedOnWasm = new Set<number | undefined>();
  for (let at = steps.length; at-- > 0; ) {
    const { op, inputs, outputs } = steps[at] as Step;
    follows[at] ||=
      has(op, traits.ignoresValues | traits.broadcast) &&
      !outputs.some(({ slot, isKept }) => isKept || wantedOnWasm.has(slot));
    inputs.forEach((port, slot) => {
      if (!follows[at] || isIndexInput(op, slot)) wantedOnWasm.add(port?.slot);
    });
  }
  return follows.map((isOnGpu) => [isOnGpu, `its inputs are on ${isOnGpu ? 'webgpu' : 'wasm'}`]);
}

/** @internal `results` says which outputs an eager call would give on the GPU. */
export function runResident(
  machine: Machine,
  feeds: FeedList,
  backend: GpuBackend,
  results: readonly { isOnGpu?: boolean }[],
): Tensor[] {
  const [resident] = machine.residents.values();
  if (resident?.backing?.backend !== backend) machine.dropResidents();
  const run = new MixedRun(machine, feeds);
  try {
    let stage: Stage;
    do {
      stage = run.nextStage((steps) => follow(steps, new Set(run.onlyOnGpu)), true);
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
    machine.dropResidents();
    throw error;
  } finally {
    run.free();
  }
}
