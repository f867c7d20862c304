const WARM_UP_MS = 150;
/** Browsers coarsen their clocks, so short calls are timed in batches of about this length. */
const BATCH_MS = 20;
const BUDGET_MS = 350;
const LEAST_SAMPLES = 3;

type Job = () => unknown;

async function timeBatch(job: Job, calls: number): Promise<number> {
  const start = performance.now();
  for (let call = 0; call < calls; call++) {
    const result = job();
    if (result instanceof Promise) await result;
  }
  return (performance.now() - start) / calls;
}

/** The median milliseconds for a call of `job`, once it is warm. */
export async function medianTime(job: Job): Promise<number> {
  const start = performance.now();
  let warmUps = 0;
  for (; warmUps === 0 || performance.now() - start < WARM_UP_MS; warmUps++) await job();
  const warm = performance.now();
  const calls = Math.ceil((BATCH_MS * warmUps) / (warm - start));

  const samples: number[] = [];
  while (samples.length < LEAST_SAMPLES || performance.now() - warm < BUDGET_MS) {
    samples.push(await timeBatch(job, calls));
  }
  return samples.sort((a, b) => a - b)[samples.length >> 1];
}
