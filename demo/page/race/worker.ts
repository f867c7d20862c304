// One contender. Each has a worker to itself, since a worker's thread count is fixed at init.
import { type Device, init, reshape, scope, slice, type Tensor, tensor } from 'strew';
import { medianTime } from '../shared/timing.js';
import { expose } from '../shared/worker-side.js';
import { requireEqual } from './check.js';
import type { EventName, Sizes } from './events.js';
import { WORKLOADS, type Workload } from './workloads.js';

export type Engine = 'loop' | { device: Device; threads: number };

async function timeStrew(workload: Workload, device: Device, expected: Float32Array) {
  const inputs: Tensor[] = [];
  try {
    for (const [shape, values] of workload.inputs) {
      using onWasm = tensor(values, { shape });
      inputs.push(await onWasm.to(device));
    }
    using result = workload.strew(...inputs);
    requireEqual(await result.read(), expected);

    const ms = await medianTime(
      device === 'wasm'
        ? () => workload.strew(...inputs).dispose()
        : async () => {
            // Reading one element waits for the GPU to finish.
            using first = scope(() => slice(reshape(workload.strew(...inputs), [-1]), [0], [1]));
            await first.read();
          },
    );
    // Later calls may take another path than the first, with the indices already grouped.
    using again = workload.strew(...inputs);
    requireEqual(await again.read(), expected);
    return ms;
  } finally {
    for (const input of inputs) input.dispose();
  }
}

const api = {
  /** Milliseconds for a call. Throws unless the result equals the loop's. */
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
