// Finds the k smallest keys of each row, in order. This is a merge sort that merges eight runs at a
// time, and keeps only the first k of each merged run. Whole rows go to the radix sort instead,
// unless they are very short.
import type { Job } from '../job.js';
import type { Storage } from '../storage.js';
import { wgsl } from '../text.js';
import { bits, type KernelArray, search, type Value } from '../wgsl.js';
import { type PairSource, radixSort } from './radix-sort.js';

/**
 * Maps the bits `r` of a float32 to a u32 with the same order. -0 equals 0, and NaN is the
 * greatest.
 */
export const floatKey = `select(
  select(0x80000000 + r, 0 - r, r >= 0x80000000), 0xff800001, (r << 1) > 0xff000000)`;

/** Reads the elements of a 32-bit `value` as u32 keys that have the same order. */
export function keys({ data, dtype }: Value): KernelArray {
  const key = dtype === 'float32' ? floatKey : dtype === 'int32' ? 'r ^ 0x80000000' : 'r';
  return { data, bytes: 4, decode: ['u32', key] };
}

const runsPerMerge = 8;
/** The radix sort gives a row at least a workgroup, most of which a shorter row would leave idle. */
const longestToMerge = runsPerMerge ** 2;

/**
 * Returns, for each of the `rows`, the `k` pairs with the smallest keys. Equal keys keep their
 * order, and `k` is at most `length`.
 */
export function smallest(
  job: Job,
  rows: number,
  length: number,
  k: number,
  source: PairSource,
): Storage {
  if (k === length && length > longestToMerge) return radixSort(job, rows, length, 32, source);
  let pairs = job.scratch(8 * rows * length);
  job.launch({
    ...source,
    threads: rows * length,
    arrays: { ...source.arrays, pairs: bits(pairs, 8, true) },
    params: { ...source.params, length },
    body: wgsl`
      let row = i / p.length;
      let at = i % p.length;
      var pair = vec2(SKIPPED);
      ${source.body}
      set_pairs(i, pair);`,
  });
  let spare: Storage | undefined;
  // A run holds, sorted, the smallest `kept` pairs from `span` positions of the row. To merge, a
  // thread takes one pair, and finds its rank by a binary search in each of the other runs.
  for (let span = 1; span < length; span *= runsPerMerge) {
    const [runs, kept] = [Math.ceil(length / span), Math.min(k, span)];
    const [nextRuns, nextKept] = [Math.ceil(runs / runsPerMerge), Math.min(k, span * runsPerMerge)];
    const bytes = 8 * rows * nextRuns * nextKept;
    const merged = spare && spare.length >= bytes ? spare : job.scratch(bytes);
    job.launch({
      threads: rows * runs * kept,
      arrays: { pairs: bits(pairs, 8), merged: bits(merged, 8, true) },
      params: { length, span, runs, kept, nextRuns, nextKept },
      work: 2 + runsPerMerge * Math.log2(kept + 1),
      body: wgsl`
        let row = i / p.kept / p.runs;
        let run = i / p.kept % p.runs;
        var rank = i % p.kept;
        if (rank >= p.length - run * p.span) { return; }
        let pair = pairs(i);
        let first = run - run % ${runsPerMerge};
        for (var other = first; other < min(p.runs, first + ${runsPerMerge}); other++) {
          if (other == run) { continue; }
          ${search(
            '0u',
            'min(p.kept, p.length - other * p.span)',
            'select(key < pair.x, key <= pair.x, other < run)',
            'pairs((row * p.runs + other) * p.kept + middle).x',
          )}
          rank += low;
        }
        if (rank < p.nextKept) {
          set_merged((row * p.nextRuns + run / ${runsPerMerge}) * p.nextKept + rank, pair);
        }`,
    });
    [pairs, spare] = [merged, pairs];
  }
  return pairs;
}
