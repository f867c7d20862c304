// The kernel behind every scatter. The picks have been sorted by row (see group.ts). Each pick
// gives a term, and this reduces each row's terms in a fixed order, so results repeat exactly.
//
// A thread takes one to four columns of one row, accumulates them in registers, and stores them
// once. In a wide row, neighbouring threads thus read neighbouring columns. A narrow row with
// several picks goes to a team of threads instead, which read neighbouring picks, and then combine
// their results in workgroup memory.
//
// A row with very many picks would keep its threads busy long after the others have finished. So
// earlier passes reduce each aligned block of sorted picks that lies wholly within one row, then
// blocks of those blocks, and the last pass covers each row with the largest blocks that fit. Every
// pass runs the same shader:
//
//   p.shift  A block of this pass has 2^shift picks. It is 0 in the last pass, which writes rows.
//   p.reach  Blocks of up to 2^reach picks have been reduced by earlier passes.
//   p.level  Where this pass's blocks start in `partials`.
import type { Span } from '../checks.js';
import { mostWork } from '../commands.js';
import type { FlagCheck, Job, Stored } from '../job.js';
import type { Addressing } from '../plan.js';
import type { Storage } from '../storage.js';
import { printedOnce, wgsl } from '../text.js';
import {
  bits,
  combine,
  type Kernel,
  type Lanes,
  lanesFor,
  type Scalar,
  scalarOf,
  vectorOf,
  workgroupSize,
} from '../wgsl.js';
import { exactSumParams, exactSums } from './exact-sum.js';
import { groupingOf, lowerBound } from './group.js';
import { fill } from './move.js';
import { storeChecked, wideIntegers } from './wide-integers.js';

