// Groups and cross-filters 200,000 flights from an Arrow file. No JavaScript loops over the rows.
//   npm run example -- flights

import { tableFromIPC } from '@uwdata/flechette';
import {
  bincount,
  compile,
  full,
  histogram,
  scope,
  segmentQuantile,
  segmentReduce,
  segmentVariance,
  stack,
  type Tensor,
} from 'strew';
import { fromArrow } from 'strew/io';
import { readDataset } from './support/datasets.js';
import { runIfMain } from './support/main.js';
import { bar, bold, dim, heatMap, LINES_PER_ROW, timed } from './support/terminal.js';

/** The hour of departure, the distance in miles, and the delay in minutes. */
const FIELDS = ['time', 'distance', 'delay'] as const;
type Field = (typeof FIELDS)[number];

/** `complete` is false for a flight that has a null in any field. */
export type Flights = Record<Field | 'complete', Tensor>;

/** The values that are selected in each field: from the first number up to the second. */
export type Brushes = Partial<Record<Field, [number, number]>>;

const EDGES = {
  time: [0, 6, 9, 12, 15, 18, 21, 24],
  distance: [0, 250, 500, 750, 1000, 1500, 2500, Infinity],
  delay: [-Infinity, -15, 0, 15, 30, 60, 120, Infinity],
};

export function readFlights(bytes: Uint8Array): Flights {
  const table = tableFromIPC(bytes);
  return scope(() => {
    let complete: Tensor = full([table.numRows], true);
    const [time, distance, delay] = FIELDS.map((field) => {
      const { values, valid } = fromArrow(table.getChild(field));
      if (valid) complete = complete.mul(valid);
      return values;
    });
    return { time, distance, delay, complete };
  });
}

/** The delays of the flights that leave in each hour of the day. */
export function delaysByHour({ time, delay, complete: mask }: Flights) {
  const hour = time.cast('int32');
  return {
    counts: bincount(hour, 24, { mask }),
    means: segmentReduce(delay, hour, 24, { mask, reduce: 'mean' }),
    deviations: segmentVariance(delay, hour, 24, { mask }).sqrt(),
    quantiles: segmentQuantile(delay, hour, 24, [0.1, 0.5, 0.9], { mask }),
  };
}

/** Which flights pass every brush, but for that of the field `ignored`. */
function selection(flights: Flights, brushes: Brushes, ignored?: Field): Tensor {
  return FIELDS.reduce((mask, field) => {
    if (field === ignored || !brushes[field]) return mask;
    const [from, to] = brushes[field];
    return mask.mul(flights[field].greaterEqual(from)).mul(flights[field].less(to));
  }, flights.complete);
}

/** Each field's histogram under the brushes of the others, and a map of the flights under all. */
export function crossFilter(flights: Flights, brushes: Brushes) {
  const [time, distance, delay] = FIELDS.map((field) =>
    histogram(flights[field], { edges: EDGES[field], mask: selection(flights, brushes, field) }),
  );
  // The first axis runs down the screen, so the delays are negated to put the longest on top.
  const map = histogram(stack([flights.delay.neg(), flights.time], { axis: 1 }), {
    bins: [14 / LINES_PER_ROW, 72],
    range: [
      [-150, 60],
      [0, 24],
    ],
    mask: selection(flights, brushes),
  });
  return { time, distance, delay, map };
}

const row = (...cells: (string | number)[]) =>
  cells.map((cell) => (typeof cell === 'number' ? cell.toFixed(0) : cell).padStart(10)).join('');

function printGroups(flights: Flights): void {
  const summarise = compile(delaysByHour);
  const { result, time } = timed(() => summarise(flights));
  console.log(`${bold('Minutes of delay, by hour of departure')}  ${dim(time)}\n`);
  console.log(dim(row('hour', 'flights', 'mean', 'deviation', '10%', 'median', '90%')));
  const [means, deviations] = [result.means, result.deviations].map((x) => x.toArray() as number[]);
  const quantiles = result.quantiles.toArray() as number[][];
  for (const [hour, count] of result.counts.data().entries())
    console.log(row(hour, count, means[hour], deviations[hour], ...quantiles[hour]));
}

function printSelection(flights: Flights, brushes: Brushes): void {
  const redraw = compile(() => crossFilter(flights, brushes));
  const { result, time } = timed(redraw);
  const filters = Object.entries(brushes).map(
    ([field, [from, to]]) => `${from} ≤ ${field} < ${to}`,
  );
  console.log(`\n${bold(`Cross-filtered by ${filters.join(' and ')}`)}  ${dim(time)}`);
  for (const field of FIELDS) {
    console.log(dim(`\n${row(field, 'up to', 'flights')}`));
    const [edges, greatest] = [EDGES[field], result[field].max().item()];
    for (const [bin, count] of result[field].data().entries())
      console.log(`${row(edges[bin], edges[bin + 1], count)}  ${bar(count / greatest, 40)}`);
  }
  console.log(dim('\nThe selected flights: delays from 150 down to -60, across the day'));
  console.log(heatMap(result.map.sqrt()));
}

await runIfMain(import.meta.url, () => {
  const flights = readFlights(readDataset('flights-200k.arrow'));
  printGroups(flights);
  printSelection(flights, { time: [9, 21], distance: [1000, Infinity] });
  console.log(dim('\nData: the US Bureau of Transportation Statistics, by way of vega-datasets'));
});
