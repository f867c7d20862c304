// Runs a program whose steps may be on either device. C++ lowers and places the steps, and computes
// those on wasm. This file launches those on the GPU, and moves values between the two.
import { withShape } from '../../ops/reshape.js';
import { disposeAll, scope, unscoped } from '../../runtime/lifetime.js';
import { ops } from '../../runtime/schema.js';
import { bindings, checked } from '../../runtime/wasm.js';
import { Tensor } from '../../tensor.js';
import type { GpuBackend } from '../../webgpu/backend.js';
import { Job } from '../../webgpu/job.js';
import { fuse } from '../../webgpu/kernels/map.js';
import { isIndexInput, whyUnsupported } from '../../webgpu/ops/index.js';
import { GpuState } from '../gpu-state.js';
import type { FeedList, Machine } from '../machine.js';
import { microseconds } from './costs.js';
import { nextStage, type Placement, type Port, type Stage, type Step } from './steps.js';

const op = 'runAsync';

function lacksKernel({ op, inputs, outputs }: Step): boolean {
  const dtypes = inputs.map((port) => port?.dtype);
  return whyUnsupported(op, dtypes, (outputs[0] as Port).dtype) !== undefined;
}

/**
 * The program's lasting GPU copy of `tensor`. It is replaced if the values or the device have
 * changed.
 */
function uploadOnce(machine: Machine, slot: number, tensor: Tensor, backend: GpuBackend): Tensor {
  const { uploads } = GpuState.of(machine);
  const serial = checked(op, bindings.trackContents(tensor.handle));
  const kept = uploads.get(slot);
  if (kept?.serial === serial && kept.copy.backing?.backend === backend) return kept.copy;
  const copy = unscoped(() => backend.put(op, tensor));
  kept?.copy.dispose();
  uploads.set(slot, { copy, serial });
  return copy;
}

class Run {
  readonly #handle: number;
  /** By slot, the values on the GPU that last only as long as this run. */
  readonly #onGpu = new Map<number, Tensor>();
  /** The slots whose values wasm has no copy of. */
  readonly #onlyOnGpu = new Set<number>();
  /** The slots of the program's outputs, once every step has run. */
  outputSlots: readonly number[] | undefined;
  usedGpu = false;
  wasmEstimate = 0;

  constructor(
    readonly machine: Machine,
    readonly feeds: FeedList,
    readonly backend: GpuBackend | undefined,
  ) {
    machine.feed(feeds);
    this.#handle = checked(undefined, bindings.startRun(machine.handle));
    feeds.forEach((feed, slot) => {
      if (feed?.backing) this.#onlyOnGpu.add(slot);
    });
  }

