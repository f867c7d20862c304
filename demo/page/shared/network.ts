// The airports and routes of the United States in 2008, as demo/site/data.js writes them.
import { download } from './assets.js';

export interface Airport {
  code: string;
  city: string;
  state: string;
  /** Kilometres east and north on a map. */
  x: number;
  y: number;
}

export interface Network {
  airports: Airport[];
  routes: [from: number, to: number, flights: number][];
}

/** Kilometres from the middle of the contiguous states to their edges. */
export const STATES: [x: number, y: number] = [2400, 1500];

export async function loadNetwork(signal: AbortSignal): Promise<Network> {
  return JSON.parse(await (await download('routes.json', 'the air routes', signal)).text());
}
