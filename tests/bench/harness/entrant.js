// A library's side of the race: it picks its best formulation of a row, then gives samples.
import { loadLibrary } from '../contenders/index.js';
import { Unsupported } from '../contenders/unsupported.js';
import { decoded } from '../workloads/half.js';
import { mismatch } from './check.js';
import { countTraffic, resetTraffic, traffic } from './traffic.js';
import { Trial } from './trial.js';

/** Long enough for the engine's optimising compiler to finish. */
const WARM_UP_MS = 50;
/** The time of a tiny op is all in JS, which takes many more calls to settle. */
const TINY_WARM_UP_MS = 400;
/** Short calls are batched up to this, well above the clock's step. */
const SAMPLE_MS = 3;
/** A call this slow is not repeated just to warm up. */
const SLOW_MS = 400;
/** A sample of calls faster than this follows an untimed call, which refills the caches. */
const REFILL_BELOW_MS = 25;
const MAX_BATCH = 4096;

const batchFor = (ms) => Math.min(MAX_BATCH, Math.ceil(SAMPLE_MS / ms));

async function firstResult(trial, { steps, updates }) {
  if (!steps) return trial.result();
  const results = [];
  for (let step = 0; step < steps; step++) results.push(await trial.result());
  return updates ? results.at(-1) : Float32Array.from(results, ([loss]) => loss);
}

/** Gives the best time seen. */
async function warmUp(trial, { tiny }) {
  const end = performance.now() + (tiny ? TINY_WARM_UP_MS : WARM_UP_MS);
  let best = await trial.time(1);
  for (let round = 1; performance.now() < end || (round < 3 && best < WARM_UP_MS); round++) {
    best = Math.min(best, await trial.time(batchFor(Math.max(best, 0.01))));
  }
  return Math.max(best, 1e-5);
}

const rightThenFast = (a, b) => Boolean(a.wrong) - Boolean(b.wrong) || a.ms - b.ms;

export class Entrant {
  #library;
  #job;
  #best;
  #isOnGpu;

  async load(name, settings) {
    this.#isOnGpu = settings.device === 'webgpu';
    if (this.#isOnGpu) countTraffic();
    this.#library = await loadLibrary(name, settings);
    return { note: this.#library.note };
  }

  /** The result of the first formulation, for others to be checked against. */
  async reference(job) {
    const [make] = Object.values(this.#library.formulations(job));
    const trial = await this.#open(job, make);
    const result = await firstResult(trial, job);
    await trial.close();
    return decoded(result);
  }

  async enter(job) {
    this.#job = job;
    let formulations;
    try {
      formulations = this.#library.formulations(job);
    } catch (error) {
      if (error instanceof Unsupported) return { status: 'unsupported', reason: error.message };
      throw error;
    }
    const tried = [];
    const rejected = [];
    for (const [formulation, make] of Object.entries(formulations)) {
      try {
        tried.push({ formulation, ...(await this.#try(make)) });
      } catch (error) {
        rejected.push(`${formulation} failed: ${error?.message ?? error}`);
      }
    }
    if (tried.length === 0) return { status: 'failed', reason: rejected.join('; ') };
    const [best, ...others] = tried.sort(rightThenFast);
    for (const { trial, formulation, wrong } of others) {
      if (wrong) rejected.push(`${formulation} was wrong: ${wrong}`);
      await trial.close();
    }
    this.#best = best;
    return {
      status: 'ok',
      formulation: best.formulation,
      estimate: best.ms,
      firstMs: best.firstMs,
      rejected,
    };
  }

  async sample() {
    const { trial, ms } = this.#best;
    if (ms < REFILL_BELOW_MS) await trial.time(1);
    return trial.time(batchFor(ms));
  }

  /** Checks again, since optimised code and cached indices come into play only after a while. */
  async leave() {
    const { trial, ms } = this.#best;
    let { wrong } = this.#best;
    if (!this.#job.steps && ms < SLOW_MS) wrong ??= this.#check(await trial.result());
    const heapBytes = this.#library.heapBytes?.();
    if (this.#isOnGpu) await trial.time(1, resetTraffic);
    const counts = this.#isOnGpu && { traffic: { ...traffic } };
    await trial.close();
    this.#best = this.#job = undefined;
    return { heapBytes, ...counts, ...(wrong && { status: 'wrong', reason: wrong }) };
  }

  async #open(job, make) {
    const trial = new Trial(this.#library, job, await make());
    await trial.open();
    return trial;
  }

  async #try(make) {
    const trial = await this.#open(this.#job, make);
    try {
      const start = performance.now();
      const result = await firstResult(trial, this.#job);
      const first = (performance.now() - start) / (this.#job.steps ?? 1);
      const wrong = this.#check(result);
      const ms = first > 2 * SLOW_MS ? first : await warmUp(trial, this.#job);
      return { trial, wrong, ms, firstMs: trial.firstMs };
    } catch (error) {
      await trial.close();
      throw error;
    }
  }

  #check(result) {
    return mismatch(result, this.#job.expected, this.#job.tolerance);
  }
}
