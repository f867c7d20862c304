// Tests for kinds of plain JavaScript value. They avoid `instanceof`, which fails for values from
// another realm, such as an iframe or Jest's sandbox.

/** How many levels of nested arrays and objects `grad` and `compile` search for tensors. */
export const deepestNesting = 32;

/** The built-in type's name, such as `Promise` or `Null`. */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

export function isScalar(value: unknown): value is number | bigint | boolean {
  return typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean';
}

/**
 * Whether `value` is an object literal or has no prototype. In any realm, `Object.prototype` is
 * recognised by having no prototype itself.
 */
export function isPlainObject(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false;
  return Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
}
