// Tracing eager code into programs.
import { StrewError } from '../errors.js';
import type { TensorLike } from '../ops/types.js';
import { indexType, store } from '../runtime/convert.js';
import type { Flat } from '../runtime/flatten.js';
import {
  callSynchronously,
  disposeAll,
  disposeSymbol,
  resourcesIn,
  scope,
} from '../runtime/lifetime.js';
import { checkFunction } from '../runtime/options.js';
import { Owner } from '../runtime/owner.js';
import { tapes } from '../runtime/tape.js';
import { tracing } from '../runtime/tracing.js';
import { requireInit } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import type { ProgramStep } from './explain.js';
import type { FeedList, Machine } from './machine.js';
import { isData, type Leaf, mapLeaves, ownCopyOf, readArguments } from './nesting.js';
import { runOnGpu, runPlaced } from './placed-run.js';
import type { Script } from './script.js';
import { changesOutsider, type FeedSource, Trace } from './trace.js';

type Loosened<Nested> = Nested extends Tensor
  ? TensorLike
  : Nested extends (...args: never[]) => unknown
    ? Nested
    : Nested | { [Key in keyof Nested]: Loosened<Nested[Key]> };

/** A function's arguments, with anything that can stand for a tensor in the place of each. */
export type CompiledArguments<Args extends unknown[]> = {
  [Slot in keyof Args]: Loosened<Args[Slot]>;
};

/** What {@link compile} returns. Call it like the function that it was made from. */
export interface CompiledFunction<Args extends unknown[], Result, This = unknown> extends Owner {
  (this: This, ...args: CompiledArguments<Args>): Result;
  /** The same call, with its steps placed on WebGPU or wasm as by `runAsync`. */
  async(...args: CompiledArguments<Args>): Promise<Result>;
  /**
   * The steps of the last call; none if it ran eagerly, or its program was shed for memory. If the
   * call had to trace the function again, each `reason` says so.
   */
  explain(): ProgramStep[];
}

const op = 'compile';
const mostVariants = 32;

/** What serves for one set of argument shapes. */
interface Variant {
  readonly script: Script;
  /** The result, with a function from the program's outputs in the place of each value. */
  readonly template: unknown;
  /** Whether a tensor has outlived the trace, or was changed in it, and so may be state. */
  mayHaveState: boolean;
}

type Fn = (...args: unknown[]) => unknown;

// Made out here, so that a template does not keep the arguments of its trace alive.
const pickFixed = (value: unknown) => () => ownCopyOf(value);
const pickOutput = (at: number) => (outputs: Tensor[]) => outputs[at];

/** Undefined if `fn` uses a tensor on the GPU in a way that no program can. */
function traceVariant(
  fn: Fn,
  args: unknown[],
  leaves: readonly Leaf[],
  earlier: Script | undefined,
): Variant | undefined {
  const trace = new Trace(earlier);
  const { script } = trace;
  let template: unknown;
  try {
    scope(() => {
      let count = 0;
      const standIns = mapLeaves(args, isData, (value) =>
        value instanceof Tensor || isData(value)
          ? trace.argument(count, leaves[count++] as Leaf)
          : value,
      ) as unknown[];
      trace.open();
      const result = callSynchronously(op, () => fn(...standIns));
      // The caller's arrays and objects never see what is stored in these copies of them.
      const stored = new Set(resourcesIn(standIns));
      template = mapLeaves([result], ArrayBuffer.isView, (value) => {
        if (!(value instanceof Tensor)) return pickFixed(ownCopyOf(value));
        value.check(op, "fn's result");
        stored.delete(value);
        return pickOutput(script.outputs.push(trace.nodeOf(op, value)) - 1);
      });
      for (const value of stored) {
        if (value instanceof Tensor && trace.hasMade(value)) {
          throw changesOutsider(op, 'an array or object from outside');
        }
      }
    });
    script.finish();
    return { script, template, mayHaveState: trace.liveTensors > 0 || trace.hasChangedValues };
  } catch (error) {
    script.free();
    if (trace.metGpuTensor) return undefined;
    throw error;
  } finally {
    trace.close();
  }
}

const sourcesOf = ({ script }: Variant) => script.inputs as FeedSource[];

function resultOf({ template }: Variant, outputs: Tensor[]): unknown {
  const fill = (pick: unknown): unknown => typeof pick === 'function' && pick(outputs);
  return (mapLeaves(template, ArrayBuffer.isView, fill) as unknown[])[0];
}

/** The variants of one function, the least recently used first. */
class Variants {
  readonly #byKey = new Map<string, Variant | undefined>();
  /** The newest script of each outline. */
  readonly #byOutline = new Map<string, Script>();
  last: Script | undefined;
  /** How often the function has been traced, and whether the last call did that. */
  traces = 0;
  hasTraced = false;

  readonly free = (): void => {
    for (const variant of this.#byKey.values()) this.#drop(variant);
    this.#byKey.clear();
  };

  #drop(variant: Variant | undefined): void {
    const script = variant?.script;
    if (script && this.#byOutline.get(script.outline) === script)
      this.#byOutline.delete(script.outline);
    script?.free();
  }

  #introduce(script: Script): void {
    const twin = this.#byOutline.get(script.outline);
    if (twin) script.learnFrom(twin);
    this.#byOutline.set(script.outline, script);
  }

