// What kind of plain JavaScript value something is, whatever realm it comes from.

/** How deep `grad` and `compile` look into arrays and objects. */
export const deepestNesting = 32;

/** The built-in type's name, such as `Promise` or `Null`. */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

export function isScalar(value: unknown): value is number | bigint | boolean {
  return typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean';
}

/** The prototype of a plain object, of whatever realm, has none itself. */
export function isPlainObject(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false;
  return Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
}
