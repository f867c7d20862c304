// One contender. Each has a worker to itself, since a worker's thread count is fixed at init.
import { JOB_LOOPS, type Job, Source } from 'demo:benchmark';
import { compile, type Device, init, type Tensor, tensor } from 'strew';
import { medianTime } from '../shared/timing.js';
import { expose } from '../shared/worker-side.js';
import { requireAgreement } from './check.js';
import { type EventName, jobOf } from './events.js';
import { runJob } from './jobs.js';

export type Engine = 'loop' | { device: Device; threads: number };

type Arrays = ReturnType<Job['make']>['data'];

const valuesOf = (arrays: Arrays) =>
  Object.fromEntries(Object.entries(arrays).map(([name, { data }]) => [name, data]));

async function timeStrew({ options }: Job, arrays: Arrays, device: Device, expected: Float32Array) {
  const inputs: Record<string, Tensor> = {};
  try {
    for (const [name, { data, shape }] of Object.entries(arrays)) {
      using onWasm = tensor(data, { shape });
      inputs[name] = await onWasm.to(device);
    }
    using job = compile(() => runJob(options.kind, inputs, options));
    const run = async () => {
      using result = job();
      return await result.read();
    };
    requireAgreement(await run(), expected);
    const ms = await medianTime(run);
    // Later calls may take another path than the first, with the indices already grouped.
    requireAgreement(await run(), expected);
    return ms;
  } finally {
    for (const input of Object.values(inputs)) input.dispose();
  }
}

const api = {
  /** Milliseconds for a call. Throws unless the result agrees with the loop's. */
  async time(event: EventName, size: number, engine: Engine): Promise<number> {
    const job = jobOf(event, size);
    const { data, indices } = job.make(new Source());
    const loop = JOB_LOOPS[job.options.kind](job.options);
    const [values, ids] = [data, indices].map(valuesOf);
    if (engine === 'loop') return medianTime(() => loop(values, ids));
    await init({ threads: engine.threads });
    return timeStrew(job, { ...data, ...indices }, engine.device, loop(values, ids).result);
  },
};

export type RaceApi = typeof api;

expose(api);
