// Lays a report out for a terminal or as Markdown.
import { columnsOf, times } from './columns.js';
import { comparisonName, footnotes, modelLines, preamble, summaryLines } from './notes.js';

/** The heading, then each group's name and rows. */
function gridOf(report, title) {
  const columns = columnsOf(report);
  const grid = [columns.map(([heading]) => heading)];
  for (const group of new Set(report.rows.map((row) => row.group))) {
    grid.push(columns.map((_, i) => (i === 0 ? title(group) : '')));
    for (const row of report.rows.filter((candidate) => candidate.group === group)) {
      grid.push(columns.map(([, cell]) => cell(row)));
    }
  }
  return grid;
}

function textTable(grid) {
  const widths = grid[0].map((_, i) => Math.max(...grid.map((cells) => cells[i].length)));
  const pad = (cell, i) => (i === 0 ? cell.padEnd(widths[i]) : cell.padStart(widths[i]));
  return grid.map((cells) => cells.map(pad).join('  ').trimEnd());
}

function markdownTable([headings, ...rows]) {
  const rule = headings.map((_, i) => (i === 0 ? '---' : '---:'));
  return [headings, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`);
}

function tableOf(report) {
  return report.options.markdown
    ? markdownTable(gridOf(report, (group) => `**${group}**`))
    : textTable(gridOf(report, (group) => `── ${group}`));
}

const bullets = (lines) => lines.map((line) => `- ${line}`);

/** The report of harness/counts.js. */
export function renderCounts(report) {
  const failures = report.rows
    .filter(({ results }) => results.strew.status === 'failed')
    .map(({ name, results }) => `${name}: ${results.strew.reason}`);
  const heading = 'What one call of strew asks of WebGPU at full size, with dispatches withheld.';
  return [heading, '', ...tableOf(report), ...bullets(failures)].join('\n');
}

export function render(report) {
  const blocks = [
    preamble(report),
    tableOf(report),
    bullets([...summaryLines(report), ...modelLines(report)]),
    bullets(footnotes(report)),
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

/** The jobs' summaries of several hosts, side by side. */
export function renderOverview(reports) {
  const rows = new Map();
  for (const [column, { jobs, contenders }] of reports.entries()) {
    for (const comparison of jobs) {
      const name = comparisonName(comparison, contenders);
      if (!rows.has(name)) rows.set(name, Array(reports.length).fill('–'));
      rows.get(name)[column] =
        `${times(comparison.geometricMean)} (${times(comparison.least.ratio)})`;
    }
  }
  if (rows.size === 0) return '';
  const grid = [
    ['Geometric mean (least)', ...reports.map(({ host }) => host)],
    ...[...rows].map(([name, cells]) => [name, ...cells]),
  ];
  return (reports[0].options.markdown ? markdownTable(grid) : textTable(grid)).join('\n');
}
