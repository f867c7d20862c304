// The programs of one compiled function, each under the recording that it was compiled from.
import { StrewError } from '../errors.js';
import type { Flat } from '../runtime/flatten.js';
import { Tensor } from '../tensor.js';
import { assemble } from './assemble.js';
import type { Executable } from './executable.js';
import type { ProgramStep } from './explain.js';
import type { Feed, Feeds } from './feeds.js';
import type { Instruction } from './recording.js';

const mostPrograms = 32;
/** Long programs are evicted sooner, since a program's memory grows with its instructions. */
const mostInstructions = 2 ** 16;

interface Entry {
  readonly instructions: Instruction[];
  /**
   * For each feed, the plain number that is built into the program, which lets it fold the number
   * or choose a kernel by it, as for a square. These are guards: a number that turns out to differ
   * between calls is fed from then on.
   */
  readonly constants: (Flat | undefined)[];
  readonly executable: Executable;
}

/** @internal */
export class ProgramCache {
  /** The most recently used first. */
  readonly entries: Entry[] = [];
  /** The programs that the latest call has run. There are several if `fn` needed values midway. */
  readonly #lastCall = new Set<Entry>();
  #compiledCount = 0;
  #compiledBeforeCall = 0;
  #isFreed = false;

  readonly free = (): void => {
    this.#isFreed = true;
    for (const { executable } of this.entries.splice(0)) executable.release();
  };

  beginCall(): void {
    this.#lastCall.clear();
    this.#compiledBeforeCall = this.#compiledCount;
  }

  explain(): ProgramStep[] {
    const steps = [...this.#lastCall]
      .filter((entry) => this.entries.includes(entry))
      .flatMap(({ executable }) => executable.explain());
    const before = this.#compiledBeforeCall;
    if (before === 0 || before === this.#compiledCount) return steps;
    const note = `retraced: new ops, shapes or numbers needed a new program (${this.#compiledCount} so far)`;
    return steps.map((step) => ({ ...step, reason: `${step.reason}; ${note}` }));
  }

  /** The program for a finished recording, and the feeds that it takes. */
  prepare(instructions: Instruction[], feeds: Feeds): [Executable, Tensor[]] {
    if (this.#isFreed)
      throw new StrewError('disposed', 'compile: the function was disposed during its own call');
    const entry = this.#entryFor(instructions, feeds.list);
    this.#lastCall.add(entry);
    return [entry.executable, feeds.tensors((at) => entry.constants[at] === undefined)];
  }

  #entryFor(instructions: Instruction[], feeds: readonly Feed[]): Entry {
    const { entries } = this;
    const known = entries.find((entry) => entry.instructions === instructions);
    const holds = (constant: Flat | undefined, at: number): boolean =>
      constant === undefined || Object.is(constant.values[0], (feeds[at] as Flat).values[0]);
    let entry = known;
    if (!entry?.constants.every(holds)) {
      const constants = known
        ? known.constants.map((constant, at) => (holds(constant, at) ? constant : undefined))
        : feeds.map((feed) => (feed instanceof Tensor ? undefined : feed));
      entry = { instructions, constants, executable: assemble(instructions, constants) };
      this.#compiledCount++;
      known?.executable.release();
    }
    if (known) entries.splice(entries.indexOf(known), 1);
    entries.unshift(entry);
    if (!known) this.#evict();
    return entry;
  }

  #evict(): void {
    const { entries } = this;
    let total = entries.reduce((sum, { instructions }) => sum + instructions.length, 0);
    while (entries.length > mostPrograms || (entries.length > 1 && total > mostInstructions)) {
      const { instructions, executable } = entries.pop() as Entry;
      total -= instructions.length;
      executable.release();
    }
  }
}
