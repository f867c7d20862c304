// The least few of each row, in order, by merging ever longer runs and dropping what cannot win.
import type { Job } from '../job.js';
import type { Storage } from '../storage.js';
import { bits, type Kernel, type Port, search, type Value } from '../wgsl.js';

/** The bits `r` of a float32, as an integer that orders alike: -0 is 0, and NaN is the greatest. */
export const floatKey = `select(
  select(0x80000000 + r, 0 - r, r >= 0x80000000), 0xff800001, (r << 1) > 0xff000000)`;

/** The elements of a 32-bit `value` as unsigned integers that order alike. */
export function keys({ data, dtype }: Value): Port {
  const key = dtype === 'float32' ? floatKey : dtype === 'int32' ? 'r ^ 0x80000000' : 'r';
  return { data, bytes: 4, decode: ['u32', key] };
}

const runsPerMerge = 8;

/**
 * Gives the first `k` pairs of each of `rows` by their keys, and keeps equal ones in order. The body
 * of `source` sets `pair`, a key and anything, for place `at` of `row`. `k` is at most `length`.
 */
export function least(
  job: Job,
  rows: number,
  length: number,
  k: number,
  source: Omit<Kernel, 'threads'>,
): Storage {
  let pairs = job.scratch(8 * rows * length);
  job.launch({
    ...source,
    threads: rows * length,
    ports: { ...source.ports, pairs: bits(pairs, 8, true) },
    params: { ...source.params, length },
    body: `
      let row = i / p.length;
      let at = i % p.length;
      var pair = vec2(SKIPPED);
      ${source.body}
      set_pairs(i, pair);`,
  });
  let spare: Storage | undefined;
  // A run holds the best `kept` of `span` places. Each pair finds its own rank among those it meets.
  for (let span = 1; span < length; span *= runsPerMerge) {
    const [runs, kept] = [Math.ceil(length / span), Math.min(k, span)];
    const [nextRuns, nextKept] = [Math.ceil(runs / runsPerMerge), Math.min(k, span * runsPerMerge)];
    const bytes = 8 * rows * nextRuns * nextKept;
    const merged = spare && spare.length >= bytes ? spare : job.scratch(bytes);
    job.launch({
      threads: rows * runs * kept,
      ports: { pairs: bits(pairs, 8), merged: bits(merged, 8, true) },
      params: { length, span, runs, kept, nextRuns, nextKept },
      body: `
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
