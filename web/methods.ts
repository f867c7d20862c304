// Ops as methods of a tensor, so that a formula reads from left to right: `x.sub(y).mul(2).sum()`.
// They are added to the class from here, because the ops import `Tensor`.
import type { DType } from './dtypes.js';
import * as chained from './ops/chained.js';
import { Tensor } from './tensor.js';

type Chained = typeof chained;

/** Each method is the function of the same name, with the tensor as its first argument. */
export type Methods = { [Name in keyof Chained]: NonNullable<Chained[Name]['~method']> };

declare module './tensor.js' {
  interface Tensor<out Type extends DType = DType> extends Methods {}
}

/** @internal */
export function addMethods(): void {
  for (const [name, op] of Object.entries<(...args: never[]) => Tensor>(chained)) {
    const call = op as (...args: unknown[]) => Tensor;
    function method(this: Tensor, ...args: unknown[]): Tensor {
      return call(this, ...args);
    }
    // As with a method of the class itself, `for…in` passes over it, and stack traces name it.
    const value = Object.defineProperty(method, 'name', { value: name });
    Object.defineProperty(Tensor.prototype, name, { value, configurable: true, writable: true });
  }
}
