const WARM_UP_MS = 100;
/** Browsers coarsen their clocks, so short calls are timed in batches of about this length. */
const BATCH_MS = 20;
const BUDGET_MS = 200;
const LEAST_SAMPLES = 3;
/** Past this, one sample has to do. */
const PATIENCE_MS = 2000;

type Job = () => unknown;

async function timeBatch(job: Job, calls: number): Promise<number> {
  const start = performance.now();
  for (let call = 0; call < calls; call++) {
    const result = job();
    if (result instanceof Promise) await result;
  }
  return (performance.now() - start) / calls;
}

/** Warms `job` up, and gives the number of its calls that make a batch. */
async function warmUp(job: Job): Promise<number> {
  const start = performance.now();
  let calls = 0;
  for (; calls === 0 || performance.now() - start < WARM_UP_MS; calls++) await timeBatch(job, 1);
  return Math.ceil((BATCH_MS * calls) / (performance.now() - start));
}

/**
 * The median milliseconds for a call of each job. They take turns, since wasm goes on getting
 * faster while the browser optimises it, which would favour whichever came last.
 */
export async function medianTimes(...jobs: Job[]): Promise<number[]> {
  const timed = [];
  for (const job of jobs) timed.push({ job, calls: await warmUp(job), samples: [] as number[] });
  const warm = performance.now();
  for (let round = 1; ; round++) {
    for (const { job, calls, samples } of timed) samples.push(await timeBatch(job, calls));
    const spent = (performance.now() - warm) / jobs.length;
    if (spent > (round < LEAST_SAMPLES ? PATIENCE_MS : BUDGET_MS)) break;
  }
  return timed.map(({ samples }) => samples.sort((a, b) => a - b)[samples.length >> 1]);
}

export const medianTime = async (job: Job): Promise<number> => (await medianTimes(job))[0];
