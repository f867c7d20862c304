// Running totals (prefix sums) along an axis. A team of threads goes along each run, and at each
// turn its members exchange totals to learn the sum of those before them. A long run is cut into
// parts: a first pass totals each part, and those totals are scanned in the same way.
import type { Job } from '../job.js';
import type { Plan } from '../plan.js';
import type { Storage } from '../storage.js';
import { printedOnce, wgsl } from '../text.js';
import { bits, type KernelArray, numbers, type Scalar, type Value } from '../wgsl.js';
import { exactSumParams } from './exact-sum.js';
import { storedTotal, type Terms, totalBytes, totalParts } from './reduce.js';
import { eachDistance, itemOfRun, launchTeams, type Runs, runsAlong, teamsFor } from './team.js';
import { foldsLanes, hasExtra, joins, totalType } from './totals.js';

/** Members exchange at every turn, so a team should fit in a subgroup, where that is cheap. */
const largestTeam = 32;

/** These move a total's lanes up by one or two, and fill the first with zeros. */
const shifts = `
fn upByOne(t: Total) -> Total { return Total(V(0, t.value.xyz), V(0, t.extra.xyz)); }
fn upByTwo(t: Total) -> Total { return Total(V(0, 0, t.value.xy), V(0, 0, t.extra.xy)); }`;

/**
 * `own` becomes the running totals within the member's item, `whole` the total of the team's items,
 * and `before` that of all the run's items before the member's.
 */
const body = printedOnce(
  (
    start: string,
    term: string,
    extra: string,
    folds: boolean,
    isExclusive: boolean,
    store: string,
  ) => {
    const scanLanes = `
      own = join_sum(upByOne(own), own);
      own = join_sum(upByTwo(own), own);
      var whole = Total(own.value.wwww, own.extra.wwww);`;
    const exclusive = folds ? 'join_sum(before, upByOne(own))' : 'before';
    return `
      var carried = ${start};
      for (var turn = 0u; turn < p.turns; turn++) {
        let k = first + turn * p.team;
        var own = Total();
        if (k < end) { own = Total(V(${term}), ${extra}); }
        ${folds ? scanLanes : 'var whole = own;'}
        var before = carried;
        ${eachDistance} {
          let other = partner_sum(localId, distance, whole);
          if ((localId & distance) != 0) { before = join_sum(before, other); }
          whole = join_sum(whole, other);
        }
        carried = join_sum(carried, whole);
        let y = ${isExclusive ? exclusive : 'join_sum(before, own)'};
        let at = ${itemOfRun};
        if (isReal && k < end) { ${store} }
      }`;
  },
);

function scanRuns(
  job: Job,
  out: KernelArray,
  runs: Runs,
  terms: Terms,
  scalar: Scalar,
  isExclusive: boolean,
  store: string,
): void {
  const teams = teamsFor(runs, largestTeam);
  const [folds, withExtra] = [foldsLanes(teams), hasExtra('sum', scalar)];
  let [start, starts]: [string, KernelArray?] = ['Total()'];
  if (teams.parts > 1) {
    const parts = totalParts(job, teams, 'sum', scalar, terms);
    const bytes = totalBytes(teams, 'sum');
    starts = bits(job.scratch(2 * bytes * teams.runs * teams.parts), bytes);
    start = 'Total(fromWords(starts(slot)), fromWords(starts(p.slots + slot)))';
    const totals = { arrays: { x: parts.totals }, ...storedTotal(itemOfRun, withExtra) };
    const storeBoth = `
      set_out(at, wordsOf(y.value));
      set_out(p.runs * p.length + at, wordsOf(y.extra));`;
    scanRuns(job, { ...starts, writes: true }, parts, totals, scalar, true, storeBoth);
  }
  const { lanes } = teams;
  launchTeams(job, teams, {
    arrays: { ...terms.arrays, starts, out },
    params: exactSumParams,
    declarations: wgsl`
      ${totalType(scalar, lanes, folds)} ${joins('sum', scalar, lanes, folds)} ${folds ? shifts : ''}`,
    body: body(start, terms.term, terms.extra ?? 'V()', folds, isExclusive, store),
  });
}

export function scan(
  job: Job,
  out: Storage,
  x: Value,
  split: Plan['split'],
  scalar: Scalar,
  isExclusive: boolean,
): void {
  if (x.size === 0) return;
  const runs = runsAlong(split);
  const terms = { arrays: { x: numbers(x, runs.lanes, scalar) }, term: wgsl`x(${itemOfRun})` };
  const result = scalar === 'f32' ? 'total(y.value, y.extra)' : 'y.value';
  const store = wgsl`set_out(at, bitcast<${runs.lanes > 1 ? 'vec4u' : 'u32'}>(${result}));`;
  scanRuns(job, bits(out, 4 * runs.lanes, true), runs, terms, scalar, isExclusive, store);
}
