// A stable radix sort of pairs (key, payload), within each of several rows. A pass orders them by
// one byte of the key, the lowest first.
//
// A short row is sorted by one workgroup, in one dispatch for all its passes. A long one is cut into
// spans, with a workgroup for each, and a pass has three steps: count the digits in each span, add
// up the counts of the spans before it, and move its pairs.
import type { Job } from '../job.js';
import type { Storage } from '../storage.js';
import { wgsl } from '../text.js';
import { bits, type Kernel, workgroupSize } from '../wgsl.js';

/** Part of a kernel. Its body sets `pair` to the key and payload for position `at` of `row`. */
export type PairSource = Omit<Kernel, 'threads'>;

/** Beyond this, one workgroup would take longer than the further dispatches do. It is an estimate. */
export const longestForOneWorkgroup = 8192;

const digitBits = 8;
/** Twice the threads of a workgroup, so each thread keeps the counts of two digits. */
const digits = 2 ** digitBits;
const pairsPerThread = 8;
/** The pairs that are put in order in workgroup memory at once. With the rest it needs 15.5 KB. */
const tile = pairsPerThread * workgroupSize;
/** Spans grow to several tiles only once there are enough of them to fill a large GPU. */
const leastSpansToGrow = 1024;
const mostTilesPerSpan = 8;
/** With so few spans, each workgroup adds up their counts for itself, which saves a dispatch. */
const mostSpansToAddUp = 64;

/** `sumsOf` gives the sum of the values of the threads before this one, and that of them all. */
const workgroupSums = `
var<workgroup> terms: array<u32, ${workgroupSize}>;
var<workgroup> subtotals: array<u32, ${workgroupSize / 16}>;
fn sumsOf(localId: u32, value: u32) -> vec2u {
  terms[localId] = value;
  workgroupBarrier();
  var sums = vec2u();
  for (var k = localId & ~15u; k < localId; k++) { sums.x += terms[k]; }
  if (localId % 16 == 15) { subtotals[localId / 16] = sums.x + value; }
  workgroupBarrier();
  for (var k = 0u; k < ${workgroupSize / 16}; k++) {
    sums += vec2(select(0, subtotals[k], k < localId / 16), subtotals[k]);
  }
  return sums;
}`;

const counting = `
var<workgroup> seen: array<atomic<u32>, ${digits}>;
fn digitOf(pair: vec2u, shift: u32) -> u32 { return extractBits(pair.x, shift, ${digitBits}); }
fn takeCounts(localId: u32) -> vec2u {
  workgroupBarrier();
  return vec2(atomicExchange(&seen[2 * localId], 0), atomicExchange(&seen[2 * localId + 1], 0));
}`;

const markWords = workgroupSize / 32;