export interface GroupedReduction {
  readonly addressing: Addressing;
  readonly groups: Storage;
  /** The most picks that any one row has, if that is known. */
  readonly longestRow?: number | undefined;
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

/** A thread walks up to 2^this picks or blocks, before another pass is worth its dispatch. */
const walkBits = 8;
const mostFanBits = 7;
/** Rows that take up to this many threads are narrow. */
const widestForTeams = 4;
const largestTeam = 8;

/**
 * The number of blocks in each pass but the last. A pass's blocks are 2^fanBits times as large as
 * those of the pass before.
 */
function blocksOf(
  entries: number,
  longestRow: number,
  mostBlocks: number,
): { levels: number[]; fanBits: number } {
  const rowBits = Math.log2(Math.max(longestRow, 2));
  const passes = 1 + Math.max(0, Math.ceil((rowBits - walkBits) / mostFanBits));
  let fanBits = Math.min(Math.ceil(rowBits / passes), mostFanBits);
  while (entries >>> fanBits > mostBlocks) fanBits++;
  const levels: number[] = [];
  for (let size = 1; longestRow / size > 2 ** walkBits; ) {
    size *= 2 ** fanBits;
    if (size <= longestRow) levels.push(Math.floor(entries / size));
  }
  return { levels, fanBits };
}

// A product that is `isScaled` is kept as a fraction and an exponent. Such a product, and a float
// sum, have a second accumulator, `residual`: the exponent, which `term` may add to, or the rounding
// error.
const isScaled = (reduce: string): boolean => reduce === 'fraction' || reduce === 'exponent';
const isCompensated = (reduce: string, scalar: Scalar): boolean =>
  scalar === 'f32' && (reduce === 'sum' || reduce === 'mean');
const hasResidual = (reduce: string, scalar: Scalar): boolean =>
  isScaled(reduce) || isCompensated(reduce, scalar);

// Sets `key`, and the range of sorted picks `at` to `end`: a block, or all of one row's.
const findRange = `
  let member = i % p.team;
  let slot = min(i, p.threads - 1) / p.team / p.perRow;
  let across = i / p.team % p.perRow;
  var at = slot << p.shift;
  var end = at + (1u << p.shift);
  var key = slot;
  if (p.shift > 0) {
    key = select(SKIPPED, groups(2 * at), groups(2 * at) == groups(2 * end - 2));
  } else if (p.hasStarts == 1) {
    at = groups(2 * p.entries + key);
    end = groups(2 * p.entries + key + 1);
  } else if (p.dense == 1) {
    at = lowerBound(key, 0);
    end = lowerBound(key + 1, at);
  } else if (at > 0 && groups(2 * at) == groups(2 * max(at, 1) - 2)) {
    key = SKIPPED;
  } else {
    key = groups(2 * at);
    if (key == groups(2 * min(end, p.entries - 1))) { end = lowerBound(key + 1, end); }
  }
  let isIdle = i >= p.threads || key == SKIPPED || (at == end && p.fills == 0);
  if (isIdle) { end = at; }`;

// Sets `shift` for the largest reduced blocks that start at `at`, or to 0 for single picks, and
// `stop` to where larger or smaller ones take over.
const findRun = `
  var shift = 0u;
  var level = 0u;
  var stop = end;
  while (shift < p.reach) {
    let span = 1u << (shift + p.fanBits);
    if ((at & (span - 1)) != 0 || span > end - at) {
      stop = min(end, (at | (span - 1)) + 1);
      break;
    }
    if (shift > 0) { level += p.entries >> shift; }
    shift += p.fanBits;
  }
  stop = (stop >> shift) << shift;`;

const teamMemory = `
  struct Share { a: V, residual: V, count: u32 }
  var<workgroup> shares: array<Share, ${workgroupSize}>;`;

/** The body of the shader. With `isWide`, totals are wide integers, which are checked. */
const printBody = printedOnce(
  (
    reduce: string,
    scalar: Scalar,
    lanes: Lanes,
    isWide: boolean,
    hasTeams: boolean,
    onlyLast: boolean,
    term: string,
    store?: string,
  ) => {
    const raw = vectorOf('u32', isWide ? 4 : lanes);
    const ifResidual = (code: string): string => (hasResidual(reduce, scalar) ? code : '');
    const combined = isWide ? `wide_${reduce}(a, b)` : combine(reduce, scalar, lanes);
    let step = `a = select(${combined}, b, count == 0);`;
    let result = reduce === 'exponent' ? 'residual' : 'a';
    if (isCompensated(reduce, scalar)) {
      step = 'addTo(&a, &residual, b);';
      result = reduce === 'mean' ? 'average(a, residual, count)' : 'total(a, residual)';
    } else if (isScaled(reduce)) {
      step = `let parts = frexp(select(a * b, b, count == 0));
        a = parts.fract;
        residual += V(parts.exp);`;
    }
    const include = `if (terms > 0) { ${step} } count += terms;`;
    const write = isWide ? storeChecked('cell', 'y') : `set_out(cell, bitcast<${raw}>(y));`;
    const joinTeam = `
      if (p.team > 1) {
        shares[localId] = Share(a, residual, count);
        workgroupBarrier();
      }
      if (isIdle || member > 0) { return; }
      for (var other = 1u; other < p.team; other++) {
        let b = shares[localId + other].a;
        let terms = shares[localId + other].count;
        ${ifResidual('residual += shares[localId + other].residual;')}
        ${include}
      }`;
    return `${findRange}
    ${hasTeams ? '' : 'if (isIdle) { return; }'}
    ${onlyLast ? 'at = max(at + 1, end) - 1;' : ''}

    let batch = key / p.rows;
    let plane = batch * p.planes + across / p.columns;
    let column = across % p.columns;
    let cell = (plane * p.rows + key % p.rows) * p.columns + column;
    var a = V();
    var residual = V();
    var count = 0u;
    if (p.includeSelf == 1 && p.shift == 0 && member == 0 && !isIdle) {
      a = bitcast<V>(${raw}(out(cell)));
      count = 1;
    }
    while (at < end) {
      ${findRun}
      for (var here = at + (member << shift); here < stop; here += p.team << shift) {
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
          ${term}
        }
        ${include}
      }
      at = stop;
    }
    ${hasTeams ? joinTeam : ''}

    if (p.shift > 0) {
      let block = (p.level + slot) * p.perBlock;
      if (across == 0) { set_partials(block, ${raw}(count)); }
      set_partials(block + 1 + across, bitcast<${raw}>(a));
      ${ifResidual(`set_partials(block + 1 + p.perRow + across, bitcast<${raw}>(residual));`)}
    } else if (count > 0) {
      let y = ${result};
      ${store ?? write}
    } else if (p.fills == 1) {
      set_out(cell, ${vectorOf('u32', lanes)}(p.word));
    }`;
  },
);

/** The threads that share a walk of `steps`, so that each has at least two. */
function teamFor(steps: number): number {
  return Math.min(2 ** Math.floor(Math.log2(Math.max(steps / 2, 1))), largestTeam);
}

export function reduceGroups(job: Job, out: Stored, reduction: GroupedReduction): void {
  const { addressing, reduce, unless, overflow, term, store, includeSelf = false } = reduction;
  if (out.size === 0) return;
  const { planes, rows, picks, width } = addressing;
  const { entries, keys, dense, hasStarts } = groupingOf(addressing);
  const lanes = overflow ? 1 : (reduction.lanes ?? lanesFor(width));
  // A running total has a word for each lane, or four words if it is a wide integer.
  const words = overflow ? 4 : lanes;
  const scalar = scalarOf(out.dtype);
  const columns = width / lanes;
  const perRow = planes * columns;
  // With 'replace' only a row's last pick matters, so no blocks are needed.
  const onlyLast = reduce === 'replace' && !reduction.skips;
  // A team takes the picks out of order.
  const hasTeams = columns <= widestForTeams && reduce !== 'replace';

  // A reduced block is stored as its number of terms, then a result for each column, then any
  // residuals.
  const perBlock = 1 + perRow * (hasResidual(reduce, scalar) ? 2 : 1);
  const blockBytes = 4 * words * perBlock;
  const room = Math.min(mostPartialBytes, job.gpu.largestBinding / 4);
  const longestRow = onlyLast ? 1 : (reduction.longestRow ?? picks);
  const { levels, fanBits } = blocksOf(entries, longestRow, room / blockBytes);
  const partials = job.scratch(levels.reduce((a, b) => a + b, 0) * blockBytes);

  const fills = reduction.fill !== undefined;
  const word = reduction.fill ?? 0;
  if (fills && !dense) fill(job, out, word);
  const kernel = {
    arrays: {
      ...reduction.arrays,
      groups: bits(reduction.groups),
      partials: bits(partials, 4 * words, true),
      out: bits(out.data, 4 * lanes, true),
    },
    atomics: overflow?.flag,
    unless,
    cooperative: hasTeams,
    declarations: wgsl`alias V = ${overflow ? 'vec4u' : vectorOf(scalar, lanes)}; ${lowerBound}
      ${isCompensated(reduce, scalar) ? exactSums(lanes) : ''}
      ${overflow ? wideIntegers(scalar) : ''} ${hasTeams ? teamMemory : ''}`,
    body: printBody(reduce, scalar, lanes, Boolean(overflow), hasTeams, onlyLast, term, store),
  };
  const layout = { entries, dense, hasStarts, planes, rows, picks, columns, perRow, perBlock };
  const settings = { ...reduction.params, ...exactSumParams, fanBits, fills, word, includeSelf };
  const loadsPerStep = 1 + Object.values(reduction.arrays).filter(Boolean).length;
  // The picks may all lie in the rows of one dispatch. Where that would be too much work, every row
  // is taken to be as long as one can be before blocks stand in for its picks.
  const mayCrowd = dense && entries * perRow * loadsPerStep > mostWork;
  let level = 0;
  [...levels, dense ? keys : entries].forEach((slots, pass) => {
    const isLast = pass === levels.length;
    const reach = pass * fanBits;
    const shift = isLast ? 0 : reach + fanBits;
    const steps = isLast ? Math.min(entries / slots, longestRow) : 2 ** fanBits;
    const team = hasTeams ? teamFor(steps) : 1;
    const longestWalk = Math.min(longestRow, 2 ** Math.max(walkBits, fanBits + 1));
    const walk = isLast && mayCrowd ? longestWalk : Math.min(steps, longestWalk);
    job.launch({
      ...kernel,
      threads: slots * perRow * team,
      work: 2 + loadsPerStep * Math.ceil(walk / team),
      params: { ...settings, ...layout, shift, reach, level, team },
    });
    level += slots;
  });
}
