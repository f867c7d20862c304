import * as strew from 'strew';
import { add, gather, mul, scope, sub, type Tensor, tensor, topk, where } from 'strew';

export type Range = [low: number, high: number];

/**
 * The `whole` range of the finite `values`, and their `bulk`: the range without strays. A stray is
 * among the share `tail` at either end, and further from the rest than `slack` times their span.
 * Every value is looked at, since any sample can fall in step with a file's order. It reads nothing
 * back, so it serves on either device.
 */
export function rangesIn(values: Tensor, tail: number, slack: number) {
  const isThere = strew.less(strew.abs(values), Infinity);
  const count = strew.cast(strew.sum(isThere), values.dtype);
  const most = Math.floor(values.size * tail) + 1;
  const lows = topk(where(isThere, values, Infinity), most, { largest: false }).values;
  const highs = topk(where(isThere, values, -Infinity), most).values;
  const last = strew.cast(mul(count, tail), 'int32');
  const [low, high] = [lows, highs].map((ends) => gather(ends, last, { bounds: 'edge' }));
  const reach = where(strew.greater(high, low), mul(sub(high, low), slack), Infinity);
  return {
    count,
    whole: [gather(lows, 0), gather(highs, 0)],
    bulk: [
      strew.min(where(strew.less(lows, sub(low, reach)), low, lows)),
      strew.max(where(strew.greater(highs, add(high, reach)), high, highs)),
    ],
  };
}

/** Likewise, from an array to numbers. */
export function rangesOf(values: Float64Array, tail: number, slack: number) {
  return scope(() => {
    const { whole, bulk } = rangesIn(tensor(values), tail, slack);
    const numbers = (ends: Tensor[]) => ends.map((end) => Number(end.item())) as Range;
    return { whole: numbers(whole), bulk: numbers(bulk) };
  });
}
