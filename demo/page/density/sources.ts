// The points that the map offers, and where they come from.
import { download } from '../shared/assets.js';
import { copyOf, isArrays } from '../shared/files.js';
import { formatCount } from '../shared/format.js';
import { loadNetwork } from '../shared/network.js';
import { MOST_BYTES, tooLarge } from './files/limits.js';
import type { Reading } from './files/table.js';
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

/** Refuses a file that its name or size rules out, before any of it is read. */
export async function requireReadable(file: File): Promise<void> {
  if (/\.(xls[xmb]?|ods|numbers)$/i.test(file.name)) {
    throw new Error('this is a workbook. Save its sheet as CSV, and open that.');
  }
  if (file.size > MOST_BYTES && !isArrays(file)) {
    throw tooLarge(`${formatCount(Math.ceil(file.size / 1e6))} MB`);
  }
}

/** What the worker makes the points of. */
export async function fetchPoints(
  { source, count, reading }: { source: Source; count: number; reading: Reading | null },
  signal: AbortSignal,
): Promise<Points> {
  if (source instanceof File) return { source: 'file', file: await copyOf(source), reading };
  if (source === 'attractor') return { source, count };
  if (source === 'airRoutes') return { source, count, network: await loadNetwork(signal) };
  const file = await download('postal-codes.npy', 'the postal codes', signal);
  return { source, file, reading: null };
}
