// Picks grouped by row, with a stable radix sort. Its cost follows the picks, never the table.
import type { Job } from '../job.js';
import type { Addressing } from '../plan.js';
import type { Storage } from '../storage.js';
import { bits, search, workgroupSize } from '../wgsl.js';

/**
 * A grouping is a buffer of `entries` pairs (key, pick) in the order of their keys, which count the
 * rows of all batches; skipped picks come last. If it is `dense`, each key's start follows.
 */
export function groupingOf({ batches, rows, picks }: Addressing): {
  entries: number;
  keys: number;
  dense: boolean;
} {
  return { entries: batches * picks, keys: batches * rows, dense: rows <= picks };
}

/** Declares the first entry from `least` on whose key is not below `wanted`. */
export const lowerBound = `
fn lowerBound(wanted: u32, least: u32) -> u32 {
  ${search('least', 'p.entries', 'key < wanted', 'groups(2 * middle)')}
  return low;
}`;

// A digit has as many values as a workgroup has lanes, so each lane keeps the books of one.
const digitBits = Math.log2(workgroupSize);
/** Every workgroup reads the counts of all tiles, which saves a scan while they are few. */
const mostTiles = 256;
const leastRoundsPerTile = 8;

const tileBounds = `
  let first = group * p.tile;
  let stop = min(first + p.tile, p.entries);`;
const digitOfPair = `extractBits(pair.x, p.shift, ${digitBits})`;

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
    ports: { pairs: bits(source, 8), counts: bits(counts, 4, true) },
    declarations: `var<workgroup> seen: array<atomic<u32>, ${workgroupSize}>;`,
    body: `${tileBounds}
      for (var at = first + lane; at < stop; at += ${workgroupSize}) {
        let pair = pairs(at);
        atomicAdd(&seen[${digitOfPair}], 1);
      }
      workgroupBarrier();
      set_counts(i, atomicLoad(&seen[lane]));`,
  });
  // In each round the lanes mark themselves under their digit; the marks below a lane are its rank.
  const words = workgroupSize / 32;
  job.launch({
    ...common,
    ports: { pairs: bits(source, 8), counts: bits(counts), sorted: bits(target, 8, true) },
    declarations: `
      var<workgroup> next: array<u32, ${workgroupSize}>;
      var<workgroup> marks: array<array<atomic<u32>, ${words}>, ${workgroupSize}>;`,
    body: `${tileBounds}
      var before = 0u;
      var total = 0u;
      for (var at = lane; at < p.threads; at += ${workgroupSize}) {
        if (at == i) { before = total; }
        total += counts(at);
      }
      next[lane] = total;
      workgroupBarrier();
      for (var digit = 0u; digit < lane; digit++) { before += next[digit]; }
      workgroupBarrier();
      next[lane] = before;
      let mark = 1u << (lane % 32);
      for (var start = first; start < stop; start += ${workgroupSize}) {
        let pair = pairs(min(start + lane, stop - 1));
        let digit = ${digitOfPair};
        if (start + lane < stop) { atomicOr(&marks[digit][lane / 32], mark); }
        workgroupBarrier();
        var at = next[digit] + countOneBits(atomicLoad(&marks[digit][lane / 32]) & (mark - 1));
        for (var k = 0u; k < lane / 32; k++) { at += countOneBits(atomicLoad(&marks[digit][k])); }
        if (start + lane < stop) { set_sorted(at, pair); }
        workgroupBarrier();
        for (var k = 0; k < ${words}; k++) { next[lane] += countOneBits(atomicExchange(&marks[lane][k], 0)); }
        workgroupBarrier();
      }`,
  });
}

export function group(job: Job, rows: Storage, addressing: Addressing, isSorted = false): Storage {
  const { entries, keys, dense } = groupingOf(addressing);
  const length = 8 * entries + (dense ? 4 * (keys + 1) : 0);
  let groups = job.scratch(length);
  job.launch({
    threads: entries,
    ports: { rows: bits(rows), pairs: bits(groups, 8, true) },
    params: { picks: addressing.picks, rows: addressing.rows },
    body: `
      let row = rows(i);
      set_pairs(i, vec2(select(row + i / p.picks * p.rows, row, row == SKIPPED), i));`,
  });
  let spare: Storage | undefined;
  // Sorts by enough bits to tell SKIPPED from every key.
  for (let shift = 0; !isSorted && entries > 1 && 2 ** shift <= keys; shift += digitBits) {
    spare ??= job.scratch(length);
    sortByDigit(job, groups, spare, entries, shift);
    [groups, spare] = [spare, groups];
  }
  job.launch({
    threads: dense ? keys + 1 : 0,
    ports: { groups: bits(groups, 4, true) },
    params: { entries },
    declarations: lowerBound,
    body: 'set_groups(2 * p.entries + i, lowerBound(i, 0));',
  });
  return groups;
}
