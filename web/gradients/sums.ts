// The gradients that a backward pass has gathered so far.
import type { DType } from '../dtypes.js';
import { add } from '../ops/arithmetic.js';
import { disposeAll, unscoped } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { asDType, spread, widened } from './tools.js';

const isHalf = ({ dtype }: Tensor): boolean => dtype === 'float16';

/** WebGPU has no arithmetic on float16, not even beside float32. */
const addWide = (a: Tensor, b: Tensor): Tensor =>
  add(widened(a), b.device === 'wasm' ? b : widened(b));

/**
 * A share has any shape that broadcasts to its tensor's, so the gradient of a sum is not spread out
 * until something needs that. The shares of a float16 tensor add up in float32.
 */
export class Sums {
  /** By identity: the total, or two float16 shares, whose sum may be the last and so round once. */
  readonly #shares = new Map<number, Tensor[]>();

  constructor(private readonly op: string) {}

  has({ identity }: Tensor): boolean {
    return this.#shares.has(identity);
  }

  /** Call this and `total` within a scope. */
  add(x: Tensor, given: Tensor): void {
    const share = asDType(given, isHalf(x) && !isHalf(given) ? 'float32' : x.dtype);
    let shares = [...(this.#shares.get(x.identity) ?? []), share];
    if (shares.length > 2 || !shares.every(isHalf)) shares = [shares.reduce(addWide)];
    const kept = unscoped(() => (shares.pop() as Tensor).alias(this.op));
    if (shares.length === 0) this.drop(x);
    this.#shares.set(x.identity, [...shares, kept]);
  }

  /** The gradient of `x`, in `dtype` if that is given. It may be a tensor that `drop` frees. */
  total(x: Tensor, dtype: DType | undefined, isSpread: boolean): Tensor | undefined {
    const shares = this.#shares.get(x.identity);
    if (shares === undefined) return undefined;
    const sum = shares.reduce(dtype === 'float16' && x.device === 'wasm' ? add : addWide);
    const total = asDType(sum, dtype ?? sum.dtype);
    return isSpread ? spread(total, x) : total;
  }

  drop({ identity }: Tensor): void {
    disposeAll(this.#shares.get(identity) ?? []);
    this.#shares.delete(identity);
  }

  dispose(): void {
    disposeAll([...this.#shares.values()].flat());
  }
}
