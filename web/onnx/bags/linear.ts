// Symbolic integers: linear combinations of named unknowns, such as `end - start + 1`.

/** Maps each unknown to its coefficient, which is never 0. The constant is under the key ''. */
export type Linear = ReadonlyMap<string, number>;

export const unknown = (name: string): Linear => new Map([[name, 1]]);

export const constant = (value: number): Linear => new Map(value === 0 ? [] : [['', value]]);

/** `a + factor * b`. */
export function plus(a: Linear, b: Linear, factor = 1): Linear {
  const sum = new Map(a);
  for (const [name, coefficient] of b) {
    const total = (sum.get(name) ?? 0) + factor * coefficient;
    if (total === 0) sum.delete(name);
    else sum.set(name, total);
  }
  return sum;
}

export const minus = (a: Linear, b: Linear): Linear => plus(a, b, -1);

/** The value of `a`, or undefined if it depends on an unknown. */
export const numberIn = (a: Linear): number | undefined =>
  a.size === Number(a.has('')) ? (a.get('') ?? 0) : undefined;

export const isSame = (a: Linear, b: Linear): boolean => minus(a, b).size === 0;
