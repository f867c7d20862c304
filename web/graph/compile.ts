// Tracing eager code into programs.
import { StrewError } from '../errors.js';
import type { TensorLike } from '../ops/types.js';
import { store } from '../runtime/convert.js';
import { type Flat, flatten } from '../runtime/flatten.js';
import { callSynchronously, disposeSymbol, scope } from '../runtime/lifetime.js';
import { badArgument, checkFunction } from '../runtime/options.js';
import { tapes } from '../runtime/tape.js';
import { tracing } from '../runtime/tracing.js';
import { requireInit } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import type { ProgramStep } from './explain.js';
import type { FeedList, Machine } from './machine.js';
import { Owner } from './owner.js';
import { runPlaced } from './placed-run.js';
import { type FeedSource, Trace } from './trace.js';

/** A function's arguments, with anything that can stand for a tensor in the place of each. */
export type CompiledArguments<Args extends unknown[]> = {
  [Slot in keyof Args]: Args[Slot] extends Tensor ? TensorLike : Args[Slot];
};

/** What {@link compile} returns. Call it like the function that it was made from. */
export interface CompiledFunction<Args extends unknown[], Result> extends Owner {
  (...args: CompiledArguments<Args>): Result;
  /** The same call, with its steps placed on WebGPU or wasm as by `runAsync`. */
  async(...args: CompiledArguments<Args>): Promise<Result>;
  /** The steps of the last call; none if it ran eagerly. */
  explain(): ProgramStep[];
}

const op = 'compile';
const mostVariants = 32;
const deepestNesting = 32;

/** The program for one set of argument shapes. */
interface Variant {
  readonly machine: Machine;
  readonly sources: readonly FeedSource[];
  /** The result, with a function from the program's outputs in the place of each tensor. */
  readonly template: unknown;
}

type Fn = (...args: unknown[]) => unknown;

let lastFunctionNumber = 0;
const functionNumbers = new WeakMap<object, number>();

/** Whether an array holds a tensor's elements, rather than tensors or settings. */
function isData(value: unknown): boolean {
  if (Array.isArray(value) && value.some((item) => item instanceof Tensor)) return false;
  let first = value;
  for (let depth = 0; Array.isArray(first) && depth < deepestNesting; depth++) first = first[0];
  if (ArrayBuffer.isView(first)) return true;
  return first !== value && /^(number|bigint|boolean)$/.test(typeof first);
}

/** A copy of arrays and plain objects, with `replace` applied to everything else in them. */
function mapLeaves(
  value: unknown,
  staysWhole: (value: unknown) => boolean,
  replace: (leaf: unknown) => unknown,
  depth = 0,
): unknown {
  const isLeaf = value instanceof Tensor || (depth > 0 && staysWhole(value));
  if (typeof value !== 'object' || value === null || isLeaf) return replace(value);
  const inner = (item: unknown): unknown => mapLeaves(item, staysWhole, replace, depth + 1);
  if (depth < deepestNesting) {
    if (Array.isArray(value)) return value.map(inner);
    // The prototype of a plain object, of whatever realm, has none itself.
    if (Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null) {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item)]));
    }
  }
  const wanted = `tensors and plain values, in arrays and plain objects at most ${deepestNesting} deep`;
  throw badArgument(op, 'an argument or result', value, wanted);
}

/** The tensors and data arrays in `args`, and a text that is the same where one program serves. */
function readArguments(args: unknown[]): [leaves: (Tensor | Flat)[], key: string] {
  const leaves: (Tensor | Flat)[] = [];
  const outline = mapLeaves(args, isData, (leaf) => {
    const name = `argument ${leaves.length}`;
    if (leaf instanceof Tensor) {
      leaves.push(leaf);
      return `${leaf.dtype} ${leaf.dims}`;
    }
    if (isData(leaf)) {
      const flat = flatten(op, name, leaf);
      leaves.push(flat);
      return `${flat.isTyped ? '' : 'plain '}${flat.dtype} ${flat.shape}`;
    }
    if (typeof leaf !== 'function')
      return `${typeof leaf} ${Object.is(leaf, -0) ? '-0' : String(leaf)}`;
    if (!functionNumbers.has(leaf)) functionNumbers.set(leaf, ++lastFunctionNumber);
    return functionNumbers.get(leaf);
  });
  return [leaves, JSON.stringify(outline)];
}

// Made out here, so that a template does not keep the arguments of its trace alive.
const pickFixed = (value: unknown) => () => value;
const pickOutput = (at: number) => (outputs: Tensor[]) => outputs[at];