  /**
   * Runs the steps in order. Whenever wasm needs values that only the GPU has, this yields their
   * slots, and the caller must `download` them before it goes on.
   *
   * It gives up, and leaves `outputSlots` undefined, at a stage that has a step placed on the GPU
   * but no backend or no kernel to run it with.
   */
  *runSteps(placement: Placement): Generator<number[]> {
    const isOnlyOnGpu = (slot: number): boolean => this.#onlyOnGpu.has(slot);
    const isClosedOver = (slot: number): boolean => this.machine.isClosedOver?.[slot] === true;
    // An unfused step with no kernel is launched anyway, so that it fails as an eager call does.
    const isFused = placement.rule === 'byInputs' && !placement.isUnfused;
    const isBlocked = (step: Step) =>
      step.isOnGpu && (!this.backend || (isFused && lacksKernel(step)));
    let stage: Stage;
    do {
      stage = nextStage(this.#handle, placement, { isOnlyOnGpu, isClosedOver });
      if (stage.steps.some(isBlocked)) return;
      this.wasmEstimate += stage.wasmEstimate;
      for (const step of stage.steps) {
        const slots = step.isOnGpu ? [] : step.inputs.flatMap((port) => port?.slot ?? []);
        if (slots.some(isOnlyOnGpu)) yield slots;
        this.#runWithJoined(step, this.backend as GpuBackend);
      }
      if (!stage.isLast && stage.results.some(isOnlyOnGpu)) yield stage.results;
    } while (!stage.isLast);
    this.outputSlots = stage.results;
  }

  /** Copies to wasm those of `slots` that only the GPU has, all in one wait. */
  async download(slots: readonly number[]): Promise<void> {
    const downloads = slots
      .filter((slot) => this.#onlyOnGpu.delete(slot))
      .map(async (slot) => {
        const copy = await (this.#gpuValue(slot) as Tensor).to('wasm');
        bindings.writeSlot(this.#handle, slot, copy.handle);
        copy.dispose();
      });
    // A download writes into the C++ run, so even after one fails, the others must end before
    // `free`.
    await Promise.allSettled(downloads);
    await Promise.all(downloads);
  }

  /** The program's outputs, each on wasm unless only the GPU has its value. */
  takeOutputs(): Tensor[] {
    checked(undefined, bindings.finishRun(this.#handle));
    return scope(() =>
      this.machine.takeOutputs().map((output, at) => {
        const slot = this.outputSlots?.[at] as number;
        if (!this.#onlyOnGpu.has(slot)) return output;
        return withShape(this.#gpuValue(slot) as Tensor, output.dims);
      }),
    );
  }

  free(): void {
    disposeAll(this.#onGpu.values());
    bindings.releaseRun(this.#handle);
  }

  #gpuValue(slot: number): Tensor | undefined {
    return this.feeds[slot]?.backing ? this.feeds[slot] : this.#onGpu.get(slot);
  }

  #runWithJoined(step: Step, backend: GpuBackend): void {
    if (step.joined.length === 0) {
      this.#runStep(step, backend);
      return;
    }
    fuse(new Job(op, backend.gpu), () => {
      for (const part of [...step.joined, step]) this.#runStep(part, backend);
    });
  }

  #runStep(step: Step, backend: GpuBackend): void {
    if (step.isOnGpu) scope(() => this.#launch(step, backend));
    checked(undefined, bindings.takeStep(this.#handle));
    for (const slot of step.lastUses) {
      this.#onGpu.get(slot)?.dispose();
      this.#onGpu.delete(slot);
    }
  }

  /** The tensor to give a GPU step for one of its inputs, which is uploaded if it has to be. */
  #inputOf({ slot, shape, keepsUpload }: Port, isIndex: boolean, backend: GpuBackend): Tensor {
    let tensor = this.#gpuValue(slot);
    if (!tensor) {
      const onWasm = Tensor.adopt(checked(op, bindings.readSlot(this.#handle, slot)));
      // Indices on wasm are checked at once, and a single number travels with the uniforms.
      if (isIndex || onWasm.size === 1) {
        return Object.assign(withShape(onWasm, shape), { isPlain: true });
      }
      if (keepsUpload) return withShape(uploadOnce(this.machine, slot, onWasm, backend), shape);
      tensor = unscoped(() => backend.put(op, onWasm));
      this.#onGpu.set(slot, tensor);
    }
    return withShape(tensor, shape);
  }

  #launch({ op, inputs: ports, outputs, attrs }: Step, backend: GpuBackend): void {
    this.usedGpu = true;
    const inputs = ports.map(
      (port, at) => port && this.#inputOf(port, isIndexInput(op, at), backend),
    );
    // The planned shape has no -1 or 0 left to work out, so it replaces the attribute.
    const { shape } = outputs[0] as Port;
    const results = unscoped(() =>
      op === ops.reshape
        ? backend.apply(op, inputs.slice(0, 1), { shape, allowZero: true })
        : backend.apply(op, inputs, attrs.shape ? { ...attrs, shape } : attrs),
    );
    outputs.forEach(({ slot }, at) => {
      this.#onGpu.set(slot, results[at] as Tensor);
      this.#onlyOnGpu.add(slot);
    });
  }
}

/** Runs without waiting, and leaves each output where it was computed. Undefined if it gave up. */
export function runWithoutWaiting(
  machine: Machine,
  feeds: FeedList,
  backend: GpuBackend,
  placement: Placement,
): Tensor[] | undefined {
  const run = new Run(machine, feeds, backend);
  try {
    if (!run.runSteps(placement).next().done) throw backend.unreadable('compile');
    return run.outputSlots && run.takeOutputs();
  } finally {
    run.free();
  }
}

/** Times are in microseconds. */
export interface RunResult {
  readonly outputs: Tensor[];
  readonly usedGpu: boolean;
  /**
   * How long the run took. Undefined if it overlapped another, since they then wait for each other.
   */
  readonly time: number | undefined;
  /** How long it should take on wasm alone, if it was placed by cost. */
  readonly wasmEstimate: number;
}

let runsStarted = 0;
let runsUnderWay = 0;

/**
 * Runs, and brings every output to wasm. Undefined if it gave up, which takes having no `backend`.
 */
export async function runAndDownload(
  machine: Machine,
  feeds: FeedList,
  backend: GpuBackend | undefined,
  placement: Placement,
): Promise<RunResult | undefined> {
  const run = new Run(machine, feeds, backend);
  const [start, number, others] = [microseconds(), ++runsStarted, runsUnderWay++];
  try {
    for (const slots of run.runSteps(placement)) await run.download(slots);
    if (!run.outputSlots) return undefined;
    await run.download(run.outputSlots);
    const time = others === 0 && number === runsStarted ? microseconds() - start : undefined;
    const { usedGpu, wasmEstimate } = run;
    return { outputs: run.takeOutputs(), usedGpu, time, wasmEstimate };
  } finally {
    runsUnderWay--;
    run.free();
  }
}
