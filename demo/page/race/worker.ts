// One contender. Each has a worker to itself, since a worker's thread count is fixed at init.
import { type Device, init, type Tensor, tensor } from 'strew';
import { medianTime } from '../shared/timing.js';
import { expose } from '../shared/worker-side.js';
import { requireAgreement } from './check.js';
import type { EventName, Sizes } from './events.js';
import { WORKLOADS, type Workload } from './workloads.js';

export type Engine = 'loop' | { device: Device; threads: number };

async function timeStrew(workload: Workload, device: Device, expected: Float32Array) {
  const inputs: Tensor[] = [];
  try {
    for (const [values, ...shape] of workload.inputs) {
      using onWasm = tensor(values, { shape });
      inputs.push(await onWasm.to(device));
    }
    using job = workload.compile();
    const run = async () => {
      using result = job(...inputs);
      return await result.read();
    };
    requireAgreement(await run(), expected);
    const ms = await medianTime(run);
    // Later calls may take another path than the first, with the indices already grouped.
    requireAgreement(await run(), expected);
    return ms;
  } finally {
    for (const input of inputs) input.dispose();
  }
}

const api = {
  /** Milliseconds for a call. Throws unless the result agrees with the loop's. */
  async time(event: EventName, sizes: Sizes, engine: Engine): Promise<number> {
    const workload = WORKLOADS[event](sizes);
    const out = new Float32Array(workload.outputSize);
    if (engine === 'loop') return medianTime(() => workload.loop(out));
    await init({ threads: engine.threads });
    workload.loop(out);
    return timeStrew(workload, engine.device, out);
  },
};

export type RaceApi = typeof api;

expose(api);
