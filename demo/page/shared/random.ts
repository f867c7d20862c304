/** Gives numbers from 0 up to, but not including, 1. */
export type Random = () => number;

/** A xorshift generator, so that a seed gives the same data in every worker and on every visit. */
export function seeded(seed: number): Random {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** Sets each element to a new value of `next`. Far quicker than `from` with a callback. */
export function filled(array: Float32Array, next: () => number): Float32Array {
  for (let i = 0; i < array.length; i++) array[i] = next();
  return array;
}
