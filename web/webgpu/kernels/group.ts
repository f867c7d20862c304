// Groups a scatter's picks by the row that they write, with a stable sort. Each row can then be
// reduced in a fixed order, with no atomics. The cost depends on the number of picks, not on the
// table's size.
import type { Job } from '../job.js';
import type { Addressing } from '../plan.js';
import type { Storage } from '../storage.js';
import { wgsl } from '../text.js';
import { bits, search } from '../wgsl.js';
import { longestForOneWorkgroup, radixSort } from './radix-sort.js';
import type { RowSource } from './resolve.js';

/**
 * The layout of a grouping. It is a buffer of `entries` pairs (key, pick), sorted by key. A key is
 * a row's number counted across all batches, so there are `keys` of them; skipped picks come last.
 *
 * A grouping is `dense` if there are no more rows than picks. If it is large too, it `hasStarts`:
 * the pairs are followed by the position at which each key starts. Otherwise a kernel finds that
 * position by binary search.
 */
export function groupingOf({ batches, rows, picks }: Addressing): {
  entries: number;
  keys: number;
  dense: boolean;
  hasStarts: boolean;
} {
  const [entries, dense] = [batches * picks, rows <= picks];
  const hasStarts = dense && entries > longestForOneWorkgroup;
  return { entries, keys: batches * rows, dense, hasStarts };
}

/** A WGSL function that finds the first entry, from `least` on, whose key is at least `wanted`. */
export const lowerBound = `
fn lowerBound(wanted: u32, least: u32) -> u32 {
  ${search('least', 'p.entries', 'key < wanted', 'groups(2 * middle)')}
  return low;
}`;

const pairOfPick = `
  let picked = rowOf(at);
  pair = vec2(select(picked + at / p.picks * p.rows, picked, picked == SKIPPED), at);`;

/** The grouping of the picks whose rows `source` gives. `isSorted` skips the sort. */
export function group(
  job: Job,
  source: RowSource,
  addressing: Addressing,
  isSorted = false,
): Storage {
  const { entries, keys, hasStarts } = groupingOf(addressing);
  const startBytes = hasStarts ? 4 * (keys + 1) : 0;
  const params = { ...source.params, picks: addressing.picks, rows: addressing.rows };
  if (isSorted) {
    const groups = job.scratch(8 * entries + startBytes);
    // The picks are where they belong, so the starts need not wait for the pairs.
    job.launch({
      ...source,
      threads: Math.max(entries, startBytes / 4),
      work: 3 + Math.log2(entries + 1),
      arrays: { ...source.arrays, groups: bits(groups, 4, true) },
      params: { ...params, entries, starts: startBytes / 4 },
      declarations: wgsl`${source.declarations}
        fn pairAt(at: u32) -> vec2u { var pair = vec2u(); ${pairOfPick} return pair; }`,
      body: wgsl`
        if (i < p.entries) { set_groups(2 * i, pairAt(i).x); set_groups(2 * i + 1, i); }
        if (i >= p.starts) { return; }
        ${search('0u', 'p.entries', 'key < i', 'pairAt(middle).x')}
        set_groups(2 * p.entries + i, low);`,
    });
    return groups;
  }
  // These bits are enough to put SKIPPED, whose bits are all 1, after every key.
  const keyBits = 32 - Math.clz32(keys);
  const pairs = { ...source, params, body: pairOfPick };
  const groups = radixSort(job, 1, entries, keyBits, pairs, startBytes);
  job.launch({
    threads: hasStarts ? keys + 1 : 0,
    work: Math.log2(entries),
    arrays: { groups: bits(groups, 4, true) },
    params: { entries },
    declarations: lowerBound,
    body: 'set_groups(2 * p.entries + i, lowerBound(i, 0));',
  });
  return groups;
}
