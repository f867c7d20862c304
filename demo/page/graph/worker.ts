// Loads a model, runs it, and reports what the compiler and the placer made of it.
import {
  type Graph,
  init,
  notEqual,
  type RunOptions,
  reshape,
  StrewError,
  scope,
  slice,
  sum,
  type Tensor,
} from 'strew';
import { messageOf } from '../shared/format.js';
import { medianTime, medianTimes } from '../shared/timing.js';
import { expose } from '../shared/worker-side.js';
import { assign } from './assign.js';
import { diagramsOf } from './diagrams.js';
import { type Integers, isFloat, makeFeeds, readerOf, type Wishes } from './feeds.js';
import { loadModel, type ModelFiles } from './load.js';

/** A small file can ask for a huge tensor. */
const MOST_BYTES = 2 ** 30;
const VALUES_SHOWN = 6;

export type Placement = NonNullable<RunOptions['device']>;

export interface Request extends ModelFiles {
  wishes: Wishes;
  /** Files of arrays that have not been given an input yet. */
  offered: File[];
  /** How many rows the model's tables have, if that is known. */
  rows: number | undefined;
  device: Placement;
}

type Tensors = Record<string, Tensor>;

type Inspected = { graph: Graph; feeds: Tensors; skipped: string[]; device: Placement };

/** For `time`. */
let last: Inspected | undefined;

function disposeAll(tensors: Tensors): void {
  for (const tensor of Object.values(tensors)) tensor.dispose();
}

const explained = (error: unknown): string =>
  error instanceof StrewError && error.code === 'memory'
    ? 'it needs more memory than the 1 GiB that this page allows.'
    : messageOf(error);

function summaryOf([name, output]: [string, Tensor]) {
  const { dtype, shape, size } = output;
  const first = scope(() =>
    slice(reshape(output, [size]), [0], [Math.min(size, VALUES_SHOWN)]).data(),
  );
  const hasNaN = isFloat(output) && scope(() => sum(notEqual(output, output)).number() > 0);
  return { name, dtype, shape, size, first: [...first], hasNaN };
}

async function run(graph: Graph, feeds: Tensors, device: Placement) {
  // #region graph
  // graph is loadOnnx(bytes, { externalData }), or loadTflite(bytes).
  using program = graph.compile(); // Prunes, folds constants, and fuses.
  const outputs = await program.runAsync(feeds, { device });
  const steps = program.explain(); // Each is { op, label, device, reason, … }.
  // #endregion
  const summaries = Object.entries(outputs).map(summaryOf);
  disposeAll(outputs);
  return { steps, outputs: summaries };
}

/** Asking for the results that fusion skips, as outputs, has every one of them stored. */
async function compare(graph: Graph, feeds: Tensors, skipped: string[]) {
  using fused = graph.compile();
  using storing = graph.compile({ outputs: [...graph.outputs, ...skipped] });
  const values = scope(() => {
    const results = storing.run(feeds);
    return skipped.reduce((total, name) => total + results[name].size, 0);
  });
  const runs = [fused, storing].map((program) => () => disposeAll(program.run(feeds)));
  const [ms, storingMs] = await medianTimes(...runs);
  return { ms, unfused: { values, ms: storingMs } };
}

async function inspect(request: Request) {
  const { offered, rows, device } = request;
  const graph = await loadModel(request);
  const current: Inspected = { graph, feeds: {}, skipped: [], device };
  last = current;
  const earlier = [...request.wishes.values()].flatMap((wish) =>
    'stored' in wish ? wish.stored.file : [],
  );
  const read = await readerOf([...earlier, ...offered]);
  const { arrays, wishes, notes } = scope(() => assign(graph, offered, read, request.wishes));

  async function runWith(integers: Integers) {
    disposeAll(current.feeds);
    const { feeds, inputs } = scope(() => makeFeeds(graph, wishes, read, integers));
    current.feeds = feeds;
    return run(graph, feeds, device).then(
      (result) => ({ inputs, result, failure: undefined }),
      (error) => ({ inputs, result: undefined, failure: explained(error) }),
    );
  }

  // An id of 0 is often padding, and a mean of nothing is NaN. But offsets must start at 0.
  let ran = await runWith(rows === undefined ? { all: 1 } : { below: rows });
  const hasMadeUpIntegers = ran.inputs.some((input) => input.isMadeUp && /int/.test(input.dtype));
  const isPoor = ran.result?.outputs.some(({ hasNaN }) => hasNaN) ?? true;
  if (rows === undefined && hasMadeUpIntegers && isPoor) ran = await runWith({ all: 0 });
  const { inputs, result, failure } = ran;
  const { skipped, ...diagrams } = diagramsOf(graph, result?.steps);
  current.skipped = skipped;
  if (diagrams.steps.every((step) => step.device === 'wasm')) current.device = 'wasm';
  return { ...diagrams, inputs, outputs: result?.outputs ?? [], arrays, wishes, notes, failure };
}

const api = {
  /** Throws if a file cannot be read. If only the run fails, that is its `failure`. */
  async inspect(request: Request) {
    await init({ maxMemoryBytes: MOST_BYTES });
    last?.graph.dispose();
    disposeAll(last?.feeds ?? {});
    last = undefined;
    return inspect(request).catch((error: unknown) => Promise.reject(new Error(explained(error))));
  },

  /** Times the model that was last inspected: with fusion and, by the same call, without. */
  async time() {
    if (last === undefined) throw new Error('No model is loaded');
    const { graph, feeds, skipped, device } = last;
    // From a GPU the extra outputs would have to be downloaded, which would flatter fusion.
    if (device === 'wasm' && skipped.length > 0) {
      // There may be no room for all that fusion skips.
      const compared = await compare(graph, feeds, skipped).catch(() => undefined);
      if (compared) return compared;
    }
    using program = graph.compile();
    const ms = await medianTime(() =>
      device === 'wasm'
        ? disposeAll(program.run(feeds))
        : program.runAsync(feeds, { device }).then(disposeAll),
    );
    return { ms, unfused: undefined };
  },
};

export type GraphApi = typeof api;
export type Inspection = Awaited<ReturnType<GraphApi['inspect']>>;
export type Times = Awaited<ReturnType<GraphApi['time']>>;

expose(api);
