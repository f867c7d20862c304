// Reductions in which every output has the same number of terms. A team of threads reduces each
// run. Long runs are cut into parts, whose totals a further pass reduces in the same way.
import type { FlagCheck, Job, Stored } from '../job.js';
import { wgsl } from '../text.js';
import { bits, type Kernel, type KernelArray, type Scalar, scalarOf } from '../wgsl.js';
import { exactSumParams } from './exact-sum.js';
import { itemOfRun, launchTeams, type Runs, type Teams, teamsFor } from './team.js';
import { foldsLanes, hasExtra, joins, type Reducer, teamTotal, totalType } from './totals.js';
import { storeChecked, wideIntegers } from './wide-integers.js';

export interface Terms
  extends Pick<Kernel, 'arrays' | 'params' | 'axes' | 'declarations' | 'unless'> {
  /** WGSL statements that a thread runs before its loop. `o` is the number of its run. */
  readonly prepare?: string;
  /** A WGSL expression for item `k` of run `o`. It may use `V`, the type that it is converted to. */
  readonly term: string;
  /** If the terms are themselves totals, an expression for the `extra` of item `k`. */
  readonly extra?: string;
}

export interface Reduction extends Terms, Omit<Runs, 'runs'> {
  /**
   * For `'argmax'`, terms are u32 keys, and the first of the greatest wins. For `'wide'`, a term is
   * a wide integer, and there is one lane.
   */
  readonly reduce: Reducer | 'mean';
  /** Raised for a `'wide'` total that does not fit. Without it, totals wrap. */
  readonly overflow?: FlagCheck | undefined;
}

/** The `extra` of a first pass. */
function extraOfTerm(reducer: Reducer, teams: Teams): string {
  if (reducer !== 'argmax') return 'V()';
  return foldsLanes(teams) ? '4 * k + V(0, 1, 2, 3)' : 'V(k)';
}

/** Launches `teams`. One member of each then runs `store`, which has the team's total as `whole`. */
function launchTotals(
  job: Job,
  teams: Teams,
  reducer: Reducer,
  scalar: Scalar,
  terms: Terms & Pick<Kernel, 'atomics'>,
  store: string,
): void {
  const { declarations = '', prepare = '', term, extra = extraOfTerm(reducer, teams) } = terms;
  const folds = foldsLanes(teams);
  // The words of a wide integer take the place of lanes.
  const isWide = reducer === 'wide';
  const lanes = isWide ? 4 : teams.lanes;
  const type = totalType(isWide ? 'u32' : scalar, lanes, folds);
  launchTeams(job, teams, {
    ...terms,
    params: { ...terms.params, ...exactSumParams },
    declarations: wgsl`${type} ${isWide ? wideIntegers(scalar) : ''}
      ${joins(reducer, scalar, lanes, folds)} ${declarations}`,
    body: wgsl`
      ${prepare}
      ${teamTotal('whole', reducer, term, extra)}
      if (isReal && member == 0) { ${store} }`,
  });
}

/** The size of what a team stores for one field of its total. */
export function totalBytes(teams: Teams, reducer: Reducer): number {
  if (reducer === 'wide') return 16;
  return teams.contiguous ? 4 : 4 * teams.lanes;
}

/** The totals of the parts, and the runs that they form in turn. */
export interface PartTotals extends Required<Runs> {
  /** The value of each team's total, by its slot, and then each `extra`, if there are any. */
  readonly totals: KernelArray;
}

export function totalParts(
  job: Job,
  teams: Teams,
  reducer: Reducer,
  scalar: Scalar,
  terms: Terms,
): PartTotals {
  const { runs, parts, contiguous } = teams;
  const [bytes, withExtra] = [totalBytes(teams, reducer), hasExtra(reducer, scalar)];
  const data = job.scratch(bytes * runs * parts * (withExtra ? 2 : 1));
  const arrays = { ...terms.arrays, out: bits(data, bytes, true) };
  const store = wgsl`
    set_out(slot, wordsOf(whole.value));
    ${withExtra ? 'set_out(p.slots + slot, wordsOf(whole.extra));' : ''}`;
  launchTotals(job, teams, reducer, scalar, { ...terms, arrays }, store);
  const [lanes, adjacent] = contiguous ? ([1, 1] as const) : [teams.lanes, runs];
  return { runs, length: parts, contiguous, lanes, adjacent, totals: bits(data, bytes) };
}

/** The expressions that read the array `x` of {@link PartTotals} at `at`. */
export function storedTotal(
  at: string,
  withExtra: boolean,
): Required<Pick<Terms, 'term' | 'extra'>> {
  const extra = withExtra ? wgsl`fromWords(x(p.runs * p.length + ${at}))` : 'V()';
  return { term: wgsl`fromWords(x(${at}))`, extra };
}

/** WGSL that writes the result of the total `whole`. */
function storeResult({ reduce, overflow }: Reduction, scalar: Scalar): string {
  if (reduce === 'wide') {
    return overflow ? storeChecked('o', 'whole.value') : 'set_out(o, whole.value.x);';
  }
  let result = reduce === 'argmax' ? 'whole.extra' : 'whole.value';
  if (reduce === 'sum' && scalar === 'f32') result = 'total(whole.value, whole.extra)';
  if (reduce === 'mean') result = 'average(whole.value, whole.extra, p.termCount)';
  return wgsl`set_out(o, wordsOf(${result}));`;
}

export function reduce(job: Job, out: Stored, reduction: Reduction): void {
  if (out.size === 0) return;
  const { length, contiguous, lanes, unless, overflow } = reduction;
  const reducer = reduction.reduce === 'mean' ? 'sum' : reduction.reduce;
  const scalar = reducer === 'argmax' ? 'u32' : scalarOf(out.dtype);
  const lanesOut = contiguous ? 1 : lanes;
  let teams = teamsFor({ ...reduction, runs: out.size / lanesOut });
  let terms: Terms = reduction;
  while (teams.parts > 1) {
    const parts = totalParts(job, teams, reducer, scalar, terms);
    teams = teamsFor(parts);
    terms = {
      arrays: { x: parts.totals },
      unless,
      ...storedTotal(itemOfRun, hasExtra(reducer, scalar)),
    };
  }
  const last = {
    ...terms,
    arrays: { ...terms.arrays, out: bits(out.data, 4 * lanesOut, true) },
    params: { ...terms.params, termCount: (length * lanes) / lanesOut },
    atomics: overflow?.flag,
  };
  launchTotals(job, teams, reducer, scalar, last, storeResult(reduction, scalar));
}
