// Who frees what: scopes, `keep`, and the collection of forgotten resources.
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

// No symbol can be cloned, and hosts quote it when they refuse.
const uncloneable = Symbol("strew: post a tensor's data() and shape; the object itself");

/** @internal */
export class Life {
  /** Makes `postMessage` and `structuredClone` throw, where they would copy a bare address. */
  readonly barrier: symbol = uncloneable;
  disposed = false;
  /** The scope that will free the resource. */
  owner: Scope | undefined = undefined;
  watched = false;

  /** Keeps it out of JSON. */
  toJSON(): void {}
}

class Scope {
  resources: Resource[] = [];
  private tidyAt = 1024;

  adopt(resource: Resource): void {
    resource.life.owner = this;
    // A long loop that disposes as it goes must not pile up dead entries.
    if (this.resources.push(resource) < this.tidyAt) return;
    this.resources = this.resources.filter(({ life }) => life.owner === this);
    this.tidyAt = 1024 + 2 * this.resources.length;
  }
}

let currentScope: Scope | undefined;

/** The key of `using`, under the name that compilers fall back to on hosts that lack it. */
export const disposeSymbol: symbol =
  (Symbol as { dispose?: symbol }).dispose ?? Symbol.for('Symbol.dispose');

const registry =
  typeof FinalizationRegistry === 'function'
    ? new FinalizationRegistry<() => void>((free) => free())
    : undefined;

// Registering costs more than a small op, and most tensors are gone before the collector could
// act. So they wait here, and only those that outlive the current task are registered.
let newcomers: Resource[] = [];
let sweepIsQueued = false;

function watchSurvivors(): void {
  for (const resource of newcomers) {
    const { life } = resource;
    if (life.disposed || life.watched) continue;
    life.watched = true;
    registry?.register(resource, resource.finalizer(), life);
  }
  newcomers = [];
}

function watch(resource: Resource): void {
  if (newcomers.push(resource) >= 256) watchSurvivors();
  if (sweepIsQueued) return;
  sweepIsQueued = true;
  void Promise.resolve().then(() => {
    sweepIsQueued = false;
    watchSurvivors();
  });
}

/** @internal Gives a new resource to the current scope or, failing that, to the collector. */
export function beginLife(resource: Resource): void {
  if (currentScope === undefined) watch(resource);
  else currentScope.adopt(resource);
}

/** @internal Tells the collector that the resource now holds other memory than when it was made. */
export function renewFinalizer(resource: Resource): void {
  if (!resource.life.watched) return;
  registry?.unregister(resource.life);
  registry?.register(resource, resource.finalizer(), resource.life);
}

/** @internal Returns whether the resource was alive, and so must be freed now. */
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
  // The rest of the function will trip over freed tensors; the error below is the one that helps.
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

/** Takes a tensor, graph or program out of the care of every enclosing {@link scope}. */
export function keep<T extends Resource>(resource: T): T {
  if (!isResource(resource)) throw badArgument('keep', 'its argument', resource, 'a tensor');
  if (resource.life.disposed) throw new StrewError('disposed', 'keep: the tensor was disposed');
  if (resource.life.owner !== undefined) {
    resource.life.owner = undefined;
    watch(resource);
  }
  return resource;
}

/** @internal Takes a resource out of its scope, for a holder that is sure to dispose it soon. */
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
