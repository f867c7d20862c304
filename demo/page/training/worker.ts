// Owns the table of embeddings, and trains it a few steps at a time.
import { init, type Tensor, tensor } from 'strew';
import { Adam } from 'strew/optim';
import type { Network } from '../shared/network.js';
import { filled, seeded } from '../shared/random.js';
import { expose } from '../shared/worker-side.js';
import { type Batch, batchesOf } from './batches.js';
import { project } from './projection.js';
import { trainStep } from './step.js';

const DIMENSIONS = 16;
const STEPS = 1200;
const PEAK_RATE = 0.008;
const RAMP_STEPS = 300;

export interface Snapshot {
  step: number;
  steps: number;
  /** The mean over the steps since the last snapshot, as is `stepMs`. */
  loss: number;
  stepMs: number;
  embeddings: Float32Array;
  places: Float32Array;
  match: number;
}

let run:
  | { network: Network; table: Tensor; adam: Adam; nextBatch: () => Batch; step: number }
  | undefined;

/** A slow start lets the eye follow, and a slow end lets the points come to rest. */
const rateAt = (step: number): number =>
  PEAK_RATE * Math.min(1, (step + 1) / RAMP_STEPS) * (1 - step / STEPS);

const api = {
  async restart(network: Network, seed: number) {
    await init();
    const random = seeded(seed);
    const shape = [network.airports.length, DIMENSIONS];
    const noise = filled(new Float32Array(shape[0] * DIMENSIONS), () => random() - 0.5);
    run?.adam.dispose();
    run?.table.dispose();
    const table = tensor(noise, { shape });
    run = { network, table, adam: new Adam(table), nextBatch: batchesOf(network, random), step: 0 };
  },

  train(wanted: number): Snapshot {
    if (run === undefined) throw new Error('Training has not started');
    const { table, adam, network, nextBatch } = run;
    const count = Math.min(wanted, STEPS - run.step);
    const start = performance.now();
    let total = 0;
    for (let done = 0; done < count; done++) {
      adam.rate = rateAt(run.step++);
      total += trainStep(table, adam, nextBatch());
    }
    return {
      step: run.step,
      steps: STEPS,
      loss: total / count,
      stepMs: (performance.now() - start) / count,
      embeddings: table.data() as Float32Array,
      ...project(table, network.airports),
    };
  },
};

export type TrainingApi = typeof api;

expose(api);
