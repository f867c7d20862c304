// What placement believes about the two devices, and how measurements change that.
import { zeros } from '../create.js';
import { info } from '../init.js';
import { matmul } from '../ops/matmul.js';
import { disposeAll, scope } from '../runtime/lifetime.js';
import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { GpuBackend } from '../webgpu/backend.js';
import { whyUnsupported } from '../webgpu/ops/index.js';
import type { Port, Step } from './steps.js';

/** In microseconds. */
export interface GpuCosts {
  /** For any wait, however little it brings. */
  readonly roundTrip: number;
  /** For a byte, in either direction. */
  readonly transfer: number;
  readonly flop: number;
}

/** Those of a fast GPU. A program that could not win even there touches none. */
const bestCosts: GpuCosts = { roundTrip: 300, transfer: 1e-4, flop: 2e-7 };
/** What a byte of memory costs beside a flop. */
const flopsPerByte = { gpu: 8, wasm: 2.5 };
/** Starting one op on the GPU, JavaScript included. */
const launch = 30;
/** One core of a good laptop, so that in doubt wasm gets its turn and is measured. */
const wasmFlop = 5e-5;
/** What each further thread adds, as a share of the first. */
const threadGain = 0.4;

export const microseconds = (): number => 1e3 * performance.now();

function timeOnGpu({ bytes, flops }: Step, { flop }: GpuCosts): number {
  return launch + (flops + bytes * flopsPerByte.gpu) * flop;
}

function timeOnWasm({ bytes, flops }: Step): number {
  return ((flops + bytes * flopsPerByte.wasm) * wasmFlop) / (1 + threadGain * (info().threads - 1));
}

/** How many times longer than estimated the work has taken. One slow run may be chance, or compiling. */
export class Correction {
  #last = 1;
  factor = 1;

  learn(time: number, estimate: number): void {
    if (estimate === 0) return;
    this.factor = Math.min(this.#last, time / estimate);
    this.#last = time / estimate;
  }
}

async function measure(backend: GpuBackend): Promise<GpuCosts> {
  const [rows, side] = [128, 512];
  const put = (...shape: number[]): Tensor => backend.put('runAsync', zeros(shape));
  const tensors = scope(() => [put(1), put(rows, side), put(side, side)] as const);
  const [lone, left, right] = tensors;
  // A queue keeps its order, so a read waits for all the work before it.
  async function time(work: () => unknown): Promise<number> {
    let best = Infinity;
    for (let turn = 0; turn < 2; turn++) {
      const start = microseconds();
      scope(() => void work());
      await lone.read();
      best = Math.min(best, microseconds() - start);
    }
    return best;
  }
  try {
    const roundTrip = await time(() => {});
    const upload = (await time(() => put(side, side))) - roundTrip;
    const product = (await time(() => matmul(left, right))) - roundTrip;
    return {
      roundTrip,
      transfer: Math.max(bestCosts.transfer, upload / (4 * side * side)),
      flop: Math.max(bestCosts.flop, product / (2 * rows * side * side)),
    };
  } finally {
    disposeAll(tensors);
  }
}

const measured = new WeakMap<GpuBackend, Promise<GpuCosts>>();

/** Measured once for each device. */
export function costsOf(backend: GpuBackend): Promise<GpuCosts> {
  const costs = measured.get(backend) ?? measure(backend);
  measured.set(backend, costs);
  costs.catch(() => measured.delete(backend));
  return costs;
}

/** A small program's time is all overhead, which says nothing of how its steps would grow. */
const mostWasmFactor = 8;

/** What the asynchronous runs of one program have shown, with one device. */
export class History {
  runs = 0;
  underWay = 0;
  readonly gpu: Correction = new Correction();
  readonly wasm: Correction = new Correction();
  /** Why there is no need to place a run, by the shapes of its feeds. */
  readonly staysOnWasm: Map<string, string> = new Map();
  /** What went wrong when it last used the GPU. */
  failure: string | undefined;
  /** Absent until a run has wanted the GPU. */
  backend: GpuBackend | undefined;
  costs: GpuCosts = bestCosts;

  constructor(readonly epoch: number) {}

  get wasmFactor(): number {
    return Math.min(this.wasm.factor, mostWasmFactor);
  }
}

/** The numbers that an `Estimator` gives. */
export function estimatesOf(steps: readonly Step[], history: History, isForced: boolean): number[] {
  const { costs, runs, gpu, wasmFactor } = history;
  const times = steps.flatMap((step) => {
    const { op, inputs, outputs } = step;
    const dtypes = inputs.map((port) => port?.dtype);
    if (whyUnsupported(op, dtypes, (outputs[0] as Port).dtype)) return [-1, timeOnWasm(step)];
    return op === ops.reshape ? [0, 0] : [timeOnGpu(step, costs), timeOnWasm(step)];
  });
  return [
    Number(isForced),
    costs.roundTrip,
    costs.transfer,
    runs,
    gpu.factor,
    wasmFactor,
    ...times,
  ];
}