  get(key: string, make: () => Variant | undefined): Variant | undefined {
    const known = this.#byKey.get(key);
    // The function may close over another tensor by now.
    if (known && sourcesOf(known).some(({ captured }) => captured?.life.disposed))
      known.mayHaveState = true;
    // A second trace fails if `fn` does use what it has kept, and otherwise settles the matter.
    const isKnown = this.#byKey.has(key) && !known?.mayHaveState;
    const variant = isKnown ? known : make();
    if (!isKnown) {
      this.traces++;
      this.hasTraced = true;
      if (variant) this.#introduce(variant.script);
    }
    if (known?.mayHaveState) {
      this.#drop(known);
      if (variant) variant.mayHaveState = false;
    }
    this.#byKey.delete(key);
    this.#byKey.set(key, variant);
    for (const [oldKey, old] of this.#byKey) {
      if (this.#byKey.size <= mostVariants) break;
      this.#byKey.delete(oldKey);
      this.#drop(old);
    }
    return variant;
  }

  /** The variant for these leaves. Plain indices that need another dtype have one of their own. */
  choose(
    key: string,
    leaves: readonly Leaf[],
    make: () => Variant | undefined,
  ): Variant | undefined {
    const variant = this.get(key, make);
    for (const { leaf, dtype, code } of variant ? sourcesOf(variant) : []) {
      const needed = code === 'index' ? indexType((leaves[leaf] as Flat).values) : dtype;
      if (needed !== dtype) return this.choose(`${key} ${leaf} ${needed}`, leaves, make);
    }
    return variant;
  }
}

/** Keeps the program from being shed while `use` works with it. */
function holding<T>(machine: Machine, use: (machine: Machine) => T): T {
  machine.hold();
  try {
    return use(machine);
  } finally {
    machine.release();
  }
}

/**
 * Traces `fn`, gradients included, into a fused program for each set of argument shapes and dtypes.
 * Tensors and arrays of numbers, also within arrays and plain objects, vary from call to call. Any
 * other argument, `this`, and whatever `fn` closes over, is fixed when it is traced. Under `grad`
 * and within another trace, a call runs `fn` itself. What follows from GPU tensors stays on the GPU.
 */
export function compile<Args extends unknown[] = Tensor[], Result = unknown, This = unknown>(
  fn: (this: This, ...args: Args) => Result,
): CompiledFunction<Args, Result, This> {
  checkFunction(op, fn);
  const variants = new Variants();
  // A function that cannot see `this` has the same programs, whatever it is called on.
  const maySeeThis = /this|super|native code/.test(Function.prototype.toString.call(fn));

  function call(
    self: unknown,
    args: unknown[],
    run: (variant: Variant, machine: Machine, feeds: FeedList) => unknown,
  ): unknown {
    requireInit(op);
    compiled.check(op, 'function');
    const [leaves, key] = readArguments(maySeeThis ? self : undefined, args);
    const bound: Fn = (...given) => Reflect.apply(fn, self, given);
    const isEager =
      tracing.open ||
      tapes.length > 0 ||
      leaves.some((leaf) => leaf instanceof Tensor && leaf.backing && leaf.device === 'wasm');
    const earlier = variants.last;
    variants.hasTraced = false;
    const variant = isEager
      ? undefined
      : variants.choose(key, leaves, () => traceVariant(bound, args, leaves, earlier));
    variants.last = variant?.script;
    if (variant === undefined) return scope(() => bound(...args));
    if (compiled.life.disposed) {
      variants.free();
      throw new StrewError('disposed', `${op}: the function was disposed while it was traced`);
    }
    const made: Tensor[] = [];
    try {
      const feeds = sourcesOf(variant).map(({ leaf, dtype, code, captured }) => {
        const [value, name] = [captured ?? (leaves[leaf] as Leaf), `argument ${leaf}`];
        if (!(value instanceof Tensor))
          return made[made.push(store(op, name, value, dtype, code)) - 1];
        value.check(op, name);
        return value;
      });
      const { script } = variant;
      for (const { constant, shape } of script.fed)
        feeds.push(made[made.push(constant.tensor(shape)) - 1]);
      return holding(script.machine ?? script.build(earlier), (machine) =>
        feeds.some((feed) => feed.backing)
          ? resultOf(variant, runOnGpu(machine, feeds, script.outputs))
          : run(variant, machine, feeds),
      );
    } catch (error) {
      if (!sourcesOf(variant).some(({ isOnGpu }) => isOnGpu)) throw error;
      // Eager calls either have the kernels that a fused op lacks, or say what is wrong.
      variants.last = undefined;
      return scope(() => bound(...args));
    } finally {
      disposeAll(made);
    }
  }

  function callable(this: unknown, ...args: unknown[]): unknown {
    return call(this, args, (variant, machine, feeds) => resultOf(variant, machine.run(feeds)));
  }
  const compiled = adopt(callable, variants.free) as CompiledFunction<Args, Result, This>;
  compiled.async = async function (this: unknown, ...args) {
    return call(this === compiled ? undefined : this, args, async (variant, machine, feeds) =>
      resultOf(variant, await runPlaced(machine, feeds, 'auto')),
    ) as Result;
  };
  compiled.explain = () => {
    compiled.check('explain', 'function');
    const machine = variants.last?.machine;
    const steps = machine ? holding(machine, machine.explain) : [];
    if (!variants.hasTraced || variants.traces === 1) return steps;
    const note = `this call retraced fn, for a new shape or fixed argument (${variants.traces} traces so far)`;
    return steps.map((step) => ({ ...step, reason: `${step.reason}; ${note}` }));
  };
  return compiled;
}

/** Makes a function a resource, which is collected once nothing refers to it or its members. */
function adopt(callable: Fn, free: () => void): Owner {
  const owner = new Owner(free);
  const dispose = (): void => owner.dispose();
  return Object.assign(callable, {
    life: owner.life,
    finalizer: () => free,
    check: owner.check,
    dispose,
    [disposeSymbol]: dispose,
  }) as unknown as Owner;
}
