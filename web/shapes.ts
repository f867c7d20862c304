/** The number of elements in a tensor of this shape. */
export const sizeOf = (shape: readonly number[]): number => shape.reduce((a, b) => a * b, 1);

/** A shape as messages spell it: `[2, 3]`. */
export const showShape = (shape: readonly unknown[]): string => `[${shape.join(', ')}]`;

export const isSameShape = (a: readonly number[], b: readonly number[]): boolean =>
  a.length === b.length && a.every((size, axis) => size === b[axis]);
