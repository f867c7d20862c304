// Adds up the gradient of each tensor during a backward pass, from every op that used the tensor.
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
 * A contribution may have any shape that broadcasts to its tensor's. So the gradient of `sum` stays
 * one value until some rule needs it in full. Contributions to a float16 tensor are added in
 * float32.
 */
export class GradientAccumulator {
  /**
   * The running total for each tensor, keyed by its identity. Two float16 contributions are kept
   * apart instead: if no third comes, they can be added without making a float32 copy.
   */
  readonly #terms = new Map<number, Tensor[]>();

  constructor(private readonly op: string) {}

  has({ identity }: Tensor): boolean {
    return this.#terms.has(identity);
  }

  /** Call this and `total` within a scope. */
  add(x: Tensor, contribution: Tensor): void {
    const term = asDType(contribution, isHalf(x) && !isHalf(contribution) ? 'float32' : x.dtype);
    let terms = [...(this.#terms.get(x.identity) ?? []), term];
    if (terms.length > 2 || !terms.every(isHalf)) terms = [terms.reduce(addWide)];
    const kept = unscoped(() => (terms.pop() as Tensor).alias(this.op));
    if (terms.length === 0) this.drop(x);
    this.#terms.set(x.identity, [...terms, kept]);
  }

  /**
   * The gradient of `x`, as `dtype` if that is given, and in the full shape of `x` if `isSpread`.
   * The result may be a tensor that `drop` frees.
   */
  total(x: Tensor, dtype: DType | undefined, isSpread: boolean): Tensor | undefined {
    const terms = this.#terms.get(x.identity);
    if (terms === undefined) return undefined;
    const sum = terms.reduce(dtype === 'float16' && x.device === 'wasm' ? add : addWide);
    const total = asDType(sum, dtype ?? sum.dtype);
    return isSpread ? spread(total, x) : total;
  }

  drop({ identity }: Tensor): void {
    disposeAll(this.#terms.get(identity) ?? []);
    this.#terms.delete(identity);
  }

  dispose(): void {
    disposeAll([...this.#terms.values()].flat());
  }
}
