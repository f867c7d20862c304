// The kernel behind every scatter: it reduces the terms of each row's picks, in a fixed order.
//
// A thread owns one to four columns of one row, keeps them in registers, and stores them once.
// So that a hot row does not serialise, earlier passes reduce each aligned block of 32, 32², ...
// sorted picks that lies within one row. A row then takes the largest blocks that fit.
import type { Span } from '../checks.js';
import type { Flagged, Job, Stored } from '../job.js';
import type { Addressing } from '../plan.js';
import type { Storage } from '../storage.js';
import { bits, combine, type Kernel, type Lanes, lanesFor, scalarOf, vectorOf } from '../wgsl.js';
import { exactSumParams, exactSums } from './exact-sum.js';
import { groupingOf, lowerBound } from './group.js';
import { fill } from './move.js';
import { storeChecked, wideIntegers } from './wide-integers.js';

export interface GroupedReduction {
  readonly addressing: Addressing;
  readonly groups: Storage;
  /** Or `'fraction'` or `'exponent'`: that part of a product which may pass the range of floats. */
  readonly reduce: string;
  readonly ports: Kernel['ports'];
  readonly params?: Kernel['params'];
  /** By default as many as the width allows. */
  readonly lanes?: Lanes;
  /**
   * Sets `b` to the term of `pick`, or does `continue` to leave it out. It may use the type `V`,
   * the `column`, the output's `cell`, and `picked`, the term's place in a tensor of all picks.
   */
  readonly term: string;
  /** Whether `term` may leave any out. */
  readonly skips?: boolean;
  /** The bits of the rows that nothing reaches. Without it, they keep what `out` holds. */
  readonly fill?: number | undefined;
  /** Whether what `out` holds is each row's first term. */
  readonly includeSelf?: boolean;
  /** Statements that take the result `y` for `cell`. By default it goes to `out`. */
  readonly store?: string;
  /**
   * Raised for an integer result that does not fit. With it, `term` reads one lane and sets `b` to a
   * wide integer.
   */
  readonly overflow?: Flagged | undefined;
  /** Nothing is written if this flag is raised. */
  readonly unless?: Span | undefined;
}

/** Blocks grow past 32 picks where their results would pass this, or a quarter of a binding. */
const mostPartialBytes = 2 ** 25;

