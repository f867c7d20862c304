// Runs the rows that the options select, on any host, and gives the report as plain data.
import { contendersFor, REFERENCE, refereeOf } from '../contenders/lineup.js';
import { rowsFor } from '../workloads/sets.js';
import { race } from './race.js';
import { Remote } from './remote.js';

export const SCALE = 10;
/** Thread pools spin for a while after a call; the next contender waits that out. */
const POOL_PAUSE_MS = 15;

/** The selected rows, each with its counterpart at `SCALE` times the size. */
export function selectRows(options, factor = 1) {
  const pattern = new RegExp(options.filter ?? '', 'i');
  const larger = rowsFor(options, factor * SCALE);
  return rowsFor(options, factor)
    .map((row, i) => ({ row, larger: larger[i] }))
    .filter(({ row }) => pattern.test(`${row.group}: ${row.name}`))
    .filter(({ row }) => !(options.scale && row.tiny));
}

export async function runSuite(options, { spawn, progress, factor }) {
  const selected = selectRows(options, factor);
  const lineup = contendersFor(
    options,
    selected.map(({ row }) => row),
  );
  const remotes = lineup.map((contender) => new Remote(spawn, contender));
  const others = [];
  function referenceFor({ referee }) {
    const wanted = referee ? refereeOf(referee) : REFERENCE;
    const running = [...remotes, ...others].find(({ contender }) => contender.id === wanted.id);
    if (!running) others.push(new Remote(spawn, wanted));
    return running ?? others.at(-1);
  }
  const common = {
    newHeaps: options.scale || undefined,
    pauseMs: options.threads > 1 ? POOL_PAUSE_MS : 0,
    rounds: options.rounds,
  };
  const rows = [];
  try {
    for (const { row, larger } of selected) {
      await progress(`${rows.length + 1}/${selected.length} ${row.name}`);
      const settings = { ...common, reference: referenceFor(row) };
      const timed = await race(row, remotes, settings);
      if (options.scale) timed.larger = await race(larger, remotes, settings);
      rows.push(timed);
    }
  } finally {
    await Promise.all([...others, ...remotes].map((remote) => remote.stop()));
  }
  const contenders = remotes.map(({ contender, about }) => ({ ...contender, ...about }));
  return { contenders, rows };
}
