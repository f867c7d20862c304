// `compile`: runs a function's ops as one fused program.
import { withShape } from '../ops/reshape.js';
import type { TensorData } from '../ops/types.js';
import { callSynchronously, disposeSymbol, scope, unscoped } from '../runtime/lifetime.js';
import { checkFunction } from '../runtime/options.js';
import { Owner } from '../runtime/owner.js';
import { tapes } from '../runtime/tape.js';
import { tracing, withTrace } from '../runtime/tracing.js';
import { requireInit } from '../runtime/wasm.js';
import { latestIdentity, Tensor } from '../tensor.js';
import { Arguments } from './arguments.js';
import type { ProgramStep } from './explain.js';
import { replaceLeaves } from './nesting.js';
import { ProgramCache } from './program-cache.js';
import { Trace } from './trace.js';

// Data is not looked into: the type of a nested array has no end.
type Loosened<Nested> = Nested extends Tensor
  ? Nested | TensorData
  : Nested extends TensorData | ((...args: never[]) => unknown)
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
   * The steps of the last call; none if it ran under `grad` or within another compiled function. If
   * the call needed a new program, and was not the first, each `reason` says "retraced".
   */
  explain(): ProgramStep[];
}

const op = 'compile';

type Fn = (...args: unknown[]) => unknown;

/** Calls `fn` in a scope, which spares what it returns or stores in its arguments. */
function callInScope(fn: Fn, self: unknown, passed: unknown[]): unknown {
  return scope(() => {
    const args = new Arguments(passed);
    const lastFromOutside = latestIdentity();
    // The caller may dispose every tensor of the result, so none may be a tensor from outside.
    const ownTensor = (leaf: unknown): unknown => {
      if (!(leaf instanceof Tensor)) return leaf;
      leaf.check(op, "fn's result");
      return leaf.identity > lastFromOutside ? leaf : withShape(leaf, leaf.dims);
    };
    try {
      const result = callSynchronously(op, () => Reflect.apply(fn, self, args.values));
      return [replaceLeaves([result], ownTensor)[0], args.tensors()];
    } finally {
      args.close();
    }
  })[0];
}

/**
 * Makes a function that gives what `fn` gives, but runs its ops, gradients included, as one fused
 * program. `fn` is called every time, so it sees the present values of whatever it reads; its ops
 * are only recorded, and the program is cached under that recording. It runs in a `scope`, and gets
 * each array of numbers among its arguments as a tensor.
 */
export function compile<Args extends unknown[] = Tensor[], Result = unknown, This = unknown>(
  fn: (this: This, ...args: Args) => Result,
): CompiledFunction<Args, Result, This> {
  checkFunction(op, fn);
  const cache = new ProgramCache();

  /** Records a call. The trace is undefined if the ops have run, or are part of another trace. */
  function record(self: unknown, args: unknown[]): [result: unknown, trace?: Trace] {
    requireInit(op);
    compiled.check(op, 'function');
    cache.beginCall();
    // A gradient tape keeps every intermediate result, so there would be nothing to fuse away.
    if (tracing.open || tapes.length > 0) return [scope(() => Reflect.apply(fn, self, args))];
    const trace = new Trace(cache, args);
    try {
      return [withTrace(trace, () => callInScope(fn as Fn, self, args)), trace];
    } catch (error) {
      // Tensors that `fn` kept before it failed still get their values, as with eager calls.
      trace.run();
      throw error;
    }
  }

  function callable(this: unknown, ...args: unknown[]): unknown {
    const [result, trace] = record(this, args);
    trace?.run();
    return result;
  }
  const compiled = adopt(callable, cache.free) as CompiledFunction<Args, Result, This>;
  compiled.async = async function (this: unknown, ...args) {
    // The results come later than the end of any scope that the caller is in.
    const [result, trace] = unscoped(() => record(this === compiled ? undefined : this, args));
    await unscoped(() => trace?.runAsync());
    return result as Result;
  };
  compiled.explain = () => {
    compiled.check('explain', 'function');
    return cache.explain();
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