/** Undefined if `fn` uses a tensor on the GPU. */
function traceVariant(
  fn: Fn,
  args: unknown[],
  leaves: readonly (Tensor | Flat)[],
): Variant | undefined {
  const trace = new Trace();
  const outputs: string[] = [];
  let template: unknown;
  try {
    scope(() => {
      let count = 0;
      const standIns = mapLeaves(args, isData, (value) => {
        if (!(value instanceof Tensor || isData(value))) return value;
        const leaf = leaves[count] as Tensor | Flat;
        const isPlain = !(leaf instanceof Tensor || leaf.isTyped);
        return trace.argument(count++, leaf.dtype, leaf.shape, isPlain ? value : undefined);
      });
      trace.open();
      const result = callSynchronously(op, () => fn(...(standIns as unknown[])));
      template = mapLeaves([result], ArrayBuffer.isView, (value) => {
        if (!(value instanceof Tensor)) return pickFixed(value);
        value.check(op, "fn's result");
        return pickOutput(outputs.push(trace.nodeOf(op, value)) - 1);
      });
    });
    if (!trace.metGpuTensor) {
      return { machine: trace.builder.compile(outputs), sources: trace.sources, template };
    }
  } catch (error) {
    if (!trace.metGpuTensor) throw error;
  } finally {
    trace.close();
  }
  return undefined;
}

function resultOf({ template }: Variant, outputs: Tensor[]): unknown {
  return (mapLeaves(template, ArrayBuffer.isView, (pick) => (pick as Fn)(outputs)) as unknown[])[0];
}

/** The programs of one function, the least recently used first. */
class Variants {
  readonly #byKey = new Map<string, Variant | undefined>();
  last: Machine | undefined;

  readonly free = (): void => {
    for (const variant of this.#byKey.values()) variant?.machine.release();
    this.#byKey.clear();
  };

  get(key: string, make: () => Variant | undefined): Variant | undefined {
    const variant = this.#byKey.has(key) ? this.#byKey.get(key) : make();
    this.#byKey.delete(key);
    this.#byKey.set(key, variant);
    for (const [oldKey, old] of this.#byKey) {
      if (this.#byKey.size <= mostVariants) break;
      this.#byKey.delete(oldKey);
      old?.machine.release();
    }
    return variant;
  }
}

/**
 * Traces `fn`, gradients included, into a fused program for each set of argument shapes and dtypes.
 * Tensors and arrays of numbers, also within arrays and plain objects, vary from call to call. Any
 * other argument, and whatever `fn` closes over, is fixed when it is traced. Under `grad`, within
 * another trace and on GPU tensors, a call runs `fn` itself.
 */
export function compile<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
): CompiledFunction<Args, Result> {
  checkFunction(op, fn);
  const variants = new Variants();

  function call(args: unknown[], run: (variant: Variant, feeds: FeedList) => unknown): unknown {
    requireInit(op);
    compiled.check(op, 'function');
    const [leaves, key] = readArguments(args);
    const isEager =
      tracing.open ||
      tapes.length > 0 ||
      leaves.some((leaf) => leaf instanceof Tensor && leaf.backing);
    const variant = isEager
      ? undefined
      : variants.get(key, () => traceVariant(fn as Fn, args, leaves));
    variants.last = variant?.machine;
    if (variant === undefined) return scope(() => fn(...(args as Args)));
    if (compiled.life.disposed) {
      variants.free();
      throw new StrewError('disposed', `${op}: the function was disposed while it was traced`);
    }
    const made: Tensor[] = [];
    try {
      const feeds = variant.sources.map(({ leaf, dtype, code }) => {
        const [value, name] = [leaves[leaf] as Tensor | Flat, `argument ${leaf}`];
        if (!(value instanceof Tensor))
          return made[made.push(store(op, name, value, dtype, code)) - 1];
        value.check(op, name);
        return value;
      });
      return run(variant, feeds);
    } finally {
      for (const tensor of made) tensor.dispose();
    }
  }

  const callable = (...args: unknown[]): unknown =>
    call(args, (variant, feeds) => resultOf(variant, variant.machine.run(feeds)));
  const compiled = adopt(callable, variants.free) as CompiledFunction<Args, Result>;
  compiled.async = async (...args) =>
    call(args, async (variant, feeds) =>
      resultOf(variant, await runPlaced(variant.machine, feeds, 'auto')),
    ) as Result;
  compiled.explain = () => {
    compiled.check('explain', 'function');
    return variants.last?.explain() ?? [];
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
