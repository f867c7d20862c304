// A C++ program, with feeds and outputs by position. `Program` and `compile` put names on them.
import type { ProgramLayout } from '#glue';
import { bindings, checked, words } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { listSteps, type ProgramStep } from './explain.js';

/** One for each input of the graph; one that no output needs may be absent. */
export type FeedList = readonly (Tensor | undefined)[];

/** @internal */
export class Machine {
  /** Constants that are on the GPU, by slot, and the `gpuEpoch` that they belong to. */
  readonly residents: Map<number, Tensor> = new Map();
  residentEpoch = 0;
  asyncRuns = 0;
  /** What went wrong when it last used the GPU. */
  gpuFailure: string | undefined;
  /** Gives the steps of the last run. */
  explain: () => ProgramStep[] = () => [];

  // Positions, in words, of the handles that a run reads and leaves.
  readonly #feedsAt: number;
  readonly #outputsAt: number;
  readonly #end: number;
  #holders = 1;
  #described: ProgramLayout | undefined;

  constructor(
    readonly handle: number,
    feedCount: number,
    outputCount: number,
  ) {
    this.#feedsAt = bindings.portsAddress(handle) >>> 2;
    this.#outputsAt = this.#feedsAt + feedCount;
    this.#end = this.#outputsAt + outputCount;
  }

  get layout(): ProgramLayout {
    this.#described ??= checked('explain', bindings.describeProgram(this.handle));
    return this.#described;
  }

  get isBusy(): boolean {
    return this.#holders > 1;
  }

  /** Keeps it alive until one more `release`, for a run that is under way. */
  hold(): void {
    this.#holders++;
  }

  readonly release = (): void => {
    if (--this.#holders > 0) return;
    this.dropResidents();
    bindings.releaseProgram(this.handle);
  };

  dropResidents(): void {
    for (const tensor of this.residents.values()) tensor.dispose();
    this.residents.clear();
  }

  /** Leaves the feeds for the next call to read. */
  feed(feeds: FeedList): void {
    const memory = words(4 * this.#end);
    for (let at = this.#feedsAt; at < this.#outputsAt; at++) {
      memory[at] = feeds[at - this.#feedsAt]?.handle ?? 0;
    }
  }

  /** Runs every step on wasm, in one call. `reasonFor` says why, should `explain` be asked. */
  run(feeds: FeedList, reasonFor = (_step: number) => 'a synchronous run is on wasm'): Tensor[] {
    this.feed(feeds);
    checked(undefined, bindings._strew_run_program(this.handle));
    this.explain = () => {
      const fusions = checked('explain', bindings.describeFusions(this.handle));
      return listSteps(this.layout, (step, chain) => ({
        onGpu: false,
        reason: reasonFor(step),
        fusion: fusions[chain] ?? 0,
      }));
    };
    const memory = words(4 * this.#end);
    const outputs: Tensor[] = [];
    for (let at = this.#outputsAt; at < this.#end; at++) {
      outputs.push(Tensor.adopt(memory[at] as number));
    }
    return outputs;
  }
}
