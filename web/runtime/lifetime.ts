// Decides when tensors and other resources are freed. A resource made inside `scope` belongs to
// that scope, unless it is returned or passed to `keep`. Any other is freed by `dispose`, or as a
// last resort after the garbage collector has found it unreachable.
import { StrewError } from '../errors.js';
import { badArgument, checkFunction } from './options.js';

/** Something that holds wasm or GPU memory: a tensor, graph, program, optimiser and so on. */
export interface Resource {
  /** Frees it. A second call does nothing. */
  dispose(): void;
  /** @internal */
  life: Life;
  /** @internal A function that frees the memory, and does not refer to the resource itself. */
  finalizer(): () => void;
}

// Symbols cannot be cloned, and hosts quote a symbol's description in the error that they throw. So
// this description is the advice that a user sees after posting a tensor.
const uncloneable = Symbol("strew: post a tensor's data() and shape; the object itself");

/** @internal */
export class Life {
  /**
   * Makes `postMessage` and `structuredClone` throw. Otherwise they would copy a wasm address,
   * which means nothing to the receiver.
   */
  readonly barrier: symbol = uncloneable;
  disposed = false;
  /** The scope that will free the resource. */
  owner: Scope | undefined = undefined;
  /** Whether the resource is registered with the `FinalizationRegistry`. */
  watched = false;

  /** Returns undefined, so that `JSON.stringify` leaves this object out. */
  toJSON(): void {}
}

class Scope {
  resources: Resource[] = [];
  private pruneAt = 1024;

  adopt(resource: Resource): void {
    resource.life.owner = this;
    // Disposed resources are pruned now and then, or a long loop in one scope would keep them all
    // listed.
    if (this.resources.push(resource) < this.pruneAt) return;
    this.resources = this.resources.filter(({ life }) => life.owner === this);
    this.pruneAt = 1024 + 2 * this.resources.length;
  }
}

let currentScope: Scope | undefined;

/**
 * `Symbol.dispose`, which `using` calls. Where a host lacks it, compilers use this registered
 * symbol.
 */
export const disposeSymbol: symbol =
  (Symbol as { dispose?: symbol }).dispose ?? Symbol.for('Symbol.dispose');

const registry =
  typeof FinalizationRegistry === 'function'
    ? new FinalizationRegistry<() => void>((free) => free())
    : undefined;

// Registering a tensor for finalization costs more than a small op, and most tensors are disposed
// long before the garbage collector runs. So new resources wait in this list. Those that are still
// alive at the next microtask, or when the list is full, are registered then.
let unregistered: Resource[] = [];
let sweepIsQueued = false;

function registerSurvivors(): void {
  for (const resource of unregistered) {
    const { life } = resource;
    if (life.disposed || life.watched) continue;
    life.watched = true;
    registry?.register(resource, resource.finalizer(), life);
  }
  unregistered = [];
}

function watch(resource: Resource): void {
  if (unregistered.push(resource) >= 256) registerSurvivors();
  if (sweepIsQueued) return;
  sweepIsQueued = true;
  void Promise.resolve().then(() => {
    sweepIsQueued = false;
    registerSurvivors();
  });
}

/**
 * @internal Gives a new resource to the current scope. Outside any scope, the garbage collector
 * watches it.
 */
export function beginLife(resource: Resource): void {
  if (currentScope === undefined) watch(resource);
  else currentScope.adopt(resource);
}

/**
 * @internal Registers a resource for finalization again, after the memory that it holds has been
 * replaced.
 */
export function renewFinalizer(resource: Resource): void {
  if (!resource.life.watched) return;
  registry?.unregister(resource.life);
  registry?.register(resource, resource.finalizer(), resource.life);
}

/**
 * @internal Marks a resource as disposed. Returns true if it was alive, in which case the caller
 * frees it.
 */
export function endLife({ life }: Resource): boolean {
  if (life.disposed) return false;
  life.disposed = true;
  life.owner = undefined;
  if (life.watched) registry?.unregister(life);
  return true;
}

