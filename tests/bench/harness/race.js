// Times one row: the contenders take turns, so a change in the machine's speed reaches all alike.
import { bytesOf, Source } from '../workloads/arrays.js';

const ROUNDS = 21;
/** What a contender may spend on a row's samples; slow ones sit out some rounds. */
const BUDGET_MS = 200;
/** More than one, so that an optimiser's state is checked too. */
const UPDATES_CHECKED = 3;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Noise only ever adds time, so a low quantile is steadier than the median on a busy machine. */
export function lowerQuartile(values) {
  return values.toSorted((a, b) => a - b)[(values.length - 1) >> 2];
}

/** A result in float16 arrives widened, and is counted as it is stored. */
function resultBytes({ data, expected }) {
  if (!ArrayBuffer.isView(expected)) {
    return Object.values(expected).reduce((bytes, array) => bytes + array.byteLength, 0);
  }
  const isHalf = Object.values(data)[0]?.dtype === 'float16';
  return isHalf ? 2 * expected.length : expected.byteLength;
}

/** The bytes that any implementation must read or write, each counted once. */
function footprint(job) {
  const { x, ...others } = job.data;
  const { gathered = Number.POSITIVE_INFINITY } = job;
  const table = x ? Math.min(x.data.length, gathered) * x.data.BYTES_PER_ELEMENT : 0;
  return table + bytesOf(others) + bytesOf(job.indices) + resultBytes(job);
}

async function makeJob({ make, ...row }, reference) {
  const job = { options: {}, data: {}, indices: {}, ...row, ...(await make(new Source())) };
  if (job.updates) job.steps ??= UPDATES_CHECKED;
  // A new worker has seen no other row's loop, and no wasm heap grow, which would slow it.
  if (!job.referee) await reference.stop();
  job.expected ??= await reference.call('reference', job);
  if (job.streams !== false) job.bytes = footprint(job);
  return job;
}

/**
 * Peers, and the loops of single ops, can be far slower than strew, and get a budget of time. One
 * sample is enough to show that a peer is ten times behind another.
 */
function samplesFor(lane, lanes, job) {
  const { estimate } = lane.result;
  const { role } = lane.remote.contender;
  if (job.op === 'job' && role !== 'peer') return estimate > BUDGET_MS / 2 ? 7 : Infinity;
  if (role === 'strew' || role === 'yardstick') return estimate > BUDGET_MS / 4 ? 7 : Infinity;
  const peers = lanes.filter(({ remote }) => remote.contender.role === 'peer');
  const outrun = role === 'peer' && estimate > BUDGET_MS / 4;
  if (outrun && peers.some(({ result }) => result.estimate * 10 < estimate)) return 1;
  return Math.max(estimate > BUDGET_MS ? 3 : 5, Math.floor(BUDGET_MS / estimate));
}

/** Runs `step` for a lane that is still in the race; an error takes it out. */
async function attempt(lane, step) {
  if (lane.result.status !== 'ok') return;
  try {
    Object.assign(lane.result, await step(lane.remote));
  } catch (error) {
    Object.assign(lane.result, { status: 'failed', reason: error.message });
  }
}

async function takeTurns(lanes, job, { rounds = ROUNDS, pauseMs }) {
  const quotas = lanes.map((lane) => Math.min(rounds, samplesFor(lane, lanes, job)));
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < lanes.length; turn++) {
      const at = (round + turn) % lanes.length;
      const { samples } = lanes[at].result;
      if (samples.length >= Math.round((quotas[at] * (round + 1)) / rounds)) continue;
      await attempt(lanes[at], async (remote) => ({
        samples: [...samples, await remote.call('sample')],
      }));
      if (pauseMs) await sleep(pauseMs);
    }
  }
}

/** A heap that could have held the inputs and the forbidden intermediate fails the row. */
function checkHeap(result, job) {
  const room = result.heapBytes - bytesOf(job.data) - bytesOf(job.indices);
  if (result.status !== 'ok' || !(room >= job.neverHolds)) return;
  result.status = 'wrong';
  result.reason = `the heap grew to ${result.heapBytes} bytes, enough for the gathered rows`;
}

/**
 * `reference` is the plain loop, whose worker is restarted for each row, or the row's `referee`.
 * With `newHeaps`, strew's are restarted too, and a heap's size is then the row's own peak.
 */
export async function race(row, remotes, { reference, newHeaps = row.neverHolds, ...pace }) {
  const job = await makeJob(row, reference);
  const lanes = remotes.map((remote) => ({ remote, result: { status: 'ok', samples: [] } }));
  for (const lane of lanes) {
    const { role } = lane.remote.contender;
    if (newHeaps && role === 'strew') await lane.remote.stop();
    const part = role === 'copy' ? { bytes: job.bytes, data: {}, indices: {}, expected: [0] } : job;
    await attempt(lane, (remote) => remote.call('enter', part));
  }
  await takeTurns(lanes, job, pace);
  const results = {};
  for (const lane of lanes) {
    await attempt(lane, (remote) => remote.call('leave'));
    const { estimate, ...result } = lane.result;
    if (!newHeaps) result.heapBytes = undefined;
    checkHeap(result, job);
    if (result.status === 'ok' || result.status === 'wrong')
      result.ms = lowerQuartile(result.samples);
    results[lane.remote.contender.id] = result;
  }
  const indexed = Object.keys(job.indices).length > 0;
  const indices = indexed ? (job.reuse ? 'reused' : 'fresh') : undefined;
  return { name: job.name, group: job.group, indices, bytes: job.bytes, results };
}
