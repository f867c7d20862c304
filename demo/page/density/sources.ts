// The points that the map offers, and where they come from.
import { download } from '../shared/assets.js';
import { copyOf } from '../shared/files.js';
import { loadNetwork } from '../shared/network.js';
import type { Points } from './worker.js';

export const SOURCES = {
  airRoutes: {
    label: 'Air routes',
    value: 'route length, km',
    about: 'Generated points along the real US air routes of 2008, as dense as their traffic.',
  },
  postalCodes: {
    label: 'Postal codes',
    value: 'distance, km',
    about:
      'Real points: US postal codes, from GeoNames. The value is the distance to an airline airport.',
  },
  attractor: {
    label: 'Attractor',
    value: 'step length',
    about: 'Generated points: the orbit of a Clifford attractor. Zoom in on its folds.',
  },
};

export type Source = keyof typeof SOURCES | File;

export const isGenerated = (source: Source): boolean =>
  source === 'airRoutes' || source === 'attractor';

export function describe(source: Source) {
  if (!(source instanceof File)) return SOURCES[source];
  return { label: source.name, value: 'value', about: `${source.name} stays in your browser.` };
}

/** What the worker makes the points of. `count` is for those that are generated. */
export async function fetchPoints(
  source: Source,
  count: number,
  signal: AbortSignal,
): Promise<Points> {
  if (source instanceof File) return { source: 'file', file: await copyOf(source) };
  if (source === 'attractor') return { source, count };
  if (source === 'airRoutes') return { source, count, network: await loadNetwork(signal) };
  return { source, file: await download('postal-codes.npy', 'the postal codes', signal) };
}
