// Decides which requests fetch a list of ranges, in two steps.
//
// 1. Ranges that lie close together are joined into a *block*, which is read into one array.
// 2. Each block gets a request. If that makes too many, neighbouring blocks share one, and the bytes
//    between them are dropped as they arrive.
import type { Range } from './source.js';

/** Ranges at most this far apart are joined, since the gap costs less than a round trip. */
const MAX_GAP_BYTES = 8192;

/**
 * Ranges are not joined past this size, which bounds the memory for replies. It is a multiple of
 * every element size, so a tensor that is cut into such parts has no element split between two.
 */
const MAX_BLOCK_BYTES = 4 * 2 ** 20;

/** Cuts a long range into blocks of the greatest size. */
export const blocksOf = ({ start, end }: Range): Range[] =>
  Array.from({ length: Math.ceil((end - start) / MAX_BLOCK_BYTES) }, (_, i) => ({
    start: start + i * MAX_BLOCK_BYTES,
    end: Math.min(start + (i + 1) * MAX_BLOCK_BYTES, end),
  }));

export interface Block<R> extends Range {
  /** The caller's ranges that lie within it. */
  ranges: R[];
}

/** Gives blocks that do not overlap, in the file's order. */
function joinNearRanges<R extends Range>(ranges: readonly R[]): Block<R>[] {
  const blocks: Block<R>[] = [];
  for (const range of [...ranges].sort((a, b) => a.start - b.start)) {
    const { start, end } = range;
    const last = blocks.at(-1);
    const isNear = last && start - last.end <= MAX_GAP_BYTES && end - last.start <= MAX_BLOCK_BYTES;
    if (last && (isNear || start < last.end)) {
      last.end = Math.max(last.end, end);
      last.ranges.push(range);
    } else {
      blocks.push({ start, end, ranges: [range] });
    }
  }
  return blocks;
}

/**
 * Cuts `blocks` into `count` lists. Cutting at the widest gaps downloads the fewest bytes. Among
 * equal gaps, such as those between a tensor's parts, the cuts are spread evenly.
 */
function cutAtWidestGaps<B extends Range>(blocks: B[], count: number): B[][] {
  if (count === 1) return [blocks];
  const gaps = blocks.slice(1).map((block, i) => block.start - blocks[i].end);
  const widest = [...gaps].sort((a, b) => b - a).slice(0, count - 1);
  const least = widest[widest.length - 1];
  const ties = gaps.filter((gap) => gap === least).length;
  const tiesToCut = widest.filter((gap) => gap === least).length;
  /** How many of the first `seen` ties are cut. */
  const cutAmong = (seen: number) => Math.floor((seen * (tiesToCut + 1)) / (ties + 1));

  const lists = [[blocks[0]]];
  let tiesSeen = 0;
  for (const [i, gap] of gaps.entries()) {
    if (gap === least) tiesSeen++;
    const isCut = gap > least || (gap === least && cutAmong(tiesSeen) > cutAmong(tiesSeen - 1));
    if (isCut) lists.push([]);
    lists[lists.length - 1].push(blocks[i + 1]);
  }
  return lists;
}

/** The blocks of each request, for at most `most` requests. No range may be empty. */
export function planRequests<R extends Range>(ranges: readonly R[], most: number): Block<R>[][] {
  const blocks = joinNearRanges(ranges);
  return blocks.length <= most ? blocks.map((block) => [block]) : cutAtWidestGaps(blocks, most);
}
