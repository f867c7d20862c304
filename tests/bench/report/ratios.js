// What the timings mean. Every ratio is another's time over strew's: above 1, strew is faster.
import { CORE_ROWS } from '../workloads/sets.js';

/** A wrong result has a time, but takes part in no ratio. */
export const timeOf = (result) => (result?.status === 'ok' ? result.ms : undefined);

export const ratio = (a, b) => (a === undefined || b === undefined ? undefined : a / b);

function withRatios(row, peers) {
  const time = (id) => timeOf(row.results[id]);
  const [best] = peers.filter(time).sort((a, b) => time(a) - time(b));
  const over = (id) => ratio(time(id), time('strew'));
  const ratios = {
    best: over(best),
    ...Object.fromEntries(Object.keys(row.results).map((id) => [id, over(id)])),
  };
  return { ...row, best, ratios, larger: row.larger && withRatios(row.larger, peers) };
}

const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** For each group of models, its rows' ratios to their peer. */
function summariseModels(rows) {
  const rated = rows.filter(({ group, ratios }) => group.startsWith('models') && ratios.best);
  return [...new Set(rated.map(({ group }) => group))].map((group) => {
    const ratios = rated.filter((row) => row.group === group).map(({ ratios }) => ratios.best);
    const least = Math.min(...ratios);
    return { group, rows: ratios.length, geometricMean: geometricMean(ratios), least };
  });
}

/** The pairs of contenders that the jobs' summary compares, as `[subject, against]`. */
const JOB_PAIRS = [
  ...['loop', 'best', 'base', 'baseline', 'fused', 'eager'].map((against) => ['strew', against]),
  ...['loop', 'baseline'].map((against) => ['interpreted', against]),
];

/** For each group of jobs apart, how many times faster each subject is than the other. */
function summariseJobs(rows) {
  const groups = new Set(rows.map(({ group }) => group).filter((name) => name.startsWith('jobs')));
  return [...groups].flatMap((group) =>
    JOB_PAIRS.flatMap(([subject, against]) => {
      const rated = rows
        .filter((row) => row.group === group)
        .map(({ name, results, best }) => {
          const other = results[against === 'best' ? best : against];
          return { name, ratio: ratio(timeOf(other), timeOf(results[subject])) };
        })
        .filter(({ ratio }) => ratio !== undefined)
        .sort((a, b) => a.ratio - b.ratio);
      if (rated.length === 0) return [];
      const mean = geometricMean(rated.map(({ ratio }) => ratio));
      return { group, subject, against, rows: rated.length, geometricMean: mean, least: rated[0] };
    }),
  );
}

function summarise(rows, against) {
  const rated = rows.filter(({ ratios }) => ratios[against] !== undefined);
  if (rated.length === 0) return undefined;
  const core = rated.filter(({ group }) => group === 'core').map(({ ratios }) => ratios[against]);
  return {
    coreRows: core.length,
    complete: core.length === CORE_ROWS,
    geometricMean: core.length > 0 ? geometricMean(core) : undefined,
    lost: rated
      .filter(({ ratios }) => ratios[against] < 1)
      .map(({ name, ratios }) => ({ name, ratio: ratios[against] })),
  };
}

export function analysed(run) {
  const ids = (wanted) => run.contenders.filter(({ role }) => role === wanted).map(({ id }) => id);
  const rows = run.rows.map((row) => withRatios(row, ids('peer')));
  const summary = Object.fromEntries(
    ['best', 'loop', 'base'].map((against) => [against, summarise(rows, against)]),
  );
  const passed = rows
    .flatMap((row) => (row.larger ? [row, row.larger] : [row]))
    .every(({ results }) =>
      ids('strew').every((id) => ['ok', 'unsupported'].includes(results[id].status)),
    );
  return {
    ...run,
    rows,
    summary,
    jobs: summariseJobs(rows),
    models: summariseModels(rows),
    passed,
  };
}
