// What the plot shows of each airport besides its place.
import type { Airport, Network } from '../shared/network.js';

/** The regions of the US Census Bureau, with the states that have airports in the data. */
export const REGIONS = {
  West: 'AK AZ CA CO HI ID MT NM NV OR UT WA WY',
  Midwest: 'IA IL IN KS MI MN MO ND NE OH SD WI',
  South: 'AL AR DE FL GA KY LA MD MS NC OK SC TN TX VA WV',
  Northeast: 'CT MA ME NH NJ NY PA RI VT',
  Other: '',
};

export interface Dot extends Airport {
  /** A position in `REGIONS`. */
  region: number;
  flights: number;
  /** The airport at the other end of its busiest route. */
  partner: number;
  name: string;
}

export function dotsOf({ airports, routes }: Network): Dot[] {
  const states = Object.values(REGIONS);
  const dots = airports.map((airport) => {
    const region = states.findIndex((list) => list.includes(airport.state));
    const name = `${airport.city}, ${airport.state}`;
    return {
      ...airport,
      name,
      region: region < 0 ? states.length - 1 : region,
      flights: 0,
      partner: 0,
    };
  });
  for (const [from, to, flights] of routes.toSorted((a, b) => a[2] - b[2])) {
    dots[from].flights += flights;
    dots[from].partner = to;
  }
  return dots;
}