/** @internal */
export function disposeAll(resources: Iterable<Resource | undefined>): void {
  for (const resource of resources) resource?.dispose();
}

function isResource(value: unknown): value is Resource {
  return (value as Partial<Resource> | null | undefined)?.life instanceof Life;
}

function childrenOf(value: object): Iterable<unknown> {
  if (Array.isArray(value)) return value;
  if (value instanceof Map || value instanceof Set) return value.values();
  if (ArrayBuffer.isView(value)) return [];
  const underSymbols = Object.getOwnPropertySymbols(value).map((key) => Reflect.get(value, key));
  return [...Object.values(value), ...underSymbols];
}

/** @internal Every resource in `value`, however deeply it lies in arrays and objects. */
export function resourcesIn(value: unknown): Resource[] {
  if (isResource(value)) return [value];
  if (typeof value !== 'object' || value === null) return [];
  const found: Resource[] = [];
  const containers = new Set([value]);
  for (const container of containers) {
    for (const child of childrenOf(container)) {
      if (isResource(child)) found.push(child);
      else if (typeof child === 'object' && child !== null) containers.add(child);
    }
  }
  return found;
}

/** @internal Calls `fn`, and refuses it if it turns out to be asynchronous. */
export function callSynchronously<T>(op: string, fn: () => T): T {
  const isAsync = (fn as { [Symbol.toStringTag]?: string })[Symbol.toStringTag] === 'AsyncFunction';
  const result = isAsync ? undefined : fn();
  const promise = result as Partial<PromiseLike<unknown>> | null | undefined;
  if (!isAsync && typeof promise?.then !== 'function') return result as T;
  // The rest of the async function will fail on freed tensors. That rejection is silenced, since
  // the error below explains the real cause.
  promise?.then?.(undefined, () => {});
  throw new StrewError('argument', `${op}: fn must be synchronous, but it returns a promise`);
}

/**
 * Runs `fn`, then frees the tensors that it made, except those that it returns (also within arrays
 * and objects) or passes to {@link keep}. It frees them if `fn` throws, too.
 */
export function scope<T>(fn: () => T): T {
  checkFunction('scope', fn);
  const outer = currentScope;
  const inner = new Scope();
  currentScope = inner;
  try {
    const result = callSynchronously('scope', fn);
    const returned = resourcesIn(result);
    currentScope = outer;
    for (const resource of returned) {
      if (resource.life.owner !== inner) continue;
      resource.life.owner = undefined;
      beginLife(resource);
    }
    return result;
  } finally {
    currentScope = outer;
    for (const resource of inner.resources) {
      if (resource.life.owner === inner) resource.dispose();
    }
  }
}

/**
 * Stops every enclosing {@link scope} from freeing a tensor, graph or program, and returns it. Of a
 * quantised table, or any other object or array, it keeps all that are in it.
 */
export function keep<T extends object>(value: T): T {
  const resources = resourcesIn(value);
  if (resources.length === 0)
    throw badArgument('keep', 'its argument', value, 'a tensor, or an object that holds some');
  if (resources.some(({ life }) => life.disposed))
    throw new StrewError('disposed', 'keep: the tensor was disposed');
  for (const resource of resources) {
    if (resource.life.owner === undefined) continue;
    resource.life.owner = undefined;
    watch(resource);
  }
  return value;
}

/**
 * @internal Takes a resource out of its scope. Unlike `keep`, this does not register it for
 * finalization, so the caller must be sure to dispose it.
 */
export function disown<T extends Resource>(resource: T): T {
  resource.life.owner = undefined;
  return resource;
}

/** @internal Runs `fn` outside every scope, for resources that the library frees by itself. */
export function unscoped<T>(fn: () => T): T {
  const outer = currentScope;
  currentScope = undefined;
  try {
    return fn();
  } finally {
    currentScope = outer;
  }
}
