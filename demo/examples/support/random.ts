/** Numbers in [0, 1), the same for the same seed. */
export type Random = () => number;

export function seeded(seed: number): Random {
  let state = seed | 0;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return (Math.imul(bits ^ (bits >>> 15), 0x735a2d97) >>> 0) / 2 ** 32;
  };
}

/** Gives a new seed for strew's generators on each call. No two runs share one. */
export function seedsFrom(run: number): () => number {
  let last = run * 2 ** 32;
  return () => ++last;
}
