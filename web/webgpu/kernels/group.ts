// Groups a scatter's picks by the row that they write, with a stable radix sort. One thread can
// then reduce each row, with no atomics. The cost depends on the number of picks, not on the
// table's size.
import type { Job } from '../job.js';
import type { Addressing } from '../plan.js';
import type { Storage } from '../storage.js';
import { bits, search, workgroupSize } from '../wgsl.js';

/**
 * The layout of a grouping. It is a buffer of `entries` pairs (key, pick), sorted by key. A key is
 * a row's number counted across all batches, so there are `keys` of them; skipped picks come last.
 *
 * If there are no more rows than picks, the grouping is `dense`: the pairs are followed by the
 * position at which each key starts. Otherwise a kernel finds that position by binary search.
 */
export function groupingOf({ batches, rows, picks }: Addressing): {
  entries: number;
  keys: number;
  dense: boolean;
} {
  return { entries: batches * picks, keys: batches * rows, dense: rows <= picks };
}

/** A WGSL function that finds the first entry, from `least` on, whose key is at least `wanted`. */
export const lowerBound = `
fn lowerBound(wanted: u32, least: u32) -> u32 {
  ${search('least', 'p.entries', 'key < wanted', 'groups(2 * middle)')}
  return low;
}`;

// A digit has as many values as a workgroup has threads, so each thread keeps the count of one
// value.
const digitBits = Math.log2(workgroupSize);
/**
 * Each workgroup sorts one tile of the entries. It adds up the counts of all tiles for itself,
 * which saves a separate prefix sum, but is cheap only while the tiles are few.
 */
const mostTiles = 256;
const leastRoundsPerTile = 8;

const tileBounds = `
  let first = group * p.tile;
  let stop = min(first + p.tile, p.entries);`;
const digitOfPair = `extractBits(pair.x, p.shift, ${digitBits})`;

/** One pass of the sort, in two kernels: count the digits in each tile, and then move each pair. */
function sortByDigit(
  job: Job,
  source: Storage,
  target: Storage,
  entries: number,
  shift: number,
): void {
  const tile =
    workgroupSize * Math.max(leastRoundsPerTile, Math.ceil(entries / workgroupSize / mostTiles));
  const tiles = Math.ceil(entries / tile);
  const threads = tiles * workgroupSize;
  const counts = job.scratch(4 * threads);
  const common = { threads, cooperative: true, params: { entries, tile, shift } };
  job.launch({
    ...common,
    arrays: { pairs: bits(source, 8), counts: bits(counts, 4, true) },
    declarations: `var<workgroup> seen: array<atomic<u32>, ${workgroupSize}>;`,
    body: `${tileBounds}
      for (var at = first + localId; at < stop; at += ${workgroupSize}) {
        let pair = pairs(at);
        atomicAdd(&seen[${digitOfPair}], 1);
      }
      workgroupBarrier();
      set_counts(i, atomicLoad(&seen[localId]));`,
  });
  // `next` is where this tile's next pair with each digit goes. In each round every thread takes
  // one pair, and sets its own bit in `marks` for that digit. The number of lower bits that are set
  // is the pair's rank among those with the same digit, which keeps the sort stable.
  const words = workgroupSize / 32;
  job.launch({
    ...common,
    arrays: { pairs: bits(source, 8), counts: bits(counts), sorted: bits(target, 8, true) },
    declarations: `
      var<workgroup> next: array<u32, ${workgroupSize}>;
      var<workgroup> marks: array<array<atomic<u32>, ${words}>, ${workgroupSize}>;`,
    body: `${tileBounds}
      var before = 0u;
      var total = 0u;
      for (var at = localId; at < p.threads; at += ${workgroupSize}) {
        if (at == i) { before = total; }
        total += counts(at);
      }
      next[localId] = total;
      workgroupBarrier();
      for (var digit = 0u; digit < localId; digit++) { before += next[digit]; }
      workgroupBarrier();
      next[localId] = before;
      let mark = 1u << (localId % 32);
      for (var start = first; start < stop; start += ${workgroupSize}) {
        let pair = pairs(min(start + localId, stop - 1));
        let digit = ${digitOfPair};
        if (start + localId < stop) { atomicOr(&marks[digit][localId / 32], mark); }
        workgroupBarrier();
        var at = next[digit] + countOneBits(atomicLoad(&marks[digit][localId / 32]) & (mark - 1));
        for (var k = 0u; k < localId / 32; k++) { at += countOneBits(atomicLoad(&marks[digit][k])); }
        if (start + localId < stop) { set_sorted(at, pair); }
        workgroupBarrier();
        for (var k = 0; k < ${words}; k++) { next[localId] += countOneBits(atomicExchange(&marks[localId][k], 0)); }
        workgroupBarrier();
      }`,
  });
}

/** The grouping of `rows`, which has a row number for each pick. `isSorted` skips the sort. */
export function group(job: Job, rows: Storage, addressing: Addressing, isSorted = false): Storage {
  const { entries, keys, dense } = groupingOf(addressing);
  const length = 8 * entries + (dense ? 4 * (keys + 1) : 0);
  let groups = job.scratch(length);
  job.launch({
    threads: entries,
    arrays: { rows: bits(rows), pairs: bits(groups, 8, true) },
    params: { picks: addressing.picks, rows: addressing.rows },
    body: `
      let row = rows(i);
      set_pairs(i, vec2(select(row + i / p.picks * p.rows, row, row == SKIPPED), i));`,
  });
  let spare: Storage | undefined;
  // The sort covers enough bits to put SKIPPED, whose bits are all 1, after every key.
  for (let shift = 0; !isSorted && entries > 1 && 2 ** shift <= keys; shift += digitBits) {
    spare ??= job.scratch(length);
    sortByDigit(job, groups, spare, entries, shift);
    [groups, spare] = [spare, groups];
  }
  job.launch({
    threads: dense ? keys + 1 : 0,
    arrays: { groups: bits(groups, 4, true) },
    params: { entries },
    declarations: lowerBound,
    body: 'set_groups(2 * p.entries + i, lowerBound(i, 0));',
  });
  return groups;
}
