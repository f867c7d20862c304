// Integers that are not known yet, as sums of named unknowns.

/** The factor of each unknown, none of them 0. The constant term goes by ''. */
export type Linear = ReadonlyMap<string, number>;

export const unknown = (name: string): Linear => new Map([[name, 1]]);

export const constant = (value: number): Linear => new Map(value === 0 ? [] : [['', value]]);

export function plus(a: Linear, b: Linear, factor = 1): Linear {
  const sum = new Map(a);
  for (const [name, term] of b) {
    const total = (sum.get(name) ?? 0) + factor * term;
    if (total === 0) sum.delete(name);
    else sum.set(name, total);
  }
  return sum;
}

export const minus = (a: Linear, b: Linear): Linear => plus(a, b, -1);

/** Undefined if it has an unknown. */
export const numberIn = (a: Linear): number | undefined =>
  a.size === Number(a.has('')) ? (a.get('') ?? 0) : undefined;

export const isSame = (a: Linear, b: Linear): boolean => minus(a, b).size === 0;
