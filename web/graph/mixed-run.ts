// A run on two devices: C++ takes the steps on wasm, and this launches the others and moves values.
import { withShape } from '../ops/reshape.js';
import { disposeAll, scope, unscoped } from '../runtime/lifetime.js';
import { ops } from '../runtime/schema.js';
import { bindings, checked } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import type { GpuBackend } from '../webgpu/backend.js';
import { Job } from '../webgpu/job.js';
import { fuse } from '../webgpu/kernels/map.js';
import { isIndexInput } from '../webgpu/ops/index.js';
import { stateOf } from './gpu-state.js';
import type { FeedList, Machine } from './machine.js';
import { type Estimator, nextStage, type Port, type Stage, type Step } from './steps.js';

const op = 'runAsync';

/** @internal */
export class MixedRun {
  readonly #handle: number;
  /** By slot; constants are the machine's. */
  readonly #onGpu = new Map<number, Tensor>();
  /** Those of them that wasm has no copy of. */
  readonly onlyOnGpu: Set<number | undefined> = new Set();

  constructor(
    readonly machine: Machine,
    readonly feeds: FeedList,
  ) {
    machine.feed(feeds);
    this.#handle = checked(undefined, bindings.startRun(machine.handle));
    feeds.forEach((feed, slot) => {
      if (feed?.backing) this.onlyOnGpu.add(slot);
    });
  }

  nextStage(estimator?: Estimator): Stage {
    const holds = (slot: number): boolean =>
      estimator ? this.onGpu(slot) !== undefined : this.onlyOnGpu.has(slot);
    return nextStage(this.#handle, holds, estimator);
  }

  /** A slot's value, if the GPU has it. */
  onGpu(slot: number): Tensor | undefined {
    const feed = this.feeds[slot];
    if (feed?.backing) return feed;
    return this.#onGpu.get(slot) ?? stateOf(this.machine).constants.get(slot);
  }

  /** Brings these slots to wasm, all in one wait. */
  async fetch(slots: readonly (number | undefined)[]): Promise<void> {
    const downloads = slots
      .filter((slot): slot is number => this.onlyOnGpu.delete(slot))
      .map(async (slot) => {
        const copy = await (this.onGpu(slot) as Tensor).to('wasm');
        bindings.writeSlot(this.#handle, slot, copy.handle);
        copy.dispose();
      });
    // None may outlast the run.
    await Promise.allSettled(downloads);
    await Promise.all(downloads);
  }

  /** The inputs of a step on wasm must have been fetched. */
  take(step: Step, backend: GpuBackend): void {
    const { joined } = step;
    if (joined.length === 0) this.#takeOne(step, backend);
    else
      fuse(new Job(op, backend.gpu), () => {
        for (const part of [...joined, step]) this.#takeOne(part, backend);
      });
  }

  /** The outputs, which must have been fetched. */
  finish(): Tensor[] {
    checked(undefined, bindings.finishRun(this.#handle));
    return this.machine.takeOutputs();
  }

  free(): void {
    disposeAll(this.#onGpu.values());
    bindings.releaseRun(this.#handle);
  }

  #takeOne(step: Step, backend: GpuBackend): void {
    if (step.isOnGpu) scope(() => this.#launch(step, backend));
    checked(undefined, bindings.takeStep(this.#handle));
    for (const slot of step.lastUses) {
      this.#onGpu.get(slot)?.dispose();
      this.#onGpu.delete(slot);
    }
  }

  #input({ slot, shape, isConstant }: Port, isIndex: boolean, backend: GpuBackend): Tensor {
    let tensor = this.onGpu(slot);
    if (!tensor) {
      const host = Tensor.adopt(checked(op, bindings.readSlot(this.#handle, slot)));
      // On wasm, indices are checked at once, and a lone number needs no buffer.
      if (isIndex || host.size === 1)
        return Object.assign(withShape(host, shape), { isPlain: true });
      tensor = unscoped(() => backend.put(op, host));
      (isConstant ? stateOf(this.machine).constants : this.#onGpu).set(slot, tensor);
    }
    return withShape(tensor, shape);
  }

  #launch({ op, inputs: ports, outputs, attrs }: Step, backend: GpuBackend): void {
    const inputs = ports.map(
      (port, at) => port && this.#input(port, isIndexInput(op, at), backend),
    );
    // The planned shape has no -1 or 0 left to work out.
    const { shape } = outputs[0] as Port;
    const results = unscoped(() =>
      op === ops.reshape
        ? backend.apply(op, inputs.slice(0, 1), { shape, allowZero: true })
        : backend.apply(op, inputs, attrs.shape ? { ...attrs, shape } : attrs),
    );
    outputs.forEach(({ slot }, at) => {
      this.#onGpu.set(slot, results[at] as Tensor);
      this.onlyOnGpu.add(slot);
    });
  }
}
