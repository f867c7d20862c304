import { StrewError } from '../errors.js';
import { beginLife, disposeSymbol, endLife, Life, type Resource } from './lifetime.js';

/** A graph, program, compiled function or optimiser. They are disposed as tensors are. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the member is assigned just below.
export class Owner implements Resource {
  /** @internal */
  life: Life = new Life();
  readonly #free: () => void;

  /** @internal `free` must not refer to the new object, or it could never be collected. */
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
