// Softmax and its kin, which rescale each run along an axis in three passes: find its peak, sum a
// term for each element, and compute each result. One team makes all three in one dispatch, while
// the run is in cache, unless the runs are so long and few that they have to be cut into parts.
import type { Job, Stored } from '../job.js';
import type { Plan } from '../plan.js';
import { wgsl } from '../text.js';
import { bits, floatBits, type Lanes, numbers, vectorOf } from '../wgsl.js';
import { exactSumParams } from './exact-sum.js';
import { fill } from './move.js';
import { reduce } from './reduce.js';
import { itemOfRun, launchTeams, runsAlong, teamsFor } from './team.js';
import { foldsLanes, joins, teamTotal, totalType } from './totals.js';

/** WGSL expressions of the type `V`. They may use `item`, and `least`, which is an option. */
export interface Rescaling {
  /** The greatest of these in a run is its `peak`. */
  readonly size: string;
  /** These add up to the run's `sum`. They may use `peak`. */
  readonly term: string;
  /** It may use `peak` and `sum`. */
  readonly result: (lanes: Lanes) => string;
  /** Set if a run has only one result, which cannot use `item`. That of an empty run is 0. */
  readonly isPerRun?: boolean;
}

export function rescale(
  job: Job,
  out: Stored,
  x: Stored,
  split: Plan['split'],
  { size, term, result, isPerRun }: Rescaling,
  least: number,
): void {
  if (x.size === 0) {
    fill(job, out, 0);
    return;
  }
  const runs = runsAlong(split);
  const teams = teamsFor(runs);
  const { lanes } = runs;
  const arrays = { x: numbers(x, lanes, 'f32') };
  const lanesOfRun = runs.contiguous ? 1 : lanes;
  const target = bits(out.data, 4 * (isPerRun ? lanesOfRun : lanes), true);
  const params = { ...exactSumParams, least: floatBits(least) };
  const declarations = wgsl`
    fn sizeAt(at: u32) -> V { let item = x(at); let least = V(bitcast<f32>(p.least)); return ${size}; }
    fn termAt(at: u32, peak: V) -> V { let item = x(at); return ${term}; }`;
  const store = wgsl`
    let item = x(at);
    let least = V(bitcast<f32>(p.least));
    set_out(at, bitcast<${vectorOf('u32', lanes)}>(${result(lanes)}));`;
  const sizeOfItem = wgsl`sizeAt(${itemOfRun})`;
  const termOfItem = wgsl`termAt(${itemOfRun}, peak)`;

  if (teams.parts === 1) {
    const folds = foldsLanes(teams);
    const storeAll = isPerRun
      ? wgsl`if (member == 0) { set_out(o, wordsOf(${result(lanes)})); }`
      : wgsl`for (var k = first; k < end; k += p.team) { let at = ${itemOfRun}; ${store} }`;
    launchTeams(job, teams, {
      arrays: { ...arrays, out: target },
      params,
      passes: 2,
      declarations: wgsl`${totalType('f32', lanes, folds)} ${declarations}
        ${joins('max', 'f32', lanes, folds)} ${joins('sum', 'f32', lanes, folds)}`,
      body: wgsl`
        ${teamTotal('greatest', 'max', sizeOfItem)}
        let peak = greatest.value;
        ${teamTotal('whole', 'sum', termOfItem)}
        let sum = total(whole.value, whole.extra);
        if (isReal) { ${storeAll} }`,
    });
    return;
  }

  const [outer, , inner] = split;
  const perRun = (): Stored => job.allocate('float32', outer * inner);
  const [peakOfRuns, sumOfRuns] = [perRun(), perRun()];
  const [peaks, sums] = [peakOfRuns, sumOfRuns].map((each) => numbers(each, lanesOfRun));
  const common = { ...runs, params, declarations };
  reduce(job, peakOfRuns, { ...common, reduce: 'max', arrays, term: sizeOfItem });
  reduce(job, sumOfRuns, {
    ...common,
    reduce: 'sum',
    arrays: { ...arrays, peaks },
    prepare: 'let peak = V(peaks(o));',
    term: termOfItem,
  });
  if (isPerRun) {
    job.compute(out, {
      arrays: { peaks: numbers(peakOfRuns, 1), sums: numbers(sumOfRuns, 1) },
      body: wgsl`let peak = peaks(i); let sum = sums(i); set_out(i, bitcast<u32>(${result(1)}));`,
    });
    return;
  }
  job.launch({
    threads: out.size / lanes,
    arrays: { ...arrays, peaks, sums, out: target },
    params: { ...params, length: runs.length, adjacent: runs.adjacent },
    declarations: wgsl`alias V = ${vectorOf('f32', lanes)};`,
    body: wgsl`
      let at = i;
      let o = at / p.adjacent / p.length * p.adjacent + at % p.adjacent;
      let peak = V(peaks(o));
      let sum = V(sums(o));
      ${store}`,
  });
}
