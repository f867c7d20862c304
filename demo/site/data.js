// The page's real data, cut down from vega-datasets. The page's footer holds the credits.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { csvParse } from 'd3-dsv';
import { init, scope, tensor } from 'strew';
import { writeNpy } from 'strew/io';
import { root } from '../../tools/paths.js';

/** @typedef {import('../page/shared/network.js').Network} Network */

const EARTH_RADIUS_KM = 6371;
const RADIANS = Math.PI / 180;

/**
 * The airports whose place airports.csv gives as NA.
 * @type {Record<string, { city: string, state: string } | undefined>}
 */
const PLACES = {
  CLD: { city: 'Carlsbad', state: 'CA' },
  HHH: { city: 'Hilton Head Island', state: 'SC' },
  MQT: { city: 'Marquette', state: 'MI' },
  SCE: { city: 'State College', state: 'PA' },
};

/** @param {string} name */
const readTable = (name) =>
  csvParse(readFileSync(join(root, 'node_modules/vega-datasets/data', name), 'utf8'));

/**
 * Kilometres east and north of the middle of the contiguous states, on a stereographic map.
 * @param {import('d3-dsv').DSVRowString} place
 */
function project({ longitude, latitude }) {
  const { sin, cos, round } = Math;
  const middle = 38.5 * RADIANS;
  const [east, north] = [(Number(longitude) + 96) * RADIANS, Number(latitude) * RADIANS];
  const scale =
    (2 * EARTH_RADIUS_KM) / (1 + sin(middle) * sin(north) + cos(middle) * cos(north) * cos(east));
  const x = scale * cos(north) * sin(east);
  const y = scale * (cos(middle) * sin(north) - sin(middle) * cos(north) * cos(east));
  return { x: round(x * 100) / 100, y: round(y * 100) / 100 };
}

/** @returns {Network} */
function routeNetwork() {
  const flights = readTable('flights-airport.csv');
  const served = new Set(flights.flatMap(({ origin, destination }) => [origin, destination]));
  const airports = readTable('airports.csv')
    .filter(({ iata }) => served.has(iata))
    .map((row) => ({
      code: row.iata,
      city: row.city,
      state: row.state,
      ...PLACES[row.iata],
      ...project(row),
    }));
  const numbers = new Map(airports.map(({ code }, number) => [code, number]));
  /** @param {string} code */
  const numberOf = (code) => {
    const number = numbers.get(code);
    if (number === undefined) throw new Error(`airports.csv has no row for ${code}`);
    return number;
  };
  return {
    airports,
    routes: flights.map((row) => [numberOf(row.origin), numberOf(row.destination), +row.count]),
  };
}

/**
 * A row for each postal code: x, y, and the distance to the nearest of `airports`.
 * @param {Network['airports']} airports
 */
function postalCodes(airports) {
  const rows = readTable('zipcodes.csv').map((row) => {
    const { x, y } = project(row);
    const nearest = airports.reduce(
      (least, airport) => Math.min(least, (airport.x - x) ** 2 + (airport.y - y) ** 2),
      Infinity,
    );
    return [x, y, Math.sqrt(nearest)];
  });
  return scope(() => writeNpy(tensor(rows)));
}

/** The contents of each file, by name. */
export async function dataFiles() {
  await init();
  const network = routeNetwork();
  return {
    'routes.json': JSON.stringify(network),
    'postal-codes.npy': postalCodes(network.airports),
  };
}
