import { scope, tensor, topk } from 'strew';

export type Range = [low: number, high: number];

/**
 * The `whole` range of `values`, which must be finite, and their `bulk`: the range without strays.
 * A stray is among the share `tail` at either end, and further from the rest than `slack` times
 * their span. Every value is looked at, since any sample can fall in step with a file's order.
 */
export function rangesOf(values: Float64Array, tail: number, slack: number) {
  const count = Math.floor(values.length * tail) + 1;
  const tails = scope(() => {
    const all = tensor(values);
    return [false, true].map((largest) => topk(all, count, { largest }).values.data());
  }) as Float64Array[];
  const [low, high] = tails.map((ends) => ends[count - 1]);
  const reach = high > low ? slack * (high - low) : Infinity;
  const isNear = (value: number): boolean => value >= low - reach && value <= high + reach;
  return {
    whole: tails.map((ends) => ends[0]) as Range,
    bulk: tails.map((ends) => ends.find(isNear)) as Range,
  };
}
