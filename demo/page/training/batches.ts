// Draws the pairs of airports that a step learns from.
import type { Network } from '../shared/network.js';
import type { Random } from '../shared/random.js';

export interface Batch {
  from: Int32Array;
  to: Int32Array;
  sign: Float32Array;
}

const PAIRS = 2048;
/** A route has a share of these in proportion to its weight, and one at least. */
const TICKETS = 100_000;

/** Busy routes come up more often, but damped, so that hubs do not drown out small airports. */
function ticketsFor({ airports, routes }: Network): Network['routes'] {
  const traffic = new Float64Array(airports.length);
  for (const [from, , flights] of routes) traffic[from] += Math.sqrt(flights);
  const weights = routes.map(([from, , flights]) => Math.sqrt(flights / traffic[from]));
  const total = weights.reduce((a, b) => a + b);
  return routes.flatMap((route, at) =>
    Array.from({ length: Math.ceil((TICKETS * weights[at]) / total) }, () => route),
  );
}

/** Half of a batch is real routes. The rest join one route's start to another's end. */
export function batchesOf(network: Network, random: Random): () => Batch {
  const tickets = ticketsFor(network);
  const draw = () => tickets[Math.floor(random() * tickets.length)];
  const sign = new Float32Array(PAIRS).fill(1).fill(-1, PAIRS / 2);
  return () => {
    const [from, to] = [new Int32Array(PAIRS), new Int32Array(PAIRS)];
    for (let at = 0; at < PAIRS; at++) {
      const route = draw();
      from[at] = route[0];
      to[at] = (sign[at] > 0 ? route : draw())[1];
    }
    return { from, to, sign };
  };
}
