import type { DType } from '../dtypes.js';
import { StrewError } from '../errors.js';
import type { NamedTensors, TensorLike } from '../ops/types.js';
import { store } from '../runtime/convert.js';
import { flatten } from '../runtime/flatten.js';
import { disposeAll } from '../runtime/lifetime.js';
import { badArgument, checkOptions, choose, describe } from '../runtime/options.js';
import { Owner } from '../runtime/owner.js';
import { feedType } from '../runtime/plain-numbers.js';
import { Tensor } from '../tensor.js';
import { type Aliases, resolveFeeds, withAliases } from './aliases.js';
import type { Executable, FeedList } from './executable.js';
import type { ProgramStep } from './explain.js';
import { checkOnWasm } from './on-wasm.js';
import { type RunDevice, runPlaced } from './placed-run.js';

/** A value for each input, by name. Plain numbers take the dtype of their input. */
export type Feeds = Readonly<Record<string, TensorLike>>;

/** Options of {@link Program.runAsync}. */
export interface RunOptions {
  /** The default is `'auto'`. */
  device?: RunDevice | undefined;
}

/** A compiled {@link Graph}. It keeps its constants, so the graph may change or be disposed. */
export class Program extends Owner {
  readonly #executable: Executable;
  readonly #inputs: ReadonlyMap<string, DType>;
  readonly #outputs: readonly string[];
  readonly #aliases: Aliases;

  /** @internal */
  constructor(
    executable: Executable,
    inputs: ReadonlyMap<string, DType>,
    outputs: readonly string[],
    aliases: Aliases,
  ) {
    super(executable.release);
    this.#executable = executable;
    this.#inputs = inputs;
    this.#outputs = outputs;
    this.#aliases = aliases;
  }

  /** Runs on wasm, and gives a new tensor for each output. */
  run<Given extends NamedTensors<Given> & object>(feeds: Given): Record<string, Tensor>;
  /** Likewise. */
  run(feeds?: Feeds): Record<string, Tensor>;
  run(feeds: Feeds = {}): Record<string, Tensor> {
    return this.#byName(this.#withFeeds('run', feeds, (list) => this.#executable.run(list)));
  }

  /**
   * Runs each connected group of steps on WebGPU or on wasm, whichever is estimated to be faster
   * with transfers counted. If the GPU fails, wasm does the work. Feeds and outputs are on wasm.
   */
  runAsync<Given extends NamedTensors<Given> & object>(
    feeds: Given,
    options?: RunOptions,
  ): Promise<Record<string, Tensor>>;
  /** Likewise. */
  runAsync(feeds?: Feeds, options?: RunOptions): Promise<Record<string, Tensor>>;
  async runAsync(feeds: Feeds = {}, options?: RunOptions): Promise<Record<string, Tensor>> {
    const op = 'runAsync';
    checkOptions(op, options, ['device']);
    const device = options?.device ?? 'auto';
    choose(op, 'device', device, ['auto', 'wasm', 'webgpu']);
    return this.#byName(
      await this.#withFeeds(op, feeds, (list) => runPlaced(this.#executable, list, device)),
    );
  }

  /** The steps of the last run that succeeded, with where each ran and why. */
  explain(): ProgramStep[] {
    this.check('explain', 'program');
    return this.#executable.explain();
  }

  /** What `JSON.stringify` shows: the names of its inputs and outputs. */
  toJSON(): { inputs: string[]; outputs: string[] } {
    this.check('toJSON', 'program');
    return { inputs: [...this.#inputs.keys()], outputs: [...this.#outputs] };
  }

  #byName(tensors: readonly Tensor[]): Record<string, Tensor> {
    const entries = this.#outputs.map((name, at) => [name, tensors[at] as Tensor]);
    return withAliases(Object.fromEntries(entries), this.#aliases);
  }

  #withFeeds<T>(op: string, feeds: Feeds, use: (list: FeedList) => T): T {
    if (describe(feeds) !== 'an object') throw badArgument(op, 'feeds', feeds, 'an object');
    const passed = new Map(feeds instanceof Map ? feeds : Object.entries(feeds));
    resolveFeeds(op, passed, this.#aliases);
    for (const name of passed.keys()) {
      if (this.#inputs.has(name)) continue;
      const known = [...this.#inputs.keys(), ...this.#aliases.inputs.keys()].join(', ');
      throw new StrewError(
        'graph',
        `${op}: no input is named ${describe(name)}; there are: ${known}`,
      );
    }
    const made: Tensor[] = [];
    try {
      const list = Array.from(this.#inputs, ([name, dtype]) => {
        const value = passed.get(name);
        if (value === undefined || value instanceof Tensor) return value;
        const flat = flatten(op, name, value);
        made.push(store(op, name, flat, feedType(flat, dtype)));
        return made.at(-1);
      });
      // These checks come last, because a getter in the feeds could have disposed the program or a
      // tensor.
      this.check(op, 'program');
      for (const [name, value] of passed) if (value instanceof Tensor) checkOnWasm(op, name, value);
      return use(list);
    } finally {
      disposeAll(made);
    }
  }
}