export function reduceGroups(job: Job, out: Stored, reduction: GroupedReduction): void {
  const { addressing, reduce, unless, overflow, includeSelf = false } = reduction;
  if (out.size === 0) return;
  const { planes, rows, picks, width } = addressing;
  const { entries, keys, dense } = groupingOf(addressing);
  const lanes = overflow ? 1 : (reduction.lanes ?? lanesFor(width));
  // A running total has a word for each lane, or four words if it is a wide integer.
  const words = overflow ? 4 : lanes;
  const scalar = scalarOf(out.dtype);
  const raw = vectorOf('u32', words);
  const columns = width / lanes;
  const perRow = planes * columns;

  const isExact = scalar === 'f32' && (reduce === 'sum' || reduce === 'mean');
  // Its exponent goes where a sum has what it lost, and `term` adds to that.
  const isScaled = reduce === 'fraction' || reduce === 'exponent';
  const carries = isExact || isScaled;

  // A block holds the number of its terms, its results and, for float sums, what those have lost.
  const perBlock = 1 + perRow * (carries ? 2 : 1);
  const blockBytes = 4 * words * perBlock;
  let fanBits = 5;
  const room = Math.min(mostPartialBytes, job.gpu.largestBinding / 4);
  while ((entries >>> fanBits) * blockBytes > room) fanBits++;
  const onlyLast = reduce === 'replace' && !reduction.skips;
  const levels: number[] = [];
  if (!onlyLast) for (let n = entries >>> fanBits; n > 1; n >>>= fanBits) levels.push(n);
  const partials = job.scratch(levels.reduce((a, b) => a + b, 0) * blockBytes);

  const fills = reduction.fill !== undefined;
  const word = reduction.fill ?? 0;
  if (fills && !dense) fill(job, out, word);
  const ports = {
    ...reduction.ports,
    groups: bits(reduction.groups),
    partials: bits(partials, 4 * words, true),
    out: bits(out.data, 4 * lanes, true),
  };
  const declarations = `alias V = ${overflow ? raw : vectorOf(scalar, lanes)}; ${lowerBound}
    ${isExact ? exactSums(lanes) : ''} ${overflow ? wideIntegers(scalar) : ''}`;
  const carrying = (code: string): string => (carries ? code : '');
  const combined = overflow ? `wide_${reduce}(a, b)` : combine(reduce, scalar, lanes);
  let step = `a = select(${combined}, b, count == 0);`;
  if (isExact) step = 'addTo(&a, &lost, b);';
  if (isScaled)
    step =
      'let parts = frexp(select(a * b, b, count == 0)); a = parts.fract; lost += V(parts.exp);';
  const total = reduce === 'mean' ? 'average(a, lost, count)' : 'total(a, lost)';
  const result = isExact ? total : reduce === 'exponent' ? 'lost' : 'a';
  const store = overflow ? storeChecked('cell', 'y') : `set_out(cell, bitcast<${raw}>(y));`;
  const body = `
    let slot = i / p.perRow;
    let across = i % p.perRow;
    var at = slot << p.shift;
    var end = at + (1u << p.shift);
    var key = groups(2 * at);
    if (p.shift > 0) {
      if (key != groups(2 * end - 2)) { return; }
    } else if (p.dense == 1) {
      key = slot;
      at = groups(2 * p.entries + key);
      end = groups(2 * p.entries + key + 1);
    } else {
      if (at > 0 && key == groups(2 * max(at, 1) - 2)) { return; }
      if (key == groups(2 * min(end, p.entries - 1))) { end = lowerBound(key + 1, end); }
    }
    if (key == SKIPPED || (at == end && p.fills == 0)) { return; }
    ${onlyLast ? 'at = max(at + 1, end) - 1;' : ''}

    let batch = key / p.rows;
    let plane = batch * p.planes + across / p.columns;
    let column = across % p.columns;
    let cell = (plane * p.rows + key % p.rows) * p.columns + column;
    var a = V();
    var lost = V();
    var count = 0u;
    if (p.includeSelf == 1 && p.shift == 0) { a = bitcast<V>(${raw}(out(cell))); count = 1; }
    while (at < end) {
      var shift = 0u;
      var level = 0u;
      while (shift < p.reach) {
        let span = 1u << (shift + p.fanBits);
        if ((at & (span - 1)) != 0 || span > end - at) { break; }
        if (shift > 0) { level += p.entries >> shift; }
        shift += p.fanBits;
      }
      let here = at;
      at += 1u << shift;
      var b = V();
      var terms = 1u;
      if (shift > 0) {
        let block = (level + (here >> shift)) * p.perBlock;
        terms = vec4(partials(block)).x;
        b = bitcast<V>(partials(block + 1 + across));
        ${carrying('lost += bitcast<V>(partials(block + 1 + p.perRow + across));')}
      } else {
        let pick = groups(2 * here + 1);
        let picked = ((plane - batch) * p.picks + pick) * p.columns + column;
        ${reduction.term}
      }
      if (terms > 0) { ${step} }
      count += terms;
    }

    if (p.shift > 0) {
      let block = (p.level + slot) * p.perBlock;
      if (across == 0) { set_partials(block, ${raw}(count)); }
      set_partials(block + 1 + across, bitcast<${raw}>(a));
      ${carrying(`set_partials(block + 1 + p.perRow + across, bitcast<${raw}>(lost));`)}
    } else if (count > 0) {
      let y = ${result};
      ${reduction.store ?? store}
    } else if (p.fills == 1) {
      set_out(cell, ${vectorOf('u32', lanes)}(p.word));
    }`;

  const sizes = { entries, dense, planes, rows, picks, columns, perRow, perBlock, fanBits };
  let level = 0;
  [...levels, dense ? keys : entries].forEach((slots, pass) => {
    const reach = pass * fanBits;
    const shift = pass < levels.length ? reach + fanBits : 0;
    const params = {
      ...reduction.params,
      ...exactSumParams,
      ...sizes,
      fills,
      word,
      includeSelf,
      shift,
      reach,
      level,
    };
    const atomics = overflow?.flag;
    job.launch({ threads: slots * perRow, ports, atomics, params, declarations, body, unless });
    level += slots;
  });
}
