import { StrewError } from '../errors.js';
import { beginLife, disposeSymbol, endLife, Life, type Resource } from './lifetime.js';

/** The base class of graphs, programs, compiled functions and optimisers, which are freed like tensors. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the member is assigned just below.
export class Owner implements Resource {
  /** @internal */
  life: Life = new Life();
  readonly #free: () => void;

  /**
   * @internal `free` releases the memory. It must not refer to the new object, or the garbage
   * collector could never reclaim that object.
   */
  constructor(free: () => void) {
    this.#free = free;
    beginLife(this);
  }

  /** Frees it. A second call does nothing. */
  dispose(): void {
    if (endLife(this)) this.#free();
  }

  /** @internal */
  finalizer(): () => void {
    return this.#free;
  }

  /** @internal */
  check(op: string, what: string): void {
    if (this.life.disposed) throw new StrewError('disposed', `${op}: the ${what} was disposed`);
  }
}

export interface Owner extends Disposable {}

Object.defineProperty(Owner.prototype, disposeSymbol, { value: Owner.prototype.dispose });
