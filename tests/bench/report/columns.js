// The table's columns, each `[heading, cell(row)]`.
import { SCALE } from '../harness/suite.js';
import { ratio, timeOf } from './ratios.js';

const shown = (format) => (value) => (value === undefined ? '–' : format(value));
const figure = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

export const times = shown((value) => `${value.toFixed(value >= 10 ? 1 : 2)}×`);
export const megabytes = shown((bytes) => (bytes / 1e6).toFixed(0));
const percent = shown((value) => `${(100 * value).toFixed(0)}%`);

function timeCell({ status, ms }) {
  if (status === 'unsupported') return '–';
  if (status === 'failed') return 'failed';
  const time = ms < 0.1 ? `${figure(ms * 1000)} µs` : figure(ms);
  return status === 'wrong' ? `${time} wrong` : time;
}

const COMPARED = ['base', 'eager', 'baseline', 'fused', 'loop'];

function speedColumns({ contenders, rows }) {
  const has = (role) => contenders.some((contender) => contender.role === role);
  const timed = contenders.filter(({ role }) => role !== 'copy');
  const columns = timed.map(({ id, label }) => [label, (row) => timeCell(row.results[id])]);
  if (!timed.some(({ id }) => id === 'strew')) return columns;
  if (has('peer')) columns.push(['vs best', ({ ratios }) => times(ratios.best)]);
  for (const { id, label } of timed.filter(({ id }) => COMPARED.includes(id))) {
    columns.push([`vs ${label.replace(/^\w+[ -]/, '')}`, ({ ratios }) => times(ratios[id])]);
  }
  if (has('copy')) columns.push(['of copy', ({ ratios }) => percent(ratios.copy)]);
  if (rows.some(({ group }) => group.startsWith('jobs'))) {
    const firstCall = (id) => (row) => shown(figure)(row.results[id].firstMs);
    columns.push(['first call', firstCall('strew')]);
    if (timed.some(({ id }) => id === 'interpreted')) {
      columns.push(['first, interpreted', firstCall('interpreted')]);
    }
  }
  return columns;
}

/** The growth of the loop and of the copy shows how much of strew's the caches explain. */
function scaleColumns({ contenders }) {
  const growth = (id, measure) => (row) =>
    times(ratio(measure(row.larger.results[id]), measure(row.results[id])));
  const heap = (result) => result.heapBytes;
  const growths = contenders.map(({ id, label }) => [`${label} grows`, growth(id, timeOf)]);
  if (!contenders.some(({ id }) => id === 'strew')) return growths;
  return [
    ['strew', (row) => timeCell(row.results.strew)],
    [`at ${SCALE}×`, (row) => timeCell(row.larger.results.strew)],
    ...growths,
    ['heap MB', (row) => megabytes(heap(row.results.strew))],
    [`at ${SCALE}×`, (row) => megabytes(heap(row.larger.results.strew))],
    ['heap grows', growth('strew', heap)],
  ];
}

/** What one call of strew's asks of the GPU. */
function trafficColumns() {
  const kilobytes = shown((bytes) => (bytes / 1e3).toFixed(1));
  return [
    ['dispatches', 'dispatches', shown(String)],
    ['submits', 'submits', shown(String)],
    ['KB up', 'bytesUp', kilobytes],
    ['KB down', 'bytesDown', kilobytes],
    ['readbacks', 'readbacks', shown(String)],
  ].map(([heading, name, format]) => [
    heading,
    (row) => format(row.results.strew?.traffic?.[name]),
  ]);
}

export function columnsOf(report) {
  const { counts, scale } = report.options;
  const figures = counts ? [] : scale ? scaleColumns(report) : speedColumns(report);
  return [
    ['Workload', ({ name }) => name],
    ...figures,
    ...(report.options.webgpu ? trafficColumns() : []),
  ];
}
