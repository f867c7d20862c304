// Runs a program whose steps may be on either device. C++ lowers and places the steps, and computes
// those on wasm. This file launches those on the GPU, and moves values between the two.
import { withShape } from '../../ops/reshape.js';
import { blames } from '../../runtime/blame.js';
import { disposeAll, scope, unscoped } from '../../runtime/lifetime.js';
import { ops } from '../../runtime/schema.js';
import { bindings, checked } from '../../runtime/wasm.js';
import { Tensor } from '../../tensor.js';
import type { GpuBackend } from '../../webgpu/backend.js';
import { isSetting, mayStayOnWasm } from '../../webgpu/ops/index.js';
import type { Executable, FeedList } from '../executable.js';
import { GpuState } from '../gpu-state.js';
import { nextStage, type Placement, type Port, type Stage, type Step } from './steps.js';

const op = 'runAsync';

export class GpuRun {
  /** Whether any step has been placed on the GPU. */
  wantsGpu = false;
  /** The estimated microseconds for the whole run on wasm, if it was placed by cost. */
  wasmEstimate = 0;
  readonly #handle: number;
  /** By slot, the values on the GPU that last only as long as this run. */
  readonly #onGpu = new Map<number, Tensor>();
  /** The slots whose values wasm has no copy of. */
  readonly #onlyOnGpu = new Set<number>();
  #outputSlots: readonly number[] = [];

  /** Call `now` or `andDownload` next, once. Either one frees the run. */
  constructor(
    readonly executable: Executable,
    readonly feeds: FeedList,
    readonly placement: Placement,
    readonly backend?: GpuBackend,
  ) {
    executable.feed(feeds);
    this.#handle = checked(undefined, bindings.startRun(executable.handle));
    for (const [slot, feed] of feeds.entries()) if (feed?.backing) this.#onlyOnGpu.add(slot);
  }

