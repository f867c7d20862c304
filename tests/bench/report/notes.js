// The sentences around the table.
import { distDir } from '../../../tools/paths.js';
import { megabytes, times } from './columns.js';

export function preamble({ host, cpu, adapter, options, contenders }) {
  const threads = options.threads === 1 ? 'one thread' : `${options.threads} threads`;
  const versions = contenders
    .filter(({ version }) => version)
    .map(({ label, version }) => `${label} ${version}`);
  const lines = [`${host} on ${cpu}, ${threads}. ${versions.join(', ')}`.trim()];
  if (options.dist !== distDir) lines.push(`strew is the build in ${options.dist}.`);
  if (options.baseline) lines.push(`The baseline is the build in ${options.baseline}.`);
  if (adapter) lines.push(`WebGPU adapter: ${adapter.name}.`);
  if (adapter?.software) {
    lines.push(
      'This is a software adapter: the run checks results, at smaller sizes, and shows nothing ' +
        'about GPU speed.',
    );
  }
  lines.push(
    'Milliseconds a call, as the lower quartile of the samples. "vs" is the other\'s time over strew\'s.',
  );
  if (contenders.some(({ role }) => role === 'copy')) {
    lines.push(
      `"of copy" is the share of ${adapter ? 'GPU buffer' : 'wasm memory'}-copy bandwidth. ` +
        'Single ops get new index tensors on each call, but for rows marked reused.',
    );
  }
  return lines;
}

/** Names a line of the jobs' summary, as in "narrow jobs: strew vs JS loop". */
export function comparisonName({ group, subject, against }, contenders) {
  const labelOf = (id) => contenders.find((one) => one.id === id)?.label ?? 'the best library';
  return `${group.replace('jobs, ', '')} jobs: ${labelOf(subject)} vs ${labelOf(against)}`;
}

export function summaryLines({ summary, jobs, contenders }) {
  const base = contenders.find(({ id }) => id === 'base')?.label;
  const names = { best: 'the best library', loop: 'the JS loop', base };
  const ofJobs = jobs.map((comparison) => {
    const { rows, geometricMean, least } = comparison;
    return (
      `${comparisonName(comparison, contenders)}: geometric mean of ${rows}, ${times(geometricMean)}; ` +
      `the least is ${times(least.ratio)} (${least.name}).`
    );
  });
  const ofRows = Object.entries(summary).flatMap(([against, figures]) => {
    if (!figures) return [];
    const { geometricMean, complete, coreRows, lost } = figures;
    const which = complete ? `the ${coreRows} core rows` : `only ${coreRows} of the core rows`;
    const losses = lost.map(({ name, ratio }) => `${name} (${times(ratio)})`).join('; ');
    return [
      geometricMean && `Geometric mean of ${which}: ${times(geometricMean)} ${names[against]}.`,
      `Rows lost to ${names[against]}: ${losses || 'none'}.`,
    ].filter(Boolean);
  });
  return [...ofJobs, ...ofRows];
}

export function modelLines({ models }) {
  return models.map(
    ({ group, rows, geometricMean, least }) =>
      `Geometric mean of ${rows} ${group}: ${times(geometricMean)} their peer; the least is ${times(least)}.`,
  );
}

function rowNotes({ id, label }, row, { scale }) {
  const { status, reason, rejected = [], heapBytes } = row.results[id];
  const notes = [...rejected];
  if (status === 'failed' || status === 'wrong') notes.unshift(`${status}: ${reason}`);
  if (heapBytes && !scale) notes.push(`the heap peaked at ${megabytes(heapBytes)} MB`);
  return notes.map((note) => `${label}, ${row.name}: ${note.split('\n')[0].slice(0, 240)}`);
}

export function footnotes({ contenders, rows, options }) {
  const everyRow = rows.flatMap((row) => (row.larger ? [row, row.larger] : [row]));
  const general = contenders.flatMap(({ id, label, role, note }) => {
    const results = rows.map((row) => row.results[id]);
    const gaps = results.filter(({ status }) => status === 'unsupported' && role === 'peer');
    const lacks = [...new Set(gaps.map(({ reason }) => reason))].join('; ');
    const text = [note, lacks && `Rows marked –: ${lacks}.`].filter(Boolean).join(' ');
    return text ? [`${label}: ${text}`] : [];
  });
  const particular = contenders.flatMap((contender) =>
    everyRow.flatMap((row) => rowNotes(contender, row, options)),
  );
  return [...general, ...particular];
}