// `moveSpan` moves the pairs from `first` up to `end`, by the kernel's `load` and `store`. Of the
// thread's two digits, the row has `totals` pairs, and `earlier` of those are in earlier spans.
//
// In each round of a tile, every thread takes one pair, and sets its own bit in `marks` for that
// digit. The lower bits that are set give the pair's rank among its equals, which keeps the sort
// stable. The tile is then put in order in `staged`, so that neighbouring threads write neighbouring
// pairs.
const moving = `${workgroupSums} ${counting}
var<workgroup> next: array<u32, ${digits}>;
var<workgroup> inTile: array<u32, ${digits}>;
var<workgroup> marks: array<atomic<u32>, ${digits * markWords}>;
var<workgroup> staged: array<vec2u, ${tile}>;

fn rankOf(localId: u32, digit: u32, isPresent: bool) -> u32 {
  let mark = 1u << (localId % 32);
  if (isPresent) { atomicOr(&marks[digit * ${markWords} + localId / 32], mark); }
  workgroupBarrier();
  var rank = inTile[digit];
  var count = rank;
  for (var k = 0u; k < ${markWords}; k++) {
    let word = atomicLoad(&marks[digit * ${markWords} + k]);
    rank += countOneBits(word & select(select(0, mark - 1, k == localId / 32), SKIPPED, k < localId / 32));
    count += countOneBits(word);
  }
  workgroupBarrier();
  if (isPresent && rank + 1 == count) {
    inTile[digit] = count;
    for (var k = 0u; k < ${markWords}; k++) { atomicStore(&marks[digit * ${markWords} + k], 0); }
  }
  workgroupBarrier();
  return rank;
}

fn moveTile(localId: u32, first: u32, count: u32, shift: u32) {
  var held: array<vec2u, ${pairsPerThread}>;
  var ranks: array<u32, ${pairsPerThread}>;
  for (var k = 0u; k < ${pairsPerThread}; k++) {
    held[k] = load(first + min(k * ${workgroupSize} + localId, count - 1));
  }
  for (var k = 0u; k < ${pairsPerThread}; k++) {
    if (k * ${workgroupSize} >= count) { break; }
    ranks[k] = rankOf(localId, digitOf(held[k], shift), k * ${workgroupSize} + localId < count);
  }
  let own = 2 * localId;
  let counts = vec2(inTile[own], inTile[own + 1]);
  let start = sumsOf(localId, counts.x + counts.y).x;
  inTile[own] = start;
  inTile[own + 1] = start + counts.x;
  workgroupBarrier();
  for (var k = 0u; k < ${pairsPerThread}; k++) {
    if (k * ${workgroupSize} + localId < count) { staged[inTile[digitOf(held[k], shift)] + ranks[k]] = held[k]; }
  }
  workgroupBarrier();
  for (var at = localId; at < count; at += ${workgroupSize}) {
    let digit = digitOf(staged[at], shift);
    store(next[digit] + at - inTile[digit], staged[at]);
  }
  workgroupBarrier();
  for (var k = 0u; k < 2; k++) {
    next[own + k] += counts[k];
    inTile[own + k] = 0;
  }
}

fn moveSpan(localId: u32, row: u32, first: u32, end: u32, shift: u32, totals: vec2u, earlier: vec2u) {
  let start = row * p.length + sumsOf(localId, totals.x + totals.y).x;
  next[2 * localId] = start + earlier.x;
  next[2 * localId + 1] = start + totals.x + earlier.y;
  for (var at = first; at < end; at += ${tile}) {
    moveTile(localId, row * p.length + at, min(end - at, ${tile}), shift);
  }
}`;

function pairFunction({ declarations = '', body }: PairSource): string {
  return wgsl`${declarations}
    fn pairAt(row: u32, at: u32) -> vec2u { var pair = vec2(SKIPPED); ${body} return pair; }`;
}

interface Sort {
  readonly rows: number;
  readonly length: number;
  readonly passes: number;
  readonly source: PairSource;
  /** The first pass moves the pairs from the first of these to the second, and so on in turn. */
  readonly buffers: readonly [Storage, Storage];
}

function sortShortRows(job: Job, { rows, length, passes, source, buffers }: Sort): void {
  const [even, odd] = buffers.map((buffer) => bits(buffer, 8, true));
  job.launch({
    ...source,
    threads: rows * workgroupSize,
    work: Math.ceil(length / workgroupSize) * ((source.work ?? 1) + 4 * passes),
    cooperative: true,
    arrays: { ...source.arrays, even, odd },
    params: { ...source.params, length, passes },
    declarations: wgsl`${pairFunction(source)} ${moving}
      var<private> isOddPass: bool;
      fn load(at: u32) -> vec2u {
        if (isOddPass) { return odd(at); }
        return even(at);
      }
      fn store(at: u32, pair: vec2u) {
        if (isOddPass) { set_even(at, pair); } else { set_odd(at, pair); }
      }`,
    body: wgsl`
      for (var at = localId; at < p.length; at += ${workgroupSize}) {
        set_even(group * p.length + at, pairAt(group, at));
      }
      for (var shift = 0u; shift < ${digitBits} * p.passes; shift += ${digitBits}) {
        storageBarrier();
        for (var at = localId; at < p.length; at += ${workgroupSize}) {
          atomicAdd(&seen[digitOf(load(group * p.length + at), shift)], 1);
        }
        moveSpan(localId, group, 0, p.length, shift, takeCounts(localId), vec2u());
        isOddPass = !isOddPass;
      }`,
  });
}

/** Workgroup `group` has the pairs from `first` up to `end` of `row`. `slot` is its first count. */
const spanOfGroup = `
  let row = group / p.spans;
  let span = group % p.spans;
  let first = span * p.span;
  let end = min(first + p.span, p.length);
  let slot = (row * ${digits} + 2 * localId) * p.spans + span;`;

