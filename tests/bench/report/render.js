// Lays a report out for a terminal or as Markdown.
import { columnsOf } from './columns.js';
import { footnotes, modelLines, preamble, summaryLines } from './notes.js';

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

function textTable(report) {
  const grid = gridOf(report, (group) => `── ${group}`);
  const widths = grid[0].map((_, i) => Math.max(...grid.map((cells) => cells[i].length)));
  const pad = (cell, i) => (i === 0 ? cell.padEnd(widths[i]) : cell.padStart(widths[i]));
  return grid.map((cells) => cells.map(pad).join('  ').trimEnd());
}

function markdownTable(report) {
  const [headings, ...rows] = gridOf(report, (group) => `**${group}**`);
  const rule = headings.map((_, i) => (i === 0 ? '---' : '---:'));
  return [headings, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`);
}

export function render(report) {
  const table = report.options.markdown ? markdownTable(report) : textTable(report);
  const bullets = (lines) => lines.map((line) => `- ${line}`);
  const blocks = [
    preamble(report),
    table,
    bullets([...summaryLines(report), ...modelLines(report)]),
    bullets(footnotes(report)),
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
