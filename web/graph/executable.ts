// A C++ program, with feeds and outputs by position. `Program` and `compile` put names on them.

import { bindings, checked, words } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { listSteps, type ProgramStep } from './explain.js';

/** One for each input of the graph; one that no output needs may be absent. */
export type FeedList = readonly (Tensor | undefined)[];

/** @internal */
export class Executable {
  /** What GPU runs keep for this program, such as its uploaded constants. It is freed with it. */
  gpuState: { free(): void } | undefined;
  /**
   * For each feed of a compiled function, whether the function closes over it. Such a tensor seldom
   * changes between runs, so the GPU keeps its upload as it keeps a constant's.
   */
  isClosedOver: readonly boolean[] | undefined;

  // Positions, in words, of the handles that a run reads and leaves.
  readonly #feedsAt: number;
  readonly #outputsAt: number;
  readonly #end: number;
  #holders = 1;
  /** Why the last run was on wasm, unless it was placed. */
  #reason = '';

  constructor(
    readonly handle: number,
    feedCount: number,
    outputCount: number,
  ) {
    this.#feedsAt = bindings.handlesAddress(handle) >>> 2;
    this.#outputsAt = this.#feedsAt + feedCount;
    this.#end = this.#outputsAt + outputCount;
  }

  readonly explain = (): ProgramStep[] => listSteps(this.handle, this.#reason);

  /** Keeps it alive until one more `release`, for a run that is under way. */
  hold(): void {
    this.#holders++;
  }

  readonly release = (): void => {
    if (--this.#holders > 0) return;
    this.gpuState?.free();
    bindings.releaseProgram(this.handle);
  };

  /** Leaves the feeds for the next call to read. */
  feed(feeds: FeedList): void {
    const memory = words(4 * this.#end);
    for (let at = this.#feedsAt; at < this.#outputsAt; at++) {
      memory[at] = feeds[at - this.#feedsAt]?.handle ?? 0;
    }
  }

  /** Runs every step on wasm, in one call. */
  run(feeds: FeedList, reason = 'a synchronous run is on wasm'): Tensor[] {
    this.feed(feeds);
    checked(undefined, bindings._strew_run_program(this.handle));
    this.#reason = reason;
    return this.takeOutputs();
  }

  /** Those that the last call has left. */
  takeOutputs(): Tensor[] {
    const memory = words(4 * this.#end);
    const outputs: Tensor[] = [];
    for (let at = this.#outputsAt; at < this.#end; at++) {
      outputs.push(Tensor.adopt(memory[at] as number));
    }
    return outputs;
  }
}
