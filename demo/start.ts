// What `npm start` runs: scatterNd and gather on real data from the vega-datasets package.

import { csvParse } from 'd3-dsv';
import * as strew from 'strew';
import { gather, scatterNd, tensor } from 'strew';
import { readDataset } from './examples/support/datasets.js';
import {
  bar,
  bold,
  dim,
  heatMap,
  LINES_PER_ROW,
  TIMED_RUNS,
  timed,
} from './examples/support/terminal.js';

const readTable = (name: string) => csvParse(readDataset(`${name}.csv`).toString());

const count = (value: number | bigint) => value.toLocaleString('en-US');

function heading(title: string, op: string, time: string): void {
  console.log(`\n${bold(title)}  ${dim(`${op}, ${time}`)}\n`);
}

function drawZipCodes(): void {
  const [north, south, west, east] = [49.5, 24.4, -125, -66.8];
  const columns = Math.min(Math.max(process.stdout.columns || 80, 40), 100) - 4;
  // A character is twice as tall as wide, and here a degree east is 0.8 of a degree north.
  const rows = Math.round((columns * (north - south)) / (east - west) / 0.8 / 2 / LINES_PER_ROW);

  const places = tensor(readTable('zipcodes').map((zip) => [+zip.latitude, +zip.longitude]));
  const cellSize = [(south - north) / rows, (east - west) / columns];
  const cells = strew.cast(
    strew.floor(strew.div(strew.sub(places, [north, west]), cellSize)),
    'int32',
  );
  const ones = strew.full([places.shape[0]], 1);

  // Alaska, Hawaii and the territories fall outside the grid.
  const grid = timed(() => scatterNd(cells, ones, [rows, columns], { bounds: 'skip' }));
  heading(
    `${count(ones.size)} ZIP codes, binned into ${rows} × ${columns} cells`,
    'scatterNd',
    grid.time,
  );
  console.log(heatMap(strew.sqrt(grid.result)));
  const [inside, most] = [strew.sum, strew.max].map((reduce) => Number(reduce(grid.result).item()));
  console.log(dim(`\n  ${count(inside)} lie on the map; the fullest cell holds ${count(most)}.`));
}

function rankAirports(): void {
  const airports = readTable('airports');
  const numberOf = new Map(airports.map((airport, i) => [airport.iata, i]));
  const routes = readTable('flights-airport');
  const integers = (rows: number[] | number[][]) => tensor(rows, { dtype: 'int32' });
  const origins = integers(routes.map((route) => [numberOf.get(route.origin) ?? -1]));
  const traffic = integers(routes.map((route) => [+route.count, 1]));

  // Duplicate indices add up, so each airport's row becomes [flights, routes].
  const totals = timed(() => scatterNd(origins, traffic, [airports.length, 2]));
  const rows = totals.result.toArray() as number[][];
  const busiest = [...rows.keys()].sort((a, b) => rows[b][0] - rows[a][0]).slice(0, 8);
  heading(`${count(routes.length)} routes of 2008, totalled by airport`, 'scatterNd', totals.time);
  for (const i of busiest) {
    const [flights, destinations] = rows[i];
    const figures = `${count(flights)} flights ${dim(`on ${String(destinations).padStart(3)} routes`)}`;
    console.log(
      `  ${bold(airports[i].iata)}  ${bar(flights / rows[busiest[0]][0], 36)}  ${figures}`,
    );
  }

  const positions = tensor(airports.map((airport) => [+airport.latitude, +airport.longitude]));
  const wanted = integers(busiest.slice(0, 4));
  const found = timed(() => gather(positions, wanted));
  heading(`${wanted.size} of ${count(airports.length)} airports, looked up`, 'gather', found.time);
  for (const [rank, [latitude, longitude]] of (found.result.toArray() as number[][]).entries()) {
    const { iata, name } = airports[busiest[rank]];
    const position = `${latitude.toFixed(2)}° N ${(-longitude).toFixed(2).padStart(6)}° W`;
    console.log(`  ${bold(iata)}  ${position}  ${name}`);
  }
}

await strew.init();
const { simd, threads } = strew.info();
console.log(
  `\n${bold('strew')}  Highway target ${simd}, ${threads} thread${threads > 1 ? 's' : ''}`,
);
strew.scope(drawZipCodes);
strew.scope(rankAirports);
console.log(
  dim(`
Times are medians of ${TIMED_RUNS} calls, with allocation and index checks.
Data, by way of vega-datasets: ZIP codes from GeoNames (CC BY 4.0), routes from
the US Bureau of Transportation Statistics, airports from the FAA.

Next: npm run example -- gcn | gat | recommender | sentences | voxels, or npm run demo`),
);