  /** Runs without waiting, and leaves each output on the device that computed it. */
  now(): Tensor[] {
    try {
      if (!this.#runSteps().next().done) throw this.backend?.unreadable('compile');
      return this.#takeOutputs();
    } finally {
      this.#free();
    }
  }

  /**
   * Runs, and brings every output to wasm. A run with no backend gives up, and has no outputs, as
   * soon as it `wantsGpu`.
   */
  async andDownload(): Promise<Tensor[]> {
    try {
      for (const slots of this.#runSteps()) await this.#download(slots);
      if (this.wantsGpu && !this.backend) return [];
      await this.#download(this.#outputSlots);
      return this.#takeOutputs();
    } finally {
      this.#free();
    }
  }

  /**
   * Runs the steps in order. Whenever wasm needs values that only the GPU has, this yields their
   * slots, and the caller must download them before it goes on.
   */
  *#runSteps(): Generator<number[]> {
    const isOnlyOnGpu = (slot: number): boolean => this.#onlyOnGpu.has(slot);
    const backend = this.backend as GpuBackend;
    let stage: Stage;
    do {
      stage = nextStage(this.#handle, this.placement, isOnlyOnGpu, this.executable.isClosedOver);
      this.wasmEstimate += stage.wasmEstimate;
      this.wantsGpu ||= stage.steps.some((step) => step.isOnGpu);
      if (this.wantsGpu && !backend) return;
      for (const step of stage.steps) {
        const slots = step.inputs.flatMap((port, at) =>
          port && (!step.isOnGpu || (!step.region && isSetting(step.op, at))) ? port.slot : [],
        );
        if (slots.some(isOnlyOnGpu)) yield slots;
        this.#runStep(step, backend);
      }
      if (!stage.isLast && stage.results.some(isOnlyOnGpu)) yield stage.results;
    } while (!stage.isLast);
    this.#outputSlots = stage.results;
  }

  #runStep(step: Step, backend: GpuBackend): void {
    if (step.isOnGpu) scope(() => this.#launch(step, backend));
    checked(undefined, bindings.takeStep(this.#handle));
    for (const slot of step.lastUses) {
      this.#onGpu.get(slot)?.dispose();
      this.#onGpu.delete(slot);
    }
  }

  #applyOp({ op, inputs: ports, outputs, attrs }: Step, backend: GpuBackend): Tensor[] {
    const inputs = ports.map(
      (port, at) => port && this.#input(port, backend, mayStayOnWasm(op, at), isSetting(op, at)),
    );
    ports.forEach((port, at) => {
      if (port?.blame) blames.set(inputs[at] as Tensor, port.blame);
    });
    // The planned shape has no -1 or 0 left to work out, so it replaces the attribute.
    const { shape } = outputs[0] as Port;
    return unscoped(() =>
      op === ops.reshape
        ? backend.apply(op, inputs.slice(0, 1), { shape, allowZero: true })
        : backend.apply(op, inputs, attrs.shape ? { ...attrs, shape } : attrs),
    );
  }

  #launch(step: Step, backend: GpuBackend): void {
    const { region, inputs, outputs } = step;
    const inputAt = (at: number, isIndex: boolean): Tensor =>
      this.#input(inputs[at] as Port, backend, isIndex);
    const results = region
      ? backend.applyRegion(op, region, { count: inputs.length, at: inputAt }, outputs)
      : this.#applyOp(step, backend);
    outputs.forEach(({ slot }, at) => {
      this.#onGpu.set(slot, results[at] as Tensor);
      this.#onlyOnGpu.add(slot);
    });
  }

  /** The tensor to give a GPU step for one of its inputs, which is uploaded if it has to be. */
  #input(
    { slot, shape, keepsUpload }: Port,
    backend: GpuBackend,
    mayBeOnWasm: boolean,
    mustBeOnWasm = false,
  ): Tensor {
    const present = this.#gpuValue(slot);
    if (present && !mustBeOnWasm) return withShape(present, shape);
    const onWasm = Tensor.adopt(checked(op, bindings.readSlot(this.#handle, slot)));
    // Indices on wasm are checked at once, and a single number travels with the uniforms.
    const staysOnWasm = mayBeOnWasm || onWasm.size === 1;
    if (staysOnWasm) return Object.assign(withShape(onWasm, shape), { isPlain: true });
    const upload = () => unscoped(() => backend.put(op, onWasm));
    if (!keepsUpload) return withShape(this.#onGpu.set(slot, upload()).get(slot) as Tensor, shape);
    // The program's copy is replaced if the values have changed, or if it is on another device.
    const { uploads } = GpuState.of(this.executable);
    const serial = checked(op, bindings.trackContents(onWasm.handle));
    let kept = uploads.get(slot);
    if (kept?.serial !== serial || kept.copy.backing?.backend !== backend) {
      kept?.copy.dispose();
      uploads.delete(slot);
      kept = { copy: upload(), serial };
      uploads.set(slot, kept);
    }
    return withShape(kept.copy, shape);
  }

  #gpuValue(slot: number): Tensor | undefined {
    return this.feeds[slot]?.backing ? this.feeds[slot] : this.#onGpu.get(slot);
  }

  /** Copies to wasm those of `slots` that only the GPU has, all in one wait. */
  async #download(slots: readonly number[]): Promise<void> {
    const downloads = slots
      .filter((slot) => this.#onlyOnGpu.delete(slot))
      .map(async (slot) => {
        const copy = await (this.#gpuValue(slot) as Tensor).to('wasm');
        bindings.writeSlot(this.#handle, slot, copy.handle);
        copy.dispose();
      });
    // A download writes into the C++ run. So if one fails, the others must end before that is
    // freed.
    await Promise.allSettled(downloads);
    await Promise.all(downloads);
  }

  /** The program's outputs, each on wasm unless only the GPU has its value. */
  #takeOutputs(): Tensor[] {
    checked(undefined, bindings.finishRun(this.#handle));
    const onItsDevice = (output: Tensor, at: number): Tensor => {
      const slot = this.#outputSlots[at] as number;
      if (!this.#onlyOnGpu.has(slot)) return output;
      return withShape(this.#gpuValue(slot) as Tensor, output.dims);
    };
    return scope(() => this.executable.takeOutputs().map(onItsDevice));
  }

  #free(): void {
    disposeAll(this.#onGpu.values());
    bindings.releaseRun(this.#handle);
  }
}
