// The kernel behind every scatter. The picks have been sorted by row (see group.ts). Each pick
// gives a term, and this reduces each row's terms in a fixed order, so results repeat exactly.
//
// A thread takes one to four columns of one row, accumulates them in registers, and stores them
// once. A row with very many picks would keep its threads busy long after the others have finished.
// So earlier passes reduce each aligned block of 32, 32², ... sorted picks that lies wholly within
// one row, and the last pass covers each row with the largest such blocks that fit. Every pass runs
// the same shader:
//
//   p.shift  A block of this pass has 2^shift picks. It is 0 in the last pass, which writes rows.
//   p.reach  Blocks of up to 2^reach picks have been reduced by earlier passes.
//   p.level  Where this pass's blocks start in `partials`.
import type { Span } from '../checks.js';
import type { FlagCheck, Job, Stored } from '../job.js';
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
  /**
   * The name of a reduction, such as `'sum'`. `'fraction'` and `'exponent'` are the two parts of a
   * product that is kept as fraction × 2^exponent, so that it cannot overflow or underflow.
   */
  readonly reduce: string;
  readonly arrays: Kernel['arrays'];
  readonly params?: Kernel['params'];
  /** The columns that each thread takes. By default, as many as the row's width allows. */
  readonly lanes?: Lanes;
  /**
   * WGSL that sets `b` to the term of `pick`, or does `continue` to leave the pick out. It may use
   * the accumulator's type `V`, the thread's `column`, the `cell` of the output that the thread
   * writes, and `picked`, the matching position in a tensor that has one row for each pick.
   */
  readonly term: string;
  /** Whether `term` may leave picks out. */
  readonly skips?: boolean;
  /** The bits to fill rows with that no pick addresses. Without it, they keep what `out` holds. */
  readonly fill?: number | undefined;
  /** Whether the value that is already in `out` counts as each row's first term. */
  readonly includeSelf?: boolean;
  /**
   * WGSL that does something with `y`, the result for `cell`. By default it is written to `out`.
   */
  readonly store?: string;
  /**
   * Raised for an integer result that does not fit. With it, `term` reads one lane and sets `b` to
   * a wide integer.
   */
  readonly overflow?: FlagCheck | undefined;
  /** Nothing is written if this flag is raised. */
  readonly unless?: Span | undefined;
}

/**
 * If the blocks' results would need more than this, or a quarter of a binding, the blocks are made
 * larger.
 */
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
  // The shader has a second accumulator, `residual`. For a float sum it holds the rounding error,
  // and for a scaled product the exponent, which `term` may add to.
  const isScaled = reduce === 'fraction' || reduce === 'exponent';
  const hasResidual = isExact || isScaled;

  // A reduced block is stored as its number of terms, then a result for each column, then any
  // hasResidual.
  const perBlock = 1 + perRow * (hasResidual ? 2 : 1);
  const blockBytes = 4 * words * perBlock;
  // Each pass's blocks are 2^fanBits times as large as the last's.
  let fanBits = 5;
  const room = Math.min(mostPartialBytes, job.gpu.largestBinding / 4);
  while ((entries >>> fanBits) * blockBytes > room) fanBits++;
  // With 'replace' only a row's last pick matters, so no blocks are needed.
  const onlyLast = reduce === 'replace' && !reduction.skips;
  // The number of blocks in each pass but the last.
  const levels: number[] = [];
  if (!onlyLast) for (let n = entries >>> fanBits; n > 1; n >>>= fanBits) levels.push(n);
  const partials = job.scratch(levels.reduce((a, b) => a + b, 0) * blockBytes);

  const fills = reduction.fill !== undefined;
  const word = reduction.fill ?? 0;
  if (fills && !dense) fill(job, out, word);
  const arrays = {
    ...reduction.arrays,
    groups: bits(reduction.groups),
    partials: bits(partials, 4 * words, true),
    out: bits(out.data, 4 * lanes, true),
  };
  const declarations = `alias V = ${overflow ? raw : vectorOf(scalar, lanes)}; ${lowerBound}
    ${isExact ? exactSums(lanes) : ''} ${overflow ? wideIntegers(scalar) : ''}`;
  const ifResidual = (code: string): string => (hasResidual ? code : '');
  const combined = overflow ? `wide_${reduce}(a, b)` : combine(reduce, scalar, lanes);
  let step = `a = select(${combined}, b, count == 0);`;
  if (isExact) step = 'addTo(&a, &residual, b);';
  if (isScaled)
    step =
      'let parts = frexp(select(a * b, b, count == 0)); a = parts.fract; residual += V(parts.exp);';
  const total = reduce === 'mean' ? 'average(a, residual, count)' : 'total(a, residual)';
  const result = isExact ? total : reduce === 'exponent' ? 'residual' : 'a';
  const store = overflow ? storeChecked('cell', 'y') : `set_out(cell, bitcast<${raw}>(y));`;
  // A thread first finds its range of sorted picks, `at` to `end`: a block, or all of one row's. It
  // then walks that range, taking the largest reduced block that starts at each point, or else one
  // pick.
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
    var residual = V();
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
        ${ifResidual('residual += bitcast<V>(partials(block + 1 + p.perRow + across));')}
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
      ${ifResidual(`set_partials(block + 1 + p.perRow + across, bitcast<${raw}>(residual));`)}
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
    job.launch({ threads: slots * perRow, arrays, atomics, params, declarations, body, unless });
    level += slots;
  });
}