/** Replaces each span's count of a digit with that of the spans before it, and writes the `totals`. */
function addUpCounts(job: Job, counts: Storage, totals: Storage, spans: number): void {
  job.launch({
    threads: (totals.length / 4) * workgroupSize,
    work: 2 * Math.ceil(spans / workgroupSize),
    cooperative: true,
    arrays: { counts: bits(counts, 4, true), totals: bits(totals, 4, true) },
    params: { spans },
    declarations: workgroupSums,
    body: wgsl`
      var total = 0u;
      for (var first = 0u; first < p.spans; first += ${workgroupSize}) {
        let isPresent = first + localId < p.spans;
        let at = group * p.spans + first + localId;
        var count = 0u;
        if (isPresent) { count = counts(at); }
        let sums = sumsOf(localId, count);
        if (isPresent) { set_counts(at, total + sums.x); }
        total += sums.y;
      }
      if (localId == 0) { set_totals(group, total); }`,
  });
}

const readCounts = `
  let earlier = vec2(counts(slot), counts(slot + p.spans));
  let inRow = totals(row * ${workgroupSize} + localId);`;
const addCountsHere = `
  var earlier = vec2u();
  var inRow = vec2u();
  for (var other = 0u; other < p.spans; other++) {
    if (other == span) { earlier = inRow; }
    inRow += vec2(counts(slot - span + other), counts(slot - span + other + p.spans));
  }`;

function sortLongRows(job: Job, { rows, length, passes, source, buffers }: Sort): void {
  const tiles = Math.floor((rows * length) / tile / leastSpansToGrow);
  const span = tile * Math.min(Math.max(tiles, 1), mostTilesPerSpan);
  const spans = Math.ceil(length / span);
  const counts = job.scratch(4 * rows * digits * spans);
  const totals = spans > mostSpansToAddUp ? job.scratch(4 * rows * digits) : undefined;
  const common = { threads: rows * spans * workgroupSize, cooperative: true };
  const perThread = span / workgroupSize;
  for (let pass = 0; pass < passes; pass++) {
    const [from, to] = [buffers[pass % 2], buffers[1 - (pass % 2)]] as [Storage, Storage];
    const params = { length, span, spans, shift: pass * digitBits };
    // The first count also makes the pairs.
    const maker = pass === 0 ? source : undefined;
    const read = 'let pair = pairs(row * p.length + at);';
    const make = 'let pair = pairAt(row, at); set_pairs(row * p.length + at, pair);';
    job.launch({
      ...maker,
      ...common,
      work: perThread * (1 + (maker?.work ?? 1)),
      arrays: { ...maker?.arrays, pairs: bits(from, 8, pass === 0), counts: bits(counts, 4, true) },
      params: { ...maker?.params, ...params },
      declarations: wgsl`${counting} ${maker ? pairFunction(maker) : ''}`,
      body: wgsl`${spanOfGroup}
        for (var at = first + localId; at < end; at += ${workgroupSize}) {
          ${maker ? make : read}
          atomicAdd(&seen[digitOf(pair, p.shift)], 1);
        }
        let found = takeCounts(localId);
        set_counts(slot, found.x);
        set_counts(slot + p.spans, found.y);`,
    });
    if (totals) addUpCounts(job, counts, totals, spans);
    job.launch({
      ...common,
      work: 4 * perThread + (totals ? 3 : 2 * spans),
      arrays: {
        pairs: bits(from, 8),
        sorted: bits(to, 8, true),
        counts: bits(counts),
        totals: totals && bits(totals, 8),
      },
      params,
      declarations: wgsl`${moving}
        fn load(at: u32) -> vec2u { return pairs(at); }
        fn store(at: u32, pair: vec2u) { set_sorted(at, pair); }`,
      body: wgsl`${spanOfGroup} ${totals ? readCounts : addCountsHere}
        moveSpan(localId, row, first, end, p.shift, inRow, earlier);`,
    });
  }
}

/**
 * The `length` pairs of each of the `rows`, in order of the low `keyBits` of their keys. `source` is
 * asked for each pair once. The result has room for `spareBytes` after the pairs.
 */
export function radixSort(
  job: Job,
  rows: number,
  length: number,
  keyBits: number,
  source: PairSource,
  spareBytes = 0,
): Storage {
  const passes = Math.max(Math.ceil(keyBits / digitBits), 1);
  const sorted = job.scratch(8 * rows * length + spareBytes);
  if (rows * length === 0) return sorted;
  const other = job.scratch(8 * rows * length);
  const buffers: Sort['buffers'] = passes % 2 === 0 ? [sorted, other] : [other, sorted];
  const sort = length <= longestForOneWorkgroup ? sortShortRows : sortLongRows;
  sort(job, { rows, length, passes, source, buffers });
  return sorted;
}
